#version 460
// Sparse images.
#extension GL_ARB_sparse_texture2 : require
layout(binding = 0) uniform sampler2D source;
layout(binding = 1) buffer Data { vec4 color; int residency; };

void main() {
    residency = sparseTexelFetchARB(source, ivec2(0), 0, color);
}
