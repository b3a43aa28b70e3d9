#version 460
// Atomic operations on 64-bit integers and on 32- and 64-bit floats.
#extension GL_EXT_shader_explicit_arithmetic_types : require
#extension GL_EXT_shader_atomic_int64 : require
#extension GL_EXT_shader_atomic_float : require
#extension GL_EXT_shader_atomic_float2 : require
layout(binding = 0) buffer Data { uint64_t wide; double precise_sum; float sum; };

void main() {
    atomicAdd(wide, 1ul);
    atomicAdd(sum, 1.0);
    atomicMin(sum, 2.0);
    atomicAdd(precise_sum, 1.0lf);
    atomicMax(precise_sum, 2.0lf);
}
