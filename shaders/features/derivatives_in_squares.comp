#version 460
// Derivatives in quads of two by two, and the level of detail that they give.
#extension GL_KHR_compute_shader_derivatives : require
layout(local_size_x = 2, local_size_y = 2, derivative_group_quadsKHR) in;
layout(binding = 0) buffer Data { vec4 data[]; };
layout(binding = 1) uniform sampler2D image;

void main() {
    uint own = gl_LocalInvocationIndex;
    data[own] = dFdyCoarse(texture(image, data[own].xy, data[own].z));
}
