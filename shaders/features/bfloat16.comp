#version 460
// The bfloat16 type, and its dot product.
#extension GL_EXT_bfloat16 : require
layout(binding = 0) buffer Data { vec2 value; };

void main() {
    value.x = float(dot(bf16vec2(value), bf16vec2(value)));
}
