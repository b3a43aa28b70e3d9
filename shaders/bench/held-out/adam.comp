#version 450
// One step of the Adam optimiser, with weight decay and clipped gradients.
//
// buffer 0 f32 1048576 random -1 1
// buffer 1 f32 1048576 random -2 2
// buffer 2 f32 2097152 random 0.01 1
// buffer 3 f32 1048576 zero out
// buffer 4 f32 2097152 zero out
// push u32 1048576
// push f32 0.001 0.9 0.999 20
// dispatch 4096 1 1
// tolerance 1e-4
layout(local_size_x = 256) in;

layout(std430, set = 0, binding = 0) readonly buffer Weights { float weights[]; };
layout(std430, set = 0, binding = 1) readonly buffer Gradients { float gradients[]; };
layout(std430, set = 0, binding = 2) readonly buffer Moments { vec2 moments[]; };
layout(std430, set = 0, binding = 3) writeonly buffer NewWeights { float new_weights[]; };
layout(std430, set = 0, binding = 4) writeonly buffer NewMoments { vec2 new_moments[]; };
layout(push_constant) uniform Params { uint count; float rate; float beta1; float beta2; float step; } p;

void main() {
    uint i = gl_GlobalInvocationID.x;
    if (i >= p.count) return;
    float g = clamp(gradients[i], -1.0, 1.0);
    vec2 betas = vec2(p.beta1, p.beta2);
    vec2 m = mix(vec2(g, g * g), moments[i], betas);
    vec2 unbiased = m / (1.0 - pow(betas, vec2(p.step)));
    new_weights[i] = weights[i] - p.rate * (unbiased.x / (sqrt(unbiased.y) + 1e-8) + 0.01 * weights[i]);
    new_moments[i] = m;
}
