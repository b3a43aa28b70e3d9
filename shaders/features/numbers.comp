#version 460
// Every width of number, in buffers, push constants and matrices.
#extension GL_EXT_shader_explicit_arithmetic_types : require
#extension GL_EXT_shader_16bit_storage : require
#extension GL_EXT_shader_8bit_storage : require
layout(binding = 0) buffer Data { int8_t a; int16_t b; float16_t c; int64_t d; double e; mat2 m; };
layout(binding = 1) uniform Uniforms { int8_t ua; int16_t ub; };
layout(push_constant) uniform Push { int8_t pa; int16_t pb; };

void main() {
    a *= ua + pa;
    b *= ub + pb;
    c *= c;
    d *= d;
    e *= e;
    m *= m;
}
