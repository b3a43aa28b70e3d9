#version 450
// Sums 16 randomly chosen rows of an embedding table for each bag, an invocation for each column.
//
// buffer 0 f32 2097152 random -1 1
// buffer 1 u32 262144 random 0 32768
// buffer 2 f32 1048576 zero out
// push u32 64 16
// dispatch 4096 1 1
// tolerance 1e-5
layout(local_size_x = 256) in;

layout(std430, set = 0, binding = 0) readonly buffer Table { float table[]; };
layout(std430, set = 0, binding = 1) readonly buffer Ids { uint ids[]; };
layout(std430, set = 0, binding = 2) writeonly buffer Bags { float bags[]; };
layout(push_constant) uniform Params { uint columns, members; } p;

void main() {
    uint i = gl_GlobalInvocationID.x, bag = i / p.columns, column = i % p.columns;
    float sum = 0.0;
    for (uint k = 0; k < p.members; k++) sum += table[ids[bag * p.members + k] * p.columns + column];
    bags[i] = sum;
}
