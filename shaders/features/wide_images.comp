#version 460
// Images of 64-bit integers.
#extension GL_EXT_shader_explicit_arithmetic_types : require
#extension GL_EXT_shader_image_int64 : require
layout(binding = 0, r64ui) uniform u64image2D counts;

void main() {
    imageAtomicAdd(counts, ivec2(0), 1ul);
}
