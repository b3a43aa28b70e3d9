#version 450
// The assignment step of k-means: the nearest of 32 centres for each point of 16
// dimensions. Rounding decides near ties, hence the outliers.
//
// buffer 0 f32 2097152 random
// buffer 1 f32 512 random
// buffer 2 u32 131072 zero out
// buffer 3 f32 131072 zero out
// push u32 131072 32
// dispatch 1024 1 1
// tolerance 1e-5
// outliers 0.0002
#define DIMENSIONS 16
layout(local_size_x = 128) in;

layout(std430, set = 0, binding = 0) readonly buffer Points { float points[]; };
layout(std430, set = 0, binding = 1) readonly buffer Centres { float centres[]; };
layout(std430, set = 0, binding = 2) writeonly buffer Labels { uint labels[]; };
layout(std430, set = 0, binding = 3) writeonly buffer Distances { float distances[]; };
layout(push_constant) uniform Params { uint count, clusters; } p;

void main() {
    uint i = gl_GlobalInvocationID.x;
    if (i >= p.count) return;

    float point[DIMENSIONS];
    for (uint d = 0; d < DIMENSIONS; d++)
        point[d] = points[i * DIMENSIONS + d];

    uint nearest = 0;
    float least = 3.0e38;
    for (uint c = 0; c < p.clusters; c++) {
        float squared = 0.0;
        for (uint d = 0; d < DIMENSIONS; d++) {
            float apart = point[d] - centres[c * DIMENSIONS + d];
            squared += apart * apart;
        }
        if (squared < least) {
            least = squared;
            nearest = c;
        }
    }
    labels[i] = nearest;
    distances[i] = sqrt(least);
}
