#version 460
// An 8-bit float type.
#extension GL_EXT_float_e4m3 : require
layout(binding = 0) buffer Data { float value; };

void main() {
    value = float(floate4m3_t(value));
}
