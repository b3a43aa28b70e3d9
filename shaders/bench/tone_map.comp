#version 450
// Exposure, a filmic curve and gamma, from float pixels to packed bytes. Rounding can move a byte.
//
// buffer 0 f32 4194304 random 0 8
// buffer 1 u32 1048576 zero out
// push u32 1024
// push f32 0.6
// dispatch 64 64 1
// outliers 0.01
layout(local_size_x = 16, local_size_y = 16) in;

layout(std430, set = 0, binding = 0) readonly buffer Scene { vec4 scene[]; };
layout(std430, set = 0, binding = 1) writeonly buffer Screen { uint screen[]; };
layout(push_constant) uniform Params { uint width; float exposure; } p;

void main() {
    uint i = gl_GlobalInvocationID.y * p.width + gl_GlobalInvocationID.x;
    vec3 light = scene[i].rgb * p.exposure;
    vec3 mapped = light * (2.51 * light + 0.03) / (light * (2.43 * light + 0.59) + 0.14);
    screen[i] = packUnorm4x8(vec4(pow(clamp(mapped, 1e-4, 1.0), vec3(1.0 / 2.2)), 1.0));
}
