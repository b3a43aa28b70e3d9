#version 460
// The values at a triangle's vertices, and their weights.
#extension GL_EXT_fragment_shader_barycentric : require

layout(location = 0) pervertexEXT in vec3 corners[];
layout(location = 0) out vec3 color;

void main() {
    color = mat3(corners[0], corners[1], corners[2]) * gl_BaryCoordEXT + gl_BaryCoordNoPerspEXT;
}
