#version 450
// The likeliest path through 8 hidden states, traced back from a private table.
//
// buffer 0 f32 128 random
// buffer 1 u32 524288 random 0 8
// buffer 2 u32 524288 zero out
// dispatch 256 1 1
layout(local_size_x = 64) in;

layout(std430, set = 0, binding = 0) readonly buffer Weights { float weights[128]; };
layout(std430, set = 0, binding = 1) readonly buffer Symbols { uint symbols[]; };
layout(std430, set = 0, binding = 2) writeonly buffer States { uint states[]; };

void main() {
    uint sequence = gl_GlobalInvocationID.x, sources[32];
    float scores[8] = float[](0, 0, 0, 0, 0, 0, 0, 0), next[8];
    for (uint time = 0; time < 32; time++) {
        uint symbol = symbols[time * 16384 + sequence], packed = 0;
        for (uint to = 0; to < 8; to++) {
            uint source = 0;
            float best = -1.0;
            for (uint from = 0; from < 8; from++) {
                precise float score = scores[from] + weights[8 * from + to];
                if (score > best) { best = score; source = from; }
            }
            next[to] = best + weights[64 + 8 * to + symbol];
            packed |= source << 4 * to;
        }
        scores = next;
        sources[time] = packed;
    }
    uint state = 0;
    for (int time = 31; time >= 0; time--) {
        states[time * 16384 + sequence] = state;
        state = sources[time] >> 4 * state & 7;
    }
}
