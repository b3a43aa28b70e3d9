#version 450
// Group normalisation with SiLU: a workgroup finds the mean and variance of its group, then scales
// it.
//
// buffer 0 f32 4194304 random -1 1
// buffer 1 f32 4194304 zero out
// push u32 4096
// dispatch 1024 1 1
// tolerance 1e-3
layout(local_size_x = 256) in;

layout(std430, set = 0, binding = 0) readonly buffer Inputs { float inputs[]; };
layout(std430, set = 0, binding = 1) writeonly buffer Outputs { float outputs[]; };
layout(push_constant) uniform Params { uint size; } p;
shared vec2 moments[256];

void main() {
    uint own = gl_LocalInvocationIndex, start = gl_WorkGroupID.x * p.size;
    vec2 sums = vec2(0.0);
    for (uint i = own; i < p.size; i += 256) {
        float x = inputs[start + i];
        sums += vec2(x, x * x);
    }
    moments[own] = sums;
    barrier();
    for (uint step = 128; step > 0; step /= 2) {
        if (own < step) moments[own] += moments[own + step];
        barrier();
    }
    vec2 means = moments[0] / float(p.size);
    float scale = inversesqrt(means.y - means.x * means.x + 1e-5);
    for (uint i = own; i < p.size; i += 256) {
        float x = (inputs[start + i] - means.x) * scale;
        outputs[start + i] = x / (1.0 + exp(-x));
    }
}
