#version 450
// One pass of jump flooding: each cell takes the nearest of nine seeds.
//
// buffer 0 u32 1048576 random
// buffer 1 u32 1048576 zero out
// push i32 1024 1024 16
// dispatch 128 128 1
layout(local_size_x = 8, local_size_y = 8) in;

layout(std430, set = 0, binding = 0) readonly buffer Before { uint before[]; };
layout(std430, set = 0, binding = 1) writeonly buffer After { uint after[]; };
layout(push_constant) uniform Params { ivec2 size; int jump; } p;

void main() {
    ivec2 at = ivec2(gl_GlobalInvocationID.xy);
    if (at.x >= p.size.x || at.y >= p.size.y) return;
    uint nearest = 0;
    int least = 1 << 30;
    for (int y = -1; y <= 1; y++) {
        for (int x = -1; x <= 1; x++) {
            ivec2 from = at + p.jump * ivec2(x, y);
            if (from.x < 0 || from.y < 0 || from.x >= p.size.x || from.y >= p.size.y) continue;
            uint seed = before[from.y * p.size.x + from.x];
            if (seed >> 31 == 0) continue;
            ivec2 d = ivec2(seed & 1023, seed >> 16 & 1023) - at;
            if (d.x * d.x + d.y * d.y < least) { least = d.x * d.x + d.y * d.y; nearest = seed; }
        }
    }
    after[at.y * p.size.x + at.x] = nearest;
}
