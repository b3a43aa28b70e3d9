#version 450
// Rays step through a grid of voxels, along whichever axis has the nearest wall.
//
// buffer 0 u32 65536 random
// buffer 1 u32 262144 zero out
// dispatch 64 64 1
// outliers 0.01
layout(local_size_x = 8, local_size_y = 8) in;

layout(std430, set = 0, binding = 0) readonly buffer Voxels { uint voxels[]; };
layout(std430, set = 0, binding = 1) writeonly buffer Hits { uint hits[]; };

void main() {
    uvec2 at = gl_GlobalInvocationID.xy;
    vec3 way = vec3((vec2(at) + 0.37) / 256.0 - 1.0, 1.0), origin = vec3(32.3, 31.6, 0.4);
    ivec3 cell = ivec3(origin), steps = ivec3(sign(way));
    vec3 spacing = abs(1.0 / way), walls = (sign(way) * (vec3(cell) - origin + 0.5) + 0.5) * spacing;
    uint hit = 0;
    while (hit == 0 && all(lessThan(uvec3(cell), uvec3(64)))) {
        uint index = (cell.z * 64 + cell.y) * 64 + cell.x;
        if ((voxels[index / 4] >> 8 * (index % 4) & 255) > 252) hit = index;
        int axis = walls.x < walls.y ? (walls.x < walls.z ? 0 : 2) : (walls.y < walls.z ? 1 : 2);
        walls[axis] += spacing[axis];
        cell[axis] += steps[axis];
    }
    hits[at.y * 512 + at.x] = hit;
}
