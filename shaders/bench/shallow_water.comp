#version 450
// One Lax-Friedrichs step of the shallow water equations.
//
// buffer 0 f32 4194304 random 0.5 1
// buffer 1 f32 4194304 zero out
// push i32 1024
// dispatch 32 128 1
// tolerance 1e-4
layout(local_size_x = 32, local_size_y = 8) in;

layout(std430, set = 0, binding = 0) readonly buffer Before { vec4 before[]; };
layout(std430, set = 0, binding = 1) writeonly buffer After { vec4 after[]; };
layout(push_constant) uniform Params { int size; } p;

vec3 cell(ivec2 at) {
    at = clamp(at, 0, p.size - 1);
    return before[at.y * p.size + at.x].xyz;
}

// A cell holds its depth and its two momenta.
vec3 flux(vec3 state, int axis) {
    vec3 carried = state * state[1 + axis] / state.x;
    carried[1 + axis] += 4.9 * state.x * state.x;
    return carried;
}

void main() {
    ivec2 at = ivec2(gl_GlobalInvocationID.xy);
    vec3 west = cell(at - ivec2(1, 0)), east = cell(at + ivec2(1, 0));
    vec3 south = cell(at - ivec2(0, 1)), north = cell(at + ivec2(0, 1));
    vec3 outflow = flux(east, 0) - flux(west, 0) + flux(north, 1) - flux(south, 1);
    after[at.y * p.size + at.x] = vec4((west + east + south + north) / 4.0 - 0.05 * outflow, 0.0);
}
