#version 450
#extension GL_KHR_shader_subgroup_arithmetic : require
// Softmax of each row, times the row's length so that results are near 1. One
// workgroup per row; subgroups reduce, and meet in shared memory.
//
// buffer 0 f32 3072000 random -8 8
// buffer 1 f32 3072000 zero out
// push u32 1000
// push f32 0.5 1000
// dispatch 3072 1 1
// tolerance 1e-4
#define THREADS 128
layout(local_size_x = THREADS) in;

layout(std430, set = 0, binding = 0) readonly buffer Logits { float logits[]; };
layout(std430, set = 0, binding = 1) writeonly buffer Weights { float weights[]; };
layout(push_constant) uniform Params { uint columns; float scale, gain; } p;

shared float maxima[THREADS];
shared float sums[THREADS];

void main() {
    uint tid = gl_LocalInvocationID.x, base = gl_WorkGroupID.x * p.columns;

    float largest = -3.0e38;
    for (uint c = tid; c < p.columns; c += THREADS)
        largest = max(largest, logits[base + c] * p.scale);
    largest = subgroupMax(largest);
    if (subgroupElect()) maxima[gl_SubgroupID] = largest;
    barrier();
    for (uint s = 0; s < gl_NumSubgroups; s++)
        largest = max(largest, maxima[s]);

    float sum = 0.0;
    for (uint c = tid; c < p.columns; c += THREADS)
        sum += exp(logits[base + c] * p.scale - largest);
    sum = subgroupAdd(sum);
    if (subgroupElect()) sums[gl_SubgroupID] = sum;
    barrier();
    sum = 0.0;
    for (uint s = 0; s < gl_NumSubgroups; s++)
        sum += sums[s];

    for (uint c = tid; c < p.columns; c += THREADS)
        weights[base + c] = exp(logits[base + c] * p.scale - largest) * (p.gain / sum);
}
