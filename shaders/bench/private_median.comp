#version 450
// Each invocation sorts a column into a private array, and keeps its median.
//
// buffer 0 f32 2097152 random
// buffer 1 f32 65536 zero out
// push u32 32 65536
// dispatch 1024 1 1
layout(local_size_x = 64) in;

layout(std430, set = 0, binding = 0) readonly buffer Table { float table[]; };
layout(std430, set = 0, binding = 1) writeonly buffer Medians { float medians[]; };
layout(push_constant) uniform Params { uint rows; uint columns; } p;

void main() {
    float sorted[32];
    for (uint row = 0; row < p.rows; row++) {
        float value = table[row * p.columns + gl_GlobalInvocationID.x];
        uint place = row;
        for (; place > 0 && sorted[place - 1] > value; place--) sorted[place] = sorted[place - 1];
        sorted[place] = value;
    }
    medians[gl_GlobalInvocationID.x] = sorted[p.rows / 2];
}
