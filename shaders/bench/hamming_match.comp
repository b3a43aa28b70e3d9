#version 450
// The nearest of 256 binary descriptors for each query, through workgroup memory.
//
// buffer 0 u32 262144 random
// buffer 1 u32 2048 random
// buffer 2 u32 32768 zero out
// dispatch 256 1 1
layout(local_size_x = 128) in;

layout(std430, set = 0, binding = 0) readonly buffer Queries { uvec4 queries[]; };
layout(std430, set = 0, binding = 1) readonly buffer Known { uvec4 known[]; };
layout(std430, set = 0, binding = 2) writeonly buffer Matches { uint matches[]; };
shared uvec4 tile[512];

void main() {
    for (uint i = gl_LocalInvocationIndex; i < 512; i += 128) tile[i] = known[i];
    barrier();
    uint query = gl_GlobalInvocationID.x, best = ~0u;
    uvec4 low = queries[2 * query], high = queries[2 * query + 1];
    for (uint i = 0; i < 256; i++) {
        ivec4 bits = bitCount(low ^ tile[2 * i]) + bitCount(high ^ tile[2 * i + 1]);
        best = min(best, uint(bits.x + bits.y + bits.z + bits.w) << 16 | i);
    }
    matches[query] = best;
}
