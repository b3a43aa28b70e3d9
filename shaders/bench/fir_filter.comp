#version 450
// A 64-tap filter over a signal, whose samples pass through shared memory with their halo.
//
// buffer 0 f32 1048640 random -1 1
// buffer 1 f32 64 random -0.1 0.1
// buffer 2 f32 1048576 zero out
// dispatch 4096 1 1
// tolerance 1e-4
#define THREADS 256
#define TAPS 64
layout(local_size_x = THREADS) in;

layout(std430, set = 0, binding = 0) readonly buffer Signal { float signal[]; };
layout(std430, set = 0, binding = 1) readonly buffer Taps { float taps[TAPS]; };
layout(std430, set = 0, binding = 2) writeonly buffer Filtered { float filtered[]; };

shared float window[THREADS + TAPS];

void main() {
    uint tid = gl_LocalInvocationID.x, base = gl_WorkGroupID.x * THREADS;
    for (uint i = tid; i < THREADS + TAPS; i += THREADS) window[i] = signal[base + i];
    barrier();

    float sum = 0.0;
    for (uint k = 0; k < TAPS; k++) sum += taps[k] * window[tid + k];
    filtered[base + tid] = sum;
}
