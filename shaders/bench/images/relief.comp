#version 450
// Marches each pixel's ray through a height field until it meets the surface.
//
// image 0 r32f 512 512 linear
// image 1 r32f 1024 512 out
// dispatch 128 64 1
// tolerance 0.001
// outliers 0.02
layout(local_size_x = 8, local_size_y = 8) in;

layout(set = 0, binding = 0) uniform sampler2D heights;
layout(set = 0, binding = 1, r32f) writeonly uniform image2D dst;

void main() {
    ivec2 at = ivec2(gl_GlobalInvocationID.xy);
    vec2 uv = (vec2(at) + 0.5) / vec2(imageSize(dst)), step = (uv - vec2(0.5, -0.5)) * 0.002;
    float height = 1.0;
    for (int i = 0; i < 32 && textureLod(heights, uv, 0.0).r < height; i++) {
        uv += step;
        height -= 1.0 / 32.0;
    }
    imageStore(dst, at, vec4(height));
}
