#version 450
// y = A * x with A in compressed sparse rows, one row per invocation. Rows have
// 1 to 31 entries in random columns.
//
// buffer 0 u32 262145 ramp 16 16
// buffer 1 u32 4194336 random 0 65536
// buffer 2 f32 4194336 random -1 1
// buffer 3 f32 65536 random -1 1
// buffer 4 f32 262144 zero out
// push u32 262144
// dispatch 2048 1 1
// tolerance 1e-5
layout(local_size_x = 128) in;

layout(std430, set = 0, binding = 0) readonly buffer Rows { uint rowStart[]; };
layout(std430, set = 0, binding = 1) readonly buffer Columns { uint columns[]; };
layout(std430, set = 0, binding = 2) readonly buffer Values { float values[]; };
layout(std430, set = 0, binding = 3) readonly buffer X { float x[]; };
layout(std430, set = 0, binding = 4) writeonly buffer Y { float y[]; };
layout(push_constant) uniform Params { uint rows; } p;

void main() {
    uint row = gl_GlobalInvocationID.x;
    if (row >= p.rows) return;

    float sum = 0.0;
    uint end = rowStart[row + 1];
    for (uint i = rowStart[row]; i < end; i++)
        sum += values[i] * x[columns[i]];
    y[row] = sum;
}
