#version 450
// Sums and counts by key: first in workgroup memory, then once in the buffer.
//
// buffer 0 u32 4194304 random 0 1000
// buffer 1 u32 128 zero out
// push u32 2097152
// dispatch 256 1 1
layout(local_size_x = 256) in;

layout(std430, set = 0, binding = 0) readonly buffer Rows { uvec2 rows[]; };
layout(std430, set = 0, binding = 1) buffer Totals { uint totals[]; };
layout(push_constant) uniform Params { uint count; } p;
shared uint partial[128];

void main() {
    uint own = gl_LocalInvocationIndex;
    if (own < 128) partial[own] = 0;
    barrier();
    for (uint i = gl_GlobalInvocationID.x; i < p.count; i += 65536) {
        uvec2 row = rows[i];
        if (row.y < 500) {
            atomicAdd(partial[2 * (row.x % 64)], row.y);
            atomicAdd(partial[2 * (row.x % 64) + 1], 1);
        }
    }
    barrier();
    if (own < 128) atomicAdd(totals[own], partial[own]);
}
