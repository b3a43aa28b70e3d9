#version 450
// Each sample walks 32 trees of depth 8 and adds up their leaves.
//
// buffer 0 f32 1048576 random
// buffer 1 f32 16384 random
// buffer 2 u32 16384 random 0 16
// buffer 3 f32 65536 zero out
// push u32 32
// dispatch 512 1 1
// tolerance 1e-4
layout(local_size_x = 128) in;

layout(std430, set = 0, binding = 0) readonly buffer Samples { float samples[]; };
layout(std430, set = 0, binding = 1) readonly buffer Thresholds { float thresholds[]; };
layout(std430, set = 0, binding = 2) readonly buffer Features { uint features[]; };
layout(std430, set = 0, binding = 3) writeonly buffer Scores { float scores[]; };
layout(push_constant) uniform Params { uint trees; } p;

void main() {
    uint row = gl_GlobalInvocationID.x;
    float score = 0.0;
    for (uint tree = 0; tree < p.trees; tree++) {
        uint node = 1;
        while (node < 256) {
            uint at = tree * 512 + node;
            node = 2 * node + uint(samples[row * 16 + features[at]] > thresholds[at]);
        }
        score += thresholds[tree * 512 + node];
    }
    scores[row] = score;
}
