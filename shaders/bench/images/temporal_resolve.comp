#version 450
// Blends a frame with the last one, found through motion vectors and held to the colours nearby.
//
// image 0 rgba16f 1280 720 nearest
// image 1 rgba16f 1280 720 linear
// image 2 rgba8 1280 720 nearest
// image 3 rgba16f 1280 720 out
// dispatch 160 90 1
// tolerance 0.01
layout(local_size_x = 8, local_size_y = 8) in;

layout(set = 0, binding = 0) uniform sampler2D frame;
layout(set = 0, binding = 1) uniform sampler2D history;
layout(set = 0, binding = 2) uniform sampler2D motion;
layout(set = 0, binding = 3, rgba16f) writeonly uniform image2D dst;

void main() {
    ivec2 at = ivec2(gl_GlobalInvocationID.xy), size = imageSize(dst);
    if (at.x >= size.x || at.y >= size.y) return;
    vec3 now = texelFetch(frame, at, 0).rgb, low = now, high = now;
    for (int y = -1; y <= 1; y++)
        for (int x = -1; x <= 1; x++) {
            vec3 near = texelFetch(frame, clamp(at + ivec2(x, y), ivec2(0), size - 1), 0).rgb;
            low = min(low, near);
            high = max(high, near);
        }
    vec2 moved = vec2(at) + 0.5 + (texelFetch(motion, at, 0).xy - 0.5) * 8.0;
    vec3 before = clamp(textureLod(history, moved / vec2(size), 0.0).rgb, low, high);
    imageStore(dst, at, vec4(mix(before, now, 0.1), 1));
}
