#version 450
// Fluid density from the particles of nine neighbouring cells.
//
// buffer 0 f32 270000 random
// buffer 1 u32 16385 ramp 8 8
// buffer 2 f32 131072 zero out
// dispatch 1024 1 1
// tolerance 1e-4
layout(local_size_x = 128) in;

layout(std430, set = 0, binding = 0) readonly buffer Places { vec2 places[]; };
layout(std430, set = 0, binding = 1) readonly buffer Starts { uint starts[]; };
layout(std430, set = 0, binding = 2) writeonly buffer Densities { float densities[]; };

void main() {
    uint i = gl_GlobalInvocationID.x;
    ivec2 cell = ivec2(i / 8 % 128, i / 1024);
    float density = 0.0;
    for (int y = max(cell.y - 1, 0); y <= min(cell.y + 1, 127); y++) {
        for (int x = max(cell.x - 1, 0); x <= min(cell.x + 1, 127); x++) {
            for (uint j = starts[y * 128 + x]; j < starts[y * 128 + x + 1]; j++) {
                vec2 apart = places[j] + vec2(ivec2(x, y) - cell) - places[i];
                float closeness = max(1.0 - dot(apart, apart), 0.0);
                density += closeness * closeness * closeness;
            }
        }
    }
    densities[i] = density;
}
