#version 450
// One generation of Conway's Game of Life on a torus, a word per cell.
//
// buffer 0 u32 2073600 random 0 2
// buffer 1 u32 2073600 zero out
// push i32 1920 1080
// dispatch 120 68 1
layout(local_size_x = 16, local_size_y = 16) in;

layout(std430, set = 0, binding = 0) readonly buffer Now { uint now[]; };
layout(std430, set = 0, binding = 1) writeonly buffer Next { uint next[]; };
layout(push_constant) uniform Params { ivec2 size; } p;

uint cell(ivec2 at) {
    at = (at + p.size) % p.size;
    return now[at.y * p.size.x + at.x];
}

void main() {
    ivec2 at = ivec2(gl_GlobalInvocationID.xy);
    if (at.x >= p.size.x || at.y >= p.size.y) return;

    uint neighbours = 0;
    for (int y = -1; y <= 1; y++)
        for (int x = -1; x <= 1; x++)
            if (x != 0 || y != 0) neighbours += cell(at + ivec2(x, y));

    bool lives = neighbours == 3 || (neighbours == 2 && cell(at) == 1);
    next[at.y * p.size.x + at.x] = lives ? 1 : 0;
}
