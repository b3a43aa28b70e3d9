#version 450
// Looks up keys in a table with linear probing, of which a quarter is empty.
//
// buffer 0 u32 131072 random 0 1024
// buffer 1 u32 262144 random
// buffer 2 u32 262144 zero out
// push u32 131071
// dispatch 2048 1 1
layout(local_size_x = 128) in;

layout(std430, set = 0, binding = 0) readonly buffer Table { uint table[]; };
layout(std430, set = 0, binding = 1) readonly buffer Keys { uint keys[]; };
layout(std430, set = 0, binding = 2) writeonly buffer Found { uint found[]; };
layout(push_constant) uniform Params { uint mask; } p;

void main() {
    uint key = keys[gl_GlobalInvocationID.x], slot = (key ^ key >> 16) * 0x85ebca6bu;
    slot = (slot ^ slot >> 13) & p.mask;
    uint result = ~0u;
    for (uint probe = 0; probe < 32; probe++, slot = (slot + 1) & p.mask) {
        uint entry = table[slot];
        if (entry < 256) break;
        if (entry == (key & 1023)) { result = slot; break; }
    }
    found[gl_GlobalInvocationID.x] = result;
}
