#version 450
// One step of blocked shortest paths: a tile is relaxed through a row and a column of tiles.
//
// buffer 0 u32 1048576 random 1 1000
// buffer 1 u32 1048576 zero out
// push u32 1024 3
// dispatch 64 64 1
layout(local_size_x = 16, local_size_y = 16) in;

layout(std430, set = 0, binding = 0) readonly buffer Before { uint before[]; };
layout(std430, set = 0, binding = 1) writeonly buffer After { uint after[]; };
layout(push_constant) uniform Params { uint size, pivot; } p;
shared uint left[16][16], top[16][16];

void main() {
    uvec2 own = gl_LocalInvocationID.xy, at = gl_GlobalInvocationID.xy;
    left[own.y][own.x] = before[at.y * p.size + p.pivot * 16 + own.x];
    top[own.y][own.x] = before[(p.pivot * 16 + own.y) * p.size + at.x];
    barrier();
    uint best = before[at.y * p.size + at.x];
    for (uint k = 0; k < 16; k++) best = min(best, left[own.y][k] + top[k][own.x]);
    after[at.y * p.size + at.x] = best;
}
