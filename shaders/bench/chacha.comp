#version 450
// The ChaCha cipher with 8 rounds: each invocation encrypts one block of 64 bytes.
//
// buffer 0 u32 2097152 random
// buffer 1 u32 12 random
// buffer 2 u32 2097152 zero out
// dispatch 2048 1 1
layout(local_size_x = 64) in;

layout(std430, set = 0, binding = 0) readonly buffer Plain { uvec4 plain[]; };
layout(std430, set = 0, binding = 1) readonly buffer Key { uvec4 key[3]; };
layout(std430, set = 0, binding = 2) writeonly buffer Cipher { uvec4 cipher[]; };

uvec4 rotated(uvec4 words, uint bits) { return words << bits | words >> (32 - bits); }

void mixRows(inout uvec4 a, inout uvec4 b, inout uvec4 c, inout uvec4 d) {
    a += b; d = rotated(d ^ a, 16);
    c += d; b = rotated(b ^ c, 12);
    a += b; d = rotated(d ^ a, 8);
    c += d; b = rotated(b ^ c, 7);
}

void main() {
    uint block = gl_GlobalInvocationID.x;
    uvec4 start[4] = uvec4[](key[0], key[1], key[2], uvec4(block, 0, 1, 2));
    uvec4 a = start[0], b = start[1], c = start[2], d = start[3];
    for (int pair = 0; pair < 4; pair++) {
        mixRows(a, b, c, d);
        b = b.yzwx; c = c.zwxy; d = d.wxyz;
        mixRows(a, b, c, d);
        b = b.wxyz; c = c.zwxy; d = d.yzwx;
    }
    uvec4 stream[4] = uvec4[](a, b, c, d);
    for (uint row = 0; row < 4; row++)
        cipher[4 * block + row] = plain[4 * block + row] ^ (stream[row] + start[row]);
}
