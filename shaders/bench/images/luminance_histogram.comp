#version 450
// Counts pixels by the logarithm of their brightness, first in workgroup memory.
//
// image 0 rgba16f 1920 1088 storage
// buffer 1 u32 256 zero out
// dispatch 120 68 1
layout(local_size_x = 16, local_size_y = 16) in;

layout(set = 0, binding = 0, rgba16f) readonly uniform image2D src;
layout(set = 0, binding = 1) buffer Counts { uint counts[]; };

shared uint own[256];

void main() {
    own[gl_LocalInvocationIndex] = 0;
    barrier();
    vec3 colour = imageLoad(src, ivec2(gl_GlobalInvocationID.xy)).rgb;
    uint bits = floatBitsToUint(max(colour.r, max(colour.g, colour.b)));
    atomicAdd(own[clamp(int(bits >> 18) - 119 * 32, 0, 255)], 1);
    barrier();
    atomicAdd(counts[gl_LocalInvocationIndex], own[gl_LocalInvocationIndex]);
}
