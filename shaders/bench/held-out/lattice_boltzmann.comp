#version 450
// A fluid streams along nine directions on a torus, and collides.
//
// buffer 0 f32 2359296 random 0.05 0.2
// buffer 1 f32 2359296 zero out
// push u32 512 512
// push f32 1.7
// dispatch 16 64 1
// tolerance 1e-4
layout(local_size_x = 32, local_size_y = 8) in;

layout(std430, set = 0, binding = 0) readonly buffer Before { float before[]; };
layout(std430, set = 0, binding = 1) writeonly buffer After { float after[]; };
layout(push_constant) uniform Params { uvec2 size; float relaxation; } p;
const ivec2 WAYS[9] = ivec2[](ivec2(0), ivec2(1, 0), ivec2(0, 1), ivec2(-1, 0), ivec2(0, -1),
                              ivec2(1, 1), ivec2(-1, 1), ivec2(-1, -1), ivec2(1, -1));

void main() {
    uvec2 at = gl_GlobalInvocationID.xy;
    uint cells = p.size.x * p.size.y;
    float f[9], density = 0.0;
    vec2 flow = vec2(0.0);
    for (uint k = 0; k < 9; k++) {
        uvec2 from = (at + p.size - uvec2(WAYS[k])) % p.size;
        f[k] = before[k * cells + from.y * p.size.x + from.x];
        density += f[k];
        flow += f[k] * vec2(WAYS[k]);
    }
    flow /= density;
    for (uint k = 0; k < 9; k++) {
        float along = 3.0 * dot(vec2(WAYS[k]), flow), weight = (k == 0 ? 16.0 : k < 5 ? 4.0 : 1.0) / 36.0;
        float settled = weight * density * (1.0 + along + 0.5 * along * along - 1.5 * dot(flow, flow));
        after[k * cells + at.y * p.size.x + at.x] = mix(f[k], settled, p.relaxation);
    }
}
