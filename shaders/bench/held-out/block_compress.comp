#version 450
// Each invocation packs 4 by 4 pixels into two colours and 2-bit indices.
//
// buffer 0 u32 1048576 random
// buffer 1 u32 131072 zero out
// push u32 1024
// dispatch 32 32 1
layout(local_size_x = 8, local_size_y = 8) in;

layout(std430, set = 0, binding = 0) readonly buffer Pixels { uint pixels[]; };
layout(std430, set = 0, binding = 1) writeonly buffer Blocks { uvec2 blocks[]; };
layout(push_constant) uniform Params { uint width; } p;

uint pack565(ivec3 c) { return uint(c.r >> 3 << 11 | c.g >> 2 << 5 | c.b >> 3); }

void main() {
    uvec2 block = gl_GlobalInvocationID.xy;
    ivec3 colours[16], low = ivec3(255), high = ivec3(0);
    for (uint i = 0; i < 16; i++) {
        uint word = pixels[(block.y * 4 + i / 4) * p.width + block.x * 4 + i % 4];
        colours[i] = ivec3(uvec3(word, word >> 8, word >> 16) & 255u);
        low = min(low, colours[i]);
        high = max(high, colours[i]);
    }
    ivec3 palette[4] = ivec3[](high, low, (2 * high + low) / 3, (high + 2 * low) / 3);
    uint indices = 0;
    for (uint i = 0; i < 16; i++) {
        int least = 1 << 30;
        uint choice = 0;
        for (uint k = 0; k < 4; k++) {
            ivec3 d = abs(colours[i] - palette[k]);
            if (d.r + d.g + d.b < least) { least = d.r + d.g + d.b; choice = k; }
        }
        indices |= choice << 2 * i;
    }
    blocks[block.y * (p.width / 4) + block.x] = uvec2(pack565(high) | pack565(low) << 16, indices);
}
