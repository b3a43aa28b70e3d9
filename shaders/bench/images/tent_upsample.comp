#version 450
// Doubles a picture with nine bilinear taps, and adds it to the next larger one.
//
// image 0 rgba16f 512 288 linear
// image 1 rgba16f 1024 576 storage
// image 2 rgba16f 1024 576 out
// dispatch 64 36 1
// tolerance 0.01
layout(local_size_x = 16, local_size_y = 16) in;

layout(set = 0, binding = 0) uniform sampler2D smaller;
layout(set = 0, binding = 1, rgba16f) readonly uniform image2D larger;
layout(set = 0, binding = 2, rgba16f) writeonly uniform image2D dst;

void main() {
    ivec2 at = ivec2(gl_GlobalInvocationID.xy);
    vec2 uv = (vec2(at) + 0.5) / vec2(imageSize(dst)), texel = 1.0 / vec2(textureSize(smaller, 0));
    vec3 sum = vec3(0);
    for (int y = -1; y <= 1; y++)
        for (int x = -1; x <= 1; x++)
            sum += float((2 - abs(x)) * (2 - abs(y))) * textureLod(smaller, uv + vec2(x, y) * texel, 0.0).rgb;
    imageStore(dst, at, imageLoad(larger, at) + vec4(sum / 16.0, 0));
}
