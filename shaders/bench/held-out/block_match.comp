#version 450
// A workgroup tries 256 motion vectors for one block of a video frame.
//
// buffer 0 u32 131072 random 0 256
// buffer 1 u32 131072 random 0 256
// buffer 2 u32 2048 zero out
// push i32 512 256
// dispatch 64 32 1
layout(local_size_x = 16, local_size_y = 16) in;

layout(std430, set = 0, binding = 0) readonly buffer Current { uint current[]; };
layout(std430, set = 0, binding = 1) readonly buffer Previous { uint previous[]; };
layout(std430, set = 0, binding = 2) writeonly buffer Vectors { uint vectors[]; };
layout(push_constant) uniform Params { ivec2 size; } p;
shared int block[8][8], window[24][24];
shared uint best;

void main() {
    ivec2 corner = ivec2(gl_WorkGroupID.xy) * 8, at = ivec2(gl_LocalInvocationID.xy);
    uint t = gl_LocalInvocationIndex;
    if (t == 0) best = ~0u;
    if (at.x < 8 && at.y < 8) block[at.y][at.x] = int(current[(corner.y + at.y) * p.size.x + corner.x + at.x]);
    for (uint i = t; i < 24 * 24; i += 256) {
        ivec2 from = clamp(corner + ivec2(i % 24, i / 24) - 8, ivec2(0), p.size - 1);
        window[i / 24][i % 24] = int(previous[from.y * p.size.x + from.x]);
    }
    barrier();
    int cost = 0;
    for (int y = 0; y < 8; y++)
        for (int x = 0; x < 8; x++) cost += abs(block[y][x] - window[at.y + y][at.x + x]);
    atomicMin(best, uint(cost) << 8 | t);
    barrier();
    if (t == 0) vectors[gl_WorkGroupID.y * gl_NumWorkGroups.x + gl_WorkGroupID.x] = best;
}
