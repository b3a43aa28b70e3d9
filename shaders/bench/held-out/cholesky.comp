#version 450
// Factors a batch of 6 by 6 matrices, and solves a system with each.
//
// buffer 0 f32 1179648 random -1 1
// buffer 1 f32 196608 random
// buffer 2 f32 196608 zero out
// dispatch 512 1 1
// tolerance 1e-3
layout(local_size_x = 64) in;

const uint N = 6;
layout(std430, set = 0, binding = 0) readonly buffer Matrices { float matrices[]; };
layout(std430, set = 0, binding = 1) readonly buffer Sides { float sides[]; };
layout(std430, set = 0, binding = 2) writeonly buffer Solutions { float solutions[]; };

void main() {
    uint system = gl_GlobalInvocationID.x;
    float lower[N][N], x[N];
    for (uint i = 0; i < N; i++)
        for (uint j = 0; j <= i; j++) {
            float rest = matrices[(system * N + i) * N + j] + (i == j ? 8.0 : 0.0);
            for (uint k = 0; k < j; k++) rest -= lower[i][k] * lower[j][k];
            lower[i][j] = i == j ? sqrt(rest) : rest / lower[j][j];
        }
    for (uint i = 0; i < N; i++) {
        x[i] = sides[system * N + i];
        for (uint k = 0; k < i; k++) x[i] -= lower[i][k] * x[k];
        x[i] /= lower[i][i];
    }
    for (int i = int(N) - 1; i >= 0; i--) {
        for (int k = i + 1; k < N; k++) x[i] -= lower[k][i] * x[k];
        x[i] /= lower[i][i];
        solutions[system * N + i] = x[i];
    }
}
