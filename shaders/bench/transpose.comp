#version 450
// Matrix transpose through a padded 32x32 tile, four rows per invocation.
// The sizes are no multiples of the tile.
//
// buffer 0 f32 4100000 random -1 1
// buffer 1 f32 4100000 zero out
// push u32 2050 2000
// dispatch 65 63 1
#define TILE 32
#define ROWS 8
layout(local_size_x = TILE, local_size_y = ROWS) in;

layout(std430, set = 0, binding = 0) readonly buffer Src { float src[]; };
layout(std430, set = 0, binding = 1) writeonly buffer Dst { float dst[]; };
layout(push_constant) uniform Params { uint width, height; } p;

shared float tile[TILE][TILE + 1];

void main() {
    uvec2 local = gl_LocalInvocationID.xy;
    uvec2 at = gl_WorkGroupID.xy * TILE + local;
    for (uint j = 0; j < TILE; j += ROWS)
        if (at.x < p.width && at.y + j < p.height)
            tile[local.y + j][local.x] = src[(at.y + j) * p.width + at.x];
    barrier();

    at = gl_WorkGroupID.yx * TILE + local;
    for (uint j = 0; j < TILE; j += ROWS)
        if (at.x < p.height && at.y + j < p.width)
            dst[(at.y + j) * p.height + at.x] = tile[local.x][local.y + j];
}
