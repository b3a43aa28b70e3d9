#version 450
// Half-size light is brought to full size, weighted by how near its depths are.
//
// image 0 r32f 960 540 nearest
// image 1 rgba16f 960 540 nearest
// image 2 r32f 1920 1080 storage
// image 3 rgba16f 1920 1080 out
// dispatch 240 135 1
// tolerance 0.02
layout(local_size_x = 8, local_size_y = 8) in;

layout(set = 0, binding = 0) uniform sampler2D small_depth;
layout(set = 0, binding = 1) uniform sampler2D light;
layout(set = 0, binding = 2, r32f) uniform readonly image2D depth;
layout(set = 0, binding = 3, rgba16f) uniform writeonly image2D result;

void main() {
    ivec2 at = ivec2(gl_GlobalInvocationID.xy);
    vec2 texel = 1.0 / vec2(imageSize(result)), uv = (vec2(at) + 0.5) * texel;
    vec4 weights = 1.0 / (0.05 + abs(textureGather(small_depth, uv) - imageLoad(depth, at).r));
    weights /= dot(weights, vec4(1.0));
    vec3 colour = weights * mat3x4(textureGather(light, uv, 0), textureGather(light, uv, 1), textureGather(light, uv, 2));
    imageStore(result, at, vec4(colour, 1.0));
}
