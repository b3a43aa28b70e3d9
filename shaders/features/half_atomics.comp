#version 460
// Atomic operations on 16-bit floats.
#extension GL_EXT_shader_explicit_arithmetic_types : require
#extension GL_EXT_shader_atomic_float2 : require
layout(binding = 0) buffer Data { float16_t sum; };

void main() {
    atomicAdd(sum, 1.0hf);
    atomicMin(sum, 2.0hf);
}
