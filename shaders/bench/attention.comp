#version 450
// Causal attention with an online softmax. Each invocation owns one query, and
// tiles of keys and values pass through shared memory.
//
// buffer 0 f32 65536 random -1 1
// buffer 1 f32 65536 random -1 1
// buffer 2 f32 65536 random -1 1
// buffer 3 f32 65536 zero out
// push u32 512
// push f32 0.1767767
// dispatch 8 4 1
// tolerance 1e-4
#define QUERIES 64
#define TILE 32
#define D4 8
layout(local_size_x = QUERIES) in;

layout(std430, set = 0, binding = 0) readonly buffer Q { vec4 queries[]; };
layout(std430, set = 0, binding = 1) readonly buffer K { vec4 keys[]; };
layout(std430, set = 0, binding = 2) readonly buffer V { vec4 values[]; };
layout(std430, set = 0, binding = 3) writeonly buffer O { vec4 outputs[]; };
layout(push_constant) uniform Params { uint tokens; float scale; } p;

shared vec4 keyTile[TILE * D4];
shared vec4 valueTile[TILE * D4];

void main() {
    uint tid = gl_LocalInvocationID.x, token = gl_GlobalInvocationID.x;
    uint head = gl_WorkGroupID.y * p.tokens * D4;

    vec4 query[D4], sum[D4];
    for (uint d = 0; d < D4; d++) {
        query[d] = queries[head + token * D4 + d] * p.scale;
        sum[d] = vec4(0.0);
    }

    float largest = -1.0e30, total = 0.0;
    for (uint first = 0; first < (gl_WorkGroupID.x + 1) * QUERIES; first += TILE) {
        for (uint i = tid; i < TILE * D4; i += QUERIES) {
            keyTile[i] = keys[head + first * D4 + i];
            valueTile[i] = values[head + first * D4 + i];
        }
        barrier();
        for (uint j = 0; j < TILE && first + j <= token; j++) {
            float score = 0.0;
            for (uint d = 0; d < D4; d++)
                score += dot(query[d], keyTile[j * D4 + d]);
            float next = max(largest, score);
            float decay = exp(largest - next), weight = exp(score - next);
            for (uint d = 0; d < D4; d++)
                sum[d] = sum[d] * decay + weight * valueTile[j * D4 + d];
            total = total * decay + weight;
            largest = next;
        }
        barrier();
    }

    for (uint d = 0; d < D4; d++)
        outputs[head + token * D4 + d] = sum[d] / total;
}
