#version 450
#extension GL_KHR_shader_subgroup_ballot : require
#extension GL_KHR_shader_subgroup_arithmetic : require
// Stream compaction: each workgroup moves the values above a threshold to the
// front of its segment, in order, and counts them.
//
// buffer 0 f32 3145728 random
// buffer 1 f32 3145728 zero out
// buffer 2 u32 3072 zero out
// push f32 0.6
// dispatch 3072 1 1
#define THREADS 256
#define ROUNDS 4
layout(local_size_x = THREADS) in;

layout(std430, set = 0, binding = 0) readonly buffer Src { float src[]; };
layout(std430, set = 0, binding = 1) writeonly buffer Dst { float dst[]; };
layout(std430, set = 0, binding = 2) writeonly buffer Counts { uint counts[]; };
layout(push_constant) uniform Params { float threshold; } p;

shared uint keptBy[THREADS];

void main() {
    uint base = gl_WorkGroupID.x * THREADS * ROUNDS;
    uint tid = gl_SubgroupID * gl_SubgroupSize + gl_SubgroupInvocationID;
    uint total = 0;
    for (uint r = 0; r < ROUNDS; r++) {
        float value = src[base + r * THREADS + tid];
        bool keep = value > p.threshold;
        uvec4 kept = subgroupBallot(keep);
        if (subgroupElect()) keptBy[gl_SubgroupID] = subgroupBallotBitCount(kept);
        barrier();

        uint before = 0, all = 0;
        for (uint s = gl_SubgroupInvocationID; s < gl_NumSubgroups; s += gl_SubgroupSize) {
            before += s < gl_SubgroupID ? keptBy[s] : 0;
            all += keptBy[s];
        }
        uint slot = total + subgroupAdd(before) + subgroupBallotExclusiveBitCount(kept);
        if (keep) dst[base + slot] = value;
        total += subgroupAdd(all);
        barrier();
    }
    if (tid == 0) counts[gl_WorkGroupID.x] = total;
}
