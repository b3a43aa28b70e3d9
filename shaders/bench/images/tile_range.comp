#version 450
// The least and the greatest depth in each tile, as for culling lights.
//
// image 0 r32f 1920 1088 nearest
// image 1 rgba32f 120 68 out
// dispatch 120 68 1
// tolerance 1e-5
layout(local_size_x = 16, local_size_y = 16) in;

layout(set = 0, binding = 0) uniform sampler2D depths;
layout(set = 0, binding = 1, rgba32f) uniform writeonly image2D result;
shared uint least, greatest;

void main() {
    if (gl_LocalInvocationIndex == 0) { least = ~0u; greatest = 0; }
    barrier();
    uint depth = floatBitsToUint(1.0 / (0.1 + texelFetch(depths, ivec2(gl_GlobalInvocationID.xy), 0).x));
    atomicMin(least, depth);
    atomicMax(greatest, depth);
    barrier();
    if (gl_LocalInvocationIndex == 0) imageStore(result, ivec2(gl_WorkGroupID.xy), vec4(uintBitsToFloat(uvec2(least, greatest)), 0.0, 0.0));
}
