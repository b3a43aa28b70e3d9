#version 450
// Full-size luma and half-size chroma become RGB.
//
// image 0 r32f 1920 1080 nearest
// image 1 rgba8 960 540 linear
// image 2 rgba8 1920 1080 out
// dispatch 120 135 1
// tolerance 0.03
layout(local_size_x = 16, local_size_y = 8) in;

layout(set = 0, binding = 0) uniform sampler2D luma;
layout(set = 0, binding = 1) uniform sampler2D chroma;
layout(set = 0, binding = 2, rgba8) uniform writeonly image2D result;

const mat3 TO_RGB = mat3(1.0, 1.0, 1.0, 0.0, -0.187, 1.856, 1.575, -0.468, 0.0);

void main() {
    ivec2 at = ivec2(gl_GlobalInvocationID.xy);
    vec2 texel = 1.0 / vec2(imageSize(result)), uv = (vec2(at) + 0.5) * texel;
    vec3 coded = vec3(texelFetch(luma, at, 0).r, textureLod(chroma, uv, 0.0).rg - 0.5);
    imageStore(result, at, vec4(TO_RGB * coded, 1.0));
}
