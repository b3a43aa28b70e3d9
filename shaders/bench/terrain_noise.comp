#version 450
// Octaves of gradient noise, whose gradients come from a permutation table.
//
// buffer 0 u32 512 random 0 256
// buffer 1 f32 262144 zero out
// push u32 512 6
// push f32 0.013
// dispatch 64 64 1
// tolerance 2e-3
layout(local_size_x = 8, local_size_y = 8) in;

layout(std430, set = 0, binding = 0) readonly buffer Permutation { uint permutation[]; };
layout(std430, set = 0, binding = 1) writeonly buffer Heights { float heights[]; };
layout(push_constant) uniform Params { uint width; uint octaves; float scale; } p;

float slope(uint hash, vec2 d) {
    return ((hash & 1) == 0 ? d.x : -d.x) + ((hash & 2) == 0 ? d.y : -d.y);
}

float gradient_noise(vec2 at) {
    uvec2 cell = uvec2(at) & 255u;
    vec2 f = fract(at), ease = f * f * f * (f * (f * 6.0 - 15.0) + 10.0);
    uint a = permutation[cell.x] + cell.y, b = permutation[(cell.x + 1) & 255] + cell.y;
    return mix(mix(slope(permutation[a & 255], f), slope(permutation[b & 255], f - vec2(1, 0)), ease.x),
               mix(slope(permutation[(a + 1) & 255], f - vec2(0, 1)), slope(permutation[(b + 1) & 255], f - 1.0), ease.x),
               ease.y);
}

void main() {
    vec2 at = vec2(gl_GlobalInvocationID.xy) * p.scale;
    float height = 0.0, amplitude = 1.0;
    for (uint octave = 0; octave < p.octaves; octave++, at *= 2.0, amplitude *= 0.5)
        height += amplitude * (1.0 - abs(gradient_noise(at)));
    heights[gl_GlobalInvocationID.y * p.width + gl_GlobalInvocationID.x] = height;
}
