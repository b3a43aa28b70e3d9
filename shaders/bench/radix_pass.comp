#version 450
// The local step of a radix sort: a stable counting sort of 1,024 keys by one
// 4-bit digit, with a counter for each digit and invocation.
//
// buffer 0 u32 2097152 random
// buffer 1 u32 2097152 zero out
// buffer 2 u32 32768 zero out
// push u32 8
// dispatch 2048 1 1
#define THREADS 128
#define KEYS 8
#define DIGITS 16
layout(local_size_x = THREADS) in;

layout(std430, set = 0, binding = 0) readonly buffer Src { uint src[]; };
layout(std430, set = 0, binding = 1) writeonly buffer Dst { uint dst[]; };
layout(std430, set = 0, binding = 2) writeonly buffer Starts { uint digitStarts[]; };
layout(push_constant) uniform Params { uint shift; } p;

shared uint counters[DIGITS * THREADS];
shared uint totals[THREADS];

void main() {
    uint tid = gl_LocalInvocationID.x, base = gl_WorkGroupID.x * THREADS * KEYS;
    for (uint d = 0; d < DIGITS; d++)
        counters[d * THREADS + tid] = 0;

    uint keys[KEYS], ranks[KEYS];
    for (uint k = 0; k < KEYS; k++) {
        keys[k] = src[base + tid * KEYS + k];
        ranks[k] = counters[((keys[k] >> p.shift) % DIGITS) * THREADS + tid]++;
    }
    barrier();

    uint sum = 0;
    for (uint i = 0; i < DIGITS; i++)
        sum += counters[tid * DIGITS + i];
    totals[tid] = sum;
    barrier();
    for (uint step = 1; step < THREADS; step <<= 1) {
        uint lower = tid >= step ? totals[tid - step] : 0;
        barrier();
        totals[tid] += lower;
        barrier();
    }
    uint start = totals[tid] - sum;
    for (uint i = 0; i < DIGITS; i++) {
        uint count = counters[tid * DIGITS + i];
        counters[tid * DIGITS + i] = start;
        start += count;
    }
    barrier();

    for (uint k = 0; k < KEYS; k++)
        dst[base + counters[((keys[k] >> p.shift) % DIGITS) * THREADS + tid] + ranks[k]] = keys[k];
    if (tid < DIGITS) digitStarts[gl_WorkGroupID.x * DIGITS + tid] = counters[tid * THREADS];
}
