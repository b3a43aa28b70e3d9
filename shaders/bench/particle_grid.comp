#version 450
// Density and pressure direction of particles from their neighbours in a uniform
// grid, as in SPH. Particles are sorted by cell, and hold a position within it.
//
// buffer 0 u32 13825 ramp 4 4
// buffer 1 f32 221216 random
// buffer 2 f32 221184 zero out
// push i32 24
// push u32 55296
// dispatch 432 1 1
// tolerance 1e-4
layout(local_size_x = 128) in;

struct Particle { vec3 position; float mass; };

layout(std430, set = 0, binding = 0) readonly buffer Cells { uint cellStart[]; };
layout(std430, set = 0, binding = 1) readonly buffer Particles { Particle particles[]; };
layout(std430, set = 0, binding = 2) writeonly buffer Fields { vec4 fields[]; };
layout(push_constant) uniform Params { int side; uint count; } p;

int cellOf(uint particle) {
    int low = 0, high = p.side * p.side * p.side;
    while (high - low > 1) {
        int middle = (low + high) / 2;
        if (cellStart[middle] <= particle) low = middle; else high = middle;
    }
    return low;
}

void main() {
    uint i = gl_GlobalInvocationID.x;
    if (i >= p.count) return;

    int index = cellOf(i);
    ivec3 home = ivec3(index % p.side, index / p.side % p.side, index / (p.side * p.side));
    vec3 position = particles[i].position;

    vec4 field = vec4(0.0);
    for (int z = -1; z <= 1; z++)
    for (int y = -1; y <= 1; y++)
    for (int x = -1; x <= 1; x++) {
        ivec3 cell = home + ivec3(x, y, z);
        if (any(lessThan(cell, ivec3(0))) || any(greaterThanEqual(cell, ivec3(p.side)))) continue;
        int c = (cell.z * p.side + cell.y) * p.side + cell.x;
        for (uint j = cellStart[c]; j < cellStart[c + 1]; j++) {
            Particle other = particles[j];
            vec3 apart = position - (other.position + vec3(x, y, z));
            float closeness = 1.0 - dot(apart, apart);
            if (closeness > 0.0)
                field += other.mass * closeness * closeness * vec4(apart, closeness);
        }
    }
    fields[i] = field;
}
