#version 450
// Which root of z^3 = 1 each point leads to, and in how many steps.
//
// buffer 0 u32 1048576 zero out
// push f32 0.003
// dispatch 64 64 1
// outliers 0.01
layout(local_size_x = 16, local_size_y = 16) in;

layout(std430, set = 0, binding = 0) writeonly buffer Results { uint results[]; };
layout(push_constant) uniform Params { float scale; } p;

vec2 times(vec2 a, vec2 b) { return vec2(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x); }

void main() {
    uvec2 at = gl_GlobalInvocationID.xy;
    vec2 z = (vec2(at) - 511.5) * p.scale;
    uint steps = 0;
    for (; steps < 40; steps++) {
        vec2 square = times(z, z), error = times(square, z) - vec2(1.0, 0.0);
        if (dot(error, error) < 1e-6) break;
        z -= times(error, square * vec2(1.0, -1.0)) / (3.0 * dot(square, square));
    }
    results[at.y * 1024 + at.x] = 4 * steps + (z.x > 0.0 ? 0 : z.y > 0.0 ? 1 : 2);
}
