#version 450
// Darkens a picture where depths or normals change.
//
// image 0 rgba8 1280 720 nearest
// image 1 r32f 1280 720 nearest
// image 2 rgba16f 1280 720 nearest
// image 3 rgba8 1280 720 out
// dispatch 80 45 1
// tolerance 0.02
layout(local_size_x = 16, local_size_y = 16) in;

layout(set = 0, binding = 0) uniform sampler2D colours;
layout(set = 0, binding = 1) uniform sampler2D depths;
layout(set = 0, binding = 2) uniform sampler2D normals;
layout(set = 0, binding = 3, rgba8) uniform writeonly image2D result;

void main() {
    ivec2 at = ivec2(gl_GlobalInvocationID.xy), next = min(at + 1, imageSize(result) - 1);
    ivec2 right = ivec2(next.x, at.y), below = ivec2(at.x, next.y);
    vec2 steps = vec2(texelFetch(depths, at, 0).x - texelFetch(depths, next, 0).x, texelFetch(depths, right, 0).x - texelFetch(depths, below, 0).x);
    float crease = distance(texelFetch(normals, at, 0).xyz, texelFetch(normals, next, 0).xyz)
        + distance(texelFetch(normals, right, 0).xyz, texelFetch(normals, below, 0).xyz);
    float ink = max(smoothstep(0.3, 0.9, length(steps)), smoothstep(1.0, 2.0, crease));
    imageStore(result, at, vec4(texelFetch(colours, at, 0).rgb * (1.0 - ink), 1.0));
}
