#version 450
// Sharpens by a cross of five texels, less where the contrast is high already.
//
// image 0 rgba8 1920 1080 nearest
// image 1 rgba8 1920 1080 out
// dispatch 240 135 1
// tolerance 0.005
layout(local_size_x = 8, local_size_y = 8) in;

layout(set = 0, binding = 0) uniform sampler2D src;
layout(set = 0, binding = 1, rgba8) writeonly uniform image2D dst;

vec3 fetch(ivec2 at) { return texelFetch(src, clamp(at, ivec2(0), textureSize(src, 0) - 1), 0).rgb; }

void main() {
    ivec2 at = ivec2(gl_GlobalInvocationID.xy);
    vec3 centre = fetch(at), left = fetch(at - ivec2(1, 0)), right = fetch(at + ivec2(1, 0));
    vec3 up = fetch(at - ivec2(0, 1)), down = fetch(at + ivec2(0, 1));
    vec3 low = min(centre, min(min(left, right), min(up, down))), high = max(centre, max(max(left, right), max(up, down)));
    vec3 weight = -0.15 * sqrt(clamp(min(low, 1.0 - high) / (high + 0.01), 0.0, 1.0));
    imageStore(dst, at, vec4((centre + weight * (left + right + up + down)) / (1.0 + 4.0 * weight), 1));
}
