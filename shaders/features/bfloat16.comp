#version 460
// The bfloat16 type.
#extension GL_EXT_bfloat16 : require
layout(binding = 0) buffer Data { float value; };

void main() {
    value = float(bfloat16_t(value));
}
