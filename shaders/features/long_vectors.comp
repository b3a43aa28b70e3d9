#version 460
// A vector of more than four components.
#extension GL_EXT_long_vector : require
layout(binding = 0) buffer Data { vector<float, 6> value; };

void main() {
    value = sqrt(value);
}
