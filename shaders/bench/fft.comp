#version 450
// Batched 512-point complex FFT: radix 2, in shared memory, one butterfly per
// invocation and stage. The tolerance allows for Vulkan's sine and cosine.
//
// buffer 0 f32 1048576 random -1 1
// buffer 1 f32 1048576 zero out
// dispatch 1024 1 1
// tolerance 2e-3
#define LOG_N 9
#define N (1 << LOG_N)
layout(local_size_x = N / 2) in;

layout(std430, set = 0, binding = 0) readonly buffer Signal { vec2 signal[]; };
layout(std430, set = 0, binding = 1) writeonly buffer Spectrum { vec2 spectrum[]; };

const float PI = 3.14159265358979;

shared vec2 data[N];

vec2 multiply(vec2 a, vec2 b) {
    return vec2(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x);
}

void main() {
    uint tid = gl_LocalInvocationID.x, base = gl_WorkGroupID.x * N;
    for (uint i = tid; i < N; i += N / 2)
        data[bitfieldReverse(i) >> (32 - LOG_N)] = signal[base + i];
    barrier();

    for (uint span = 1; span < N; span <<= 1) {
        uint k = tid & (span - 1);
        uint even = 2 * (tid - k) + k, odd = even + span;
        float angle = -PI * float(k) / float(span);
        vec2 a = data[even];
        vec2 b = multiply(data[odd], vec2(cos(angle), sin(angle)));
        data[even] = a + b;
        data[odd] = a - b;
        barrier();
    }

    for (uint i = tid; i < N; i += N / 2)
        spectrum[base + i] = data[i] * inversesqrt(float(N));
}
