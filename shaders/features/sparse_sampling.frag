#version 460
// Sparse images, a least level of detail, and gathers from other levels.
#extension GL_AMD_texture_gather_bias_lod : require
#extension GL_ARB_sparse_texture2 : require
#extension GL_ARB_sparse_texture_clamp : require

layout(binding = 0) uniform sampler2D paint;
layout(location = 0) in vec2 place;
layout(location = 0) out vec4 color;

void main() {
    if (!sparseTexelsResidentARB(sparseTextureClampARB(paint, place, 1.0, color))) {
        color = textureGatherLodAMD(paint, place, 3.0) + textureGather(paint, place, 1, 2.0);
    }
}
