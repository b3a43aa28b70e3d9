#version 450
// Each invocation solves one tridiagonal system down a column, by Thomas's method.
//
// buffer 0 f32 1048576 random 3 4
// buffer 1 f32 1048576 random -1 1
// buffer 2 f32 1048576 zero out
// push u32 32768 32
// dispatch 512 1 1
// tolerance 1e-4
layout(local_size_x = 64) in;

layout(std430, set = 0, binding = 0) readonly buffer Diagonals { float diagonals[]; };
layout(std430, set = 0, binding = 1) readonly buffer Sides { float sides[]; };
layout(std430, set = 0, binding = 2) writeonly buffer Solutions { float solutions[]; };
layout(push_constant) uniform Params { uint systems; uint rows; } p;

void main() {
    uint system = gl_GlobalInvocationID.x;
    float upper[32], right[32];
    for (uint i = 0; i < p.rows; i++) {
        float pivot = diagonals[i * p.systems + system] + (i > 0 ? upper[i - 1] : 0.0);
        upper[i] = -1.0 / pivot;
        right[i] = (sides[i * p.systems + system] + (i > 0 ? right[i - 1] : 0.0)) / pivot;
    }
    float x = 0.0;
    for (int i = int(p.rows) - 1; i >= 0; i--) {
        x = right[i] - upper[i] * x;
        solutions[i * p.systems + system] = x;
    }
}
