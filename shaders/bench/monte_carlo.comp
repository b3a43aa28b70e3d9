#version 450
// Counts random points inside a sphere, with a PCG generator for each invocation and a sum for
// each workgroup. The coordinates are whole numbers, so the count is exact.
//
// buffer 0 u32 65536 random
// buffer 1 u32 512 zero out
// push u32 128
// dispatch 512 1 1
#define THREADS 128
layout(local_size_x = THREADS) in;

layout(std430, set = 0, binding = 0) readonly buffer Seeds { uint seeds[]; };
layout(std430, set = 0, binding = 1) writeonly buffer Counts { uint counts[]; };
layout(push_constant) uniform Params { uint samples; } p;

shared uint inside[THREADS];

uint next(inout uint state) {
    state = state * 747796405u + 2891336453u;
    uint word = ((state >> ((state >> 28) + 4)) ^ state) * 277803737u;
    return (word >> 22) ^ word;
}

void main() {
    uint tid = gl_LocalInvocationID.x, state = seeds[gl_GlobalInvocationID.x], hits = 0;
    for (uint i = 0; i < p.samples; i++) {
        uvec3 point = uvec3(next(state), next(state), next(state)) >> 18;
        if (point.x * point.x + point.y * point.y + point.z * point.z < 1u << 28) hits++;
    }
    inside[tid] = hits;
    for (uint apart = THREADS / 2; apart > 0; apart >>= 1) {
        barrier();
        if (tid < apart) inside[tid] += inside[tid + apart];
    }
    if (tid == 0) counts[gl_WorkGroupID.x] = inside[0];
}
