#version 450
// Flips the spins on the black squares of a periodic lattice, by Metropolis's rule.
//
// buffer 0 i32 1048576 random 0 2
// buffer 1 i32 1048576 zero out
// push u32 1024 7
// push f32 0.44
// dispatch 32 64 1
// outliers 0.001
layout(local_size_x = 16, local_size_y = 16) in;

layout(std430, set = 0, binding = 0) readonly buffer Before { int before[]; };
layout(std430, set = 0, binding = 1) writeonly buffer After { int after[]; };
layout(push_constant) uniform Params { uint side; uint seed; float beta; } p;

int spin(uint x, uint y) { return 2 * before[y % p.side * p.side + x % p.side] - 1; }

float random(uint state) {
    state = state * 747796405u + 2891336453u;
    state = (state >> (state >> 28) + 4 ^ state) * 277803737u;
    return float((state >> 22 ^ state) >> 8) / 16777216.0;
}

void main() {
    uint y = gl_GlobalInvocationID.y, x = 2 * gl_GlobalInvocationID.x + y % 2, i = y * p.side + x;
    int own = spin(x, y);
    int around = spin(x + 1, y) + spin(x + p.side - 1, y) + spin(x, y + 1) + spin(x, y + p.side - 1);
    after[i] = random(i ^ p.seed) < exp(-2.0 * p.beta * float(own * around)) ? -own : own;
}
