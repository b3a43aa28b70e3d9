#version 450
// Normals and curvature from a height field, by two gathers.
//
// image 0 r32f 1024 1024 nearest
// image 1 rgba8 1024 1024 out
// push f32 3
// dispatch 64 64 1
// tolerance 0.01
layout(local_size_x = 16, local_size_y = 16) in;

layout(set = 0, binding = 0) uniform sampler2D heights;
layout(set = 0, binding = 1, rgba8) uniform writeonly image2D result;
layout(push_constant) uniform Params { float strength; } p;

void main() {
    vec2 texel = 1.0 / vec2(textureSize(heights, 0)), corner = vec2(gl_GlobalInvocationID.xy) * texel;
    vec4 before = textureGather(heights, corner), after = textureGather(heights, corner + texel);
    vec3 normal = normalize(vec3(p.strength * vec2(before.x - after.z, before.z - after.x), 1.0));
    float curvature = 0.25 * (before.x + before.z + after.x + after.z) - before.y;
    imageStore(result, ivec2(gl_GlobalInvocationID.xy), 0.5 * vec4(normal, curvature) + 0.5);
}
