#version 450
// Layer normalisation followed by GELU, one workgroup per row, on vec4s.
//
// buffer 0 f32 3145728 random -2 3
// buffer 1 f32 768 random 0.5 1.5
// buffer 2 f32 768 random -0.5 0.5
// buffer 3 f32 3145728 zero out
// push u32 192
// push f32 1e-5
// dispatch 4096 1 1
// tolerance 1e-3
#define THREADS 64
layout(local_size_x = THREADS) in;

layout(std430, set = 0, binding = 0) readonly buffer Src { vec4 src[]; };
layout(std430, set = 0, binding = 1) readonly buffer Gamma { vec4 gamma[]; };
layout(std430, set = 0, binding = 2) readonly buffer Beta { vec4 beta[]; };
layout(std430, set = 0, binding = 3) writeonly buffer Dst { vec4 dst[]; };
layout(push_constant) uniform Params { uint vectors; float epsilon; } p;

shared vec2 moments[THREADS];

vec4 gelu(vec4 x) {
    return 0.5 * x * (1.0 + tanh(0.7978845608 * (x + 0.044715 * x * x * x)));
}

void main() {
    uint tid = gl_LocalInvocationID.x, base = gl_WorkGroupID.x * p.vectors;

    vec2 own = vec2(0.0);
    for (uint i = tid; i < p.vectors; i += THREADS) {
        vec4 x = src[base + i];
        own += vec2(x.x + x.y + x.z + x.w, dot(x, x));
    }
    moments[tid] = own;
    barrier();
    for (uint s = THREADS / 2; s > 0; s >>= 1) {
        if (tid < s) moments[tid] += moments[tid + s];
        barrier();
    }

    vec2 mean = moments[0] / float(4 * p.vectors);
    float scale = inversesqrt(mean.y - mean.x * mean.x + p.epsilon);
    for (uint i = tid; i < p.vectors; i += THREADS)
        dst[base + i] = gelu((src[base + i] - mean.x) * scale * gamma[i] + beta[i]);
}
