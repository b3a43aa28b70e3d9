#version 450
// Follows damped, driven pendulums by Runge and Kutta's method.
//
// buffer 0 f32 32768 random -1 1
// buffer 1 f32 32768 zero out
// push u32 50
// push f32 0.02
// dispatch 256 1 1
// tolerance 1e-2
layout(local_size_x = 64) in;

layout(std430, set = 0, binding = 0) readonly buffer Starts { vec2 starts[]; };
layout(std430, set = 0, binding = 1) writeonly buffer Ends { vec2 ends[]; };
layout(push_constant) uniform Params { uint steps; float step; } p;

vec2 change(vec2 state, float time) { return vec2(state.y, 1.2 * cos(0.67 * time) - sin(state.x) - 0.5 * state.y); }

void main() {
    vec2 state = starts[gl_GlobalInvocationID.x];
    for (uint i = 0; i < p.steps; i++) {
        float time = float(i) * p.step, half_step = 0.5 * p.step;
        vec2 a = change(state, time), b = change(state + half_step * a, time + half_step);
        vec2 c = change(state + half_step * b, time + half_step), d = change(state + p.step * c, time + p.step);
        state += p.step / 6.0 * (a + 2.0 * (b + c) + d);
    }
    ends[gl_GlobalInvocationID.x] = state;
}
