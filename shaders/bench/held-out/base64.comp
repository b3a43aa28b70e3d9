#version 450
// Writes each twelve bytes as sixteen letters.
//
// buffer 0 u32 786432 random
// buffer 1 u32 1048576 zero out
// dispatch 2048 1 1
layout(local_size_x = 128) in;

layout(std430, set = 0, binding = 0) readonly buffer Data { uint data[]; };
layout(std430, set = 0, binding = 1) writeonly buffer Text { uint text[]; };

uint byte_at(uint i) { return bitfieldExtract(data[i / 4], int(i % 4 * 8), 8); }

uint letter(uint code) {
    if (code < 26) return 65 + code;
    if (code < 52) return 71 + code;
    if (code < 62) return code - 4;
    return code == 62 ? 43 : 47;
}

void main() {
    for (uint part = 0; part < 4; part++) {
        uint group = 4 * gl_GlobalInvocationID.x + part, word = 0;
        uint bits = byte_at(3 * group) << 16 | byte_at(3 * group + 1) << 8 | byte_at(3 * group + 2);
        for (uint i = 0; i < 4; i++) word |= letter(bits >> 18 - 6 * i & 63) << 8 * i;
        text[group] = word;
    }
}
