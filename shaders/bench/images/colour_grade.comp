#version 450
// Looks each colour up in a cube of 32 steps, whose slices lie side by side in one image.
//
// image 0 rgba8 1280 720 storage
// image 1 rgba16f 1024 32 linear
// image 2 rgba8 1280 720 out
// dispatch 160 90 1
// tolerance 0.01
layout(local_size_x = 8, local_size_y = 8) in;

layout(set = 0, binding = 0, rgba8) readonly uniform image2D src;
layout(set = 0, binding = 1) uniform sampler2D table;
layout(set = 0, binding = 2, rgba8) writeonly uniform image2D dst;

void main() {
    ivec2 at = ivec2(gl_GlobalInvocationID.xy);
    if (any(greaterThanEqual(at, imageSize(dst)))) return;
    vec4 colour = imageLoad(src, at);
    vec3 steps = colour.rgb * 31.0;
    float slice = min(floor(steps.b), 30.0);
    vec2 uv = (steps.rg + vec2(32.0 * slice, 0) + 0.5) / vec2(1024, 32);
    vec3 low = textureLod(table, uv, 0.0).rgb, high = textureLod(table, uv + vec2(1.0 / 32.0, 0), 0.0).rgb;
    imageStore(dst, at, vec4(mix(low, high, steps.b - slice), colour.a));
}
