#version 450
// The two-dimensional cosine transform of each 8x8 block of an image, as in JPEG: rows, then
// columns, through shared memory.
//
// buffer 0 f32 1048576 random -128 128
// buffer 1 f32 64 random -0.5 0.5
// buffer 2 f32 1048576 zero out
// push u32 1024
// dispatch 128 128 1
// tolerance 1e-3
layout(local_size_x = 8, local_size_y = 8) in;

layout(std430, set = 0, binding = 0) readonly buffer Image { float pixels[]; };
layout(std430, set = 0, binding = 1) readonly buffer Basis { float basis[64]; };
layout(std430, set = 0, binding = 2) writeonly buffer Spectrum { float spectrum[]; };
layout(push_constant) uniform Params { uint width; } p;

shared float block[8][8];
shared float rows[8][8];

void main() {
    uint x = gl_LocalInvocationID.x, y = gl_LocalInvocationID.y;
    uint at = gl_GlobalInvocationID.y * p.width + gl_GlobalInvocationID.x;
    block[y][x] = pixels[at];
    barrier();

    float sum = 0.0;
    for (uint k = 0; k < 8; k++) sum += block[y][k] * basis[k * 8 + x];
    rows[y][x] = sum;
    barrier();

    sum = 0.0;
    for (uint k = 0; k < 8; k++) sum += rows[k][x] * basis[k * 8 + y];
    spectrum[at] = sum;
}
