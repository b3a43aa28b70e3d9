#version 450
// Looks 16-byte keys up in a Bloom filter: two MurmurHash3 hashes, then up to
// eight probes. The result is the number of probes that hit.
//
// buffer 0 u32 8388608 random
// buffer 1 u32 65536 random
// buffer 2 u32 2097152 zero out
// push u32 2097152 2097143 8
// dispatch 8192 1 1
layout(local_size_x = 256) in;

layout(std430, set = 0, binding = 0) readonly buffer Keys { uvec4 keys[]; };
layout(std430, set = 0, binding = 1) readonly buffer Filter { uint words[]; };
layout(std430, set = 0, binding = 2) writeonly buffer Hits { uint hits[]; };
layout(push_constant) uniform Params { uint count, bits, probes; } p;

uint rotateLeft(uint x, uint n) {
    return (x << n) | (x >> (32 - n));
}

uint murmur3(uvec4 key, uint h) {
    for (int i = 0; i < 4; i++) {
        h ^= rotateLeft(key[i] * 0xcc9e2d51u, 15) * 0x1b873593u;
        h = rotateLeft(h, 13) * 5 + 0xe6546b64u;
    }
    h ^= 16;
    h = (h ^ (h >> 16)) * 0x85ebca6bu;
    h = (h ^ (h >> 13)) * 0xc2b2ae35u;
    return h ^ (h >> 16);
}

void main() {
    uint i = gl_GlobalInvocationID.x;
    if (i >= p.count) return;

    uint first = murmur3(keys[i], 0), step = murmur3(keys[i], first) | 1;
    uint n = 0;
    while (n < p.probes) {
        uint bit = (first + n * step) % p.bits;
        if ((words[bit >> 5] & (1u << (bit & 31))) == 0) break;
        n++;
    }
    hits[i] = n;
}
