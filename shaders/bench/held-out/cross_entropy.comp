#version 450
// The loss of each row of logits and its gradient, with a running maximum.
//
// buffer 0 f32 2048000 random -6 6
// buffer 1 u32 1024 random 0 2000
// buffer 2 f32 2048000 zero out
// buffer 3 f32 1024 zero out
// push u32 2000
// dispatch 1024 1 1
// tolerance 1e-4
layout(local_size_x = 128) in;

layout(std430, set = 0, binding = 0) readonly buffer Logits { float logits[]; };
layout(std430, set = 0, binding = 1) readonly buffer Labels { uint labels[]; };
layout(std430, set = 0, binding = 2) writeonly buffer Gradients { float gradients[]; };
layout(std430, set = 0, binding = 3) writeonly buffer Losses { float losses[]; };
layout(push_constant) uniform Params { uint classes; } p;
shared vec2 partial[128];

vec2 merge(vec2 a, vec2 b) {
    float peak = max(a.x, b.x);
    return vec2(peak, a.y * exp(a.x - peak) + b.y * exp(b.x - peak));
}

void main() {
    uint t = gl_LocalInvocationID.x, row = gl_WorkGroupID.x, start = row * p.classes;
    vec2 own = vec2(-50.0, 0.0);
    for (uint i = t; i < p.classes; i += 128) own = merge(own, vec2(logits[start + i], 1.0));
    partial[t] = own;
    barrier();
    for (uint reach = 64; reach > 0; reach /= 2) {
        if (t < reach) partial[t] = merge(partial[t], partial[t + reach]);
        barrier();
    }
    float total = partial[0].x + log(partial[0].y);
    uint label = labels[row];
    for (uint i = t; i < p.classes; i += 128) gradients[start + i] = exp(logits[start + i] - total) - float(i == label);
    if (t == 0) losses[row] = total - logits[start + label];
}
