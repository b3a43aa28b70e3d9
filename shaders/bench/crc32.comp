#version 450
// A checksum of 128 bytes for each invocation, by a table in workgroup memory.
//
// buffer 0 u32 2097152 random
// buffer 1 u32 65536 zero out
// dispatch 256 1 1
layout(local_size_x = 256) in;

layout(std430, set = 0, binding = 0) readonly buffer Words { uint words[]; };
layout(std430, set = 0, binding = 1) writeonly buffer Checksums { uint checksums[]; };
shared uint table[256];

void main() {
    uint entry = gl_LocalInvocationIndex, checksum = ~0u;
    for (int bit = 0; bit < 8; bit++) entry = (entry & 1) != 0 ? 0xedb88320u ^ entry >> 1 : entry >> 1;
    table[gl_LocalInvocationIndex] = entry;
    barrier();
    for (uint i = 0; i < 32; i++) {
        checksum ^= words[gl_GlobalInvocationID.x * 32 + i];
        for (int byte = 0; byte < 4; byte++) checksum = table[checksum & 255] ^ checksum >> 8;
    }
    checksums[gl_GlobalInvocationID.x] = ~checksum;
}
