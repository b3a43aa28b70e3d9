#version 460
// Derivatives between the invocations of a quad.
#extension GL_KHR_compute_shader_derivatives : require
layout(local_size_x = 4, derivative_group_linearKHR) in;
layout(binding = 0) buffer Data { float data[]; };

void main() {
    data[gl_LocalInvocationIndex] = dFdx(data[gl_LocalInvocationIndex]);
}
