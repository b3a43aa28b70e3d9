#version 450
// The four highest of each token's 64 scores, and their shares.
//
// buffer 0 f32 1048576 random -3 3
// buffer 1 u32 65536 zero out
// buffer 2 f32 65536 zero out
// push u32 64
// dispatch 256 1 1
// tolerance 1e-3
layout(local_size_x = 64) in;

layout(std430, set = 0, binding = 0) readonly buffer Scores { float scores[]; };
layout(std430, set = 0, binding = 1) writeonly buffer Experts { uvec4 experts[]; };
layout(std430, set = 0, binding = 2) writeonly buffer Shares { vec4 shares[]; };
layout(push_constant) uniform Params { uint count; } p;

void main() {
    uint token = gl_GlobalInvocationID.x;
    vec4 best = vec4(-1e30);
    uvec4 who = uvec4(0);
    for (uint expert = 0; expert < p.count; expert++) {
        float score = scores[token * p.count + expert];
        uint id = expert;
        if (score <= best.w) continue;
        for (int rank = 0; rank < 4; rank++)
            if (score > best[rank]) {
                float lower = best[rank];
                uint other = who[rank];
                best[rank] = score;
                who[rank] = id;
                score = lower;
                id = other;
            }
    }
    vec4 weights = exp(best - best.x);
    experts[token] = who;
    shares[token] = weights / dot(weights, vec4(1.0));
}
