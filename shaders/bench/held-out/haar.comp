#version 450
// All levels of the Haar wavelet of runs of 512 samples.
//
// buffer 0 f32 1048576 random -1 1
// buffer 1 f32 1048576 zero out
// dispatch 2048 1 1
// tolerance 1e-4
layout(local_size_x = 256) in;

layout(std430, set = 0, binding = 0) readonly buffer Samples { float samples[]; };
layout(std430, set = 0, binding = 1) writeonly buffer Details { float details[]; };
shared float means[512];

void main() {
    uint t = gl_LocalInvocationID.x, start = gl_WorkGroupID.x * 512;
    means[t] = samples[start + t];
    means[t + 256] = samples[start + t + 256];
    for (uint count = 256; count > 0; count /= 2) {
        barrier();
        vec2 pair = t < count ? vec2(means[2 * t], means[2 * t + 1]) : vec2(0.0);
        barrier();
        if (t < count) {
            means[t] = 0.70710678 * (pair.x + pair.y);
            details[start + count + t] = 0.70710678 * (pair.x - pair.y);
        }
    }
    if (t == 0) details[start] = means[0];
}
