#version 450
// Carries a fluid's dye back along its velocity, in two half steps.
//
// image 0 rgba32f 1024 512 linear
// image 1 rgba32f 1024 512 linear
// image 2 rgba32f 1024 512 out
// dispatch 128 64 1
// tolerance 0.02
layout(local_size_x = 8, local_size_y = 8) in;

layout(set = 0, binding = 0) uniform sampler2D velocity;
layout(set = 0, binding = 1) uniform sampler2D dye;
layout(set = 0, binding = 2, rgba32f) writeonly uniform image2D dst;

vec2 flow(vec2 uv) { return (textureLod(velocity, uv, 0.0).xy - 0.5) * 3.0 / vec2(textureSize(velocity, 0)); }

void main() {
    ivec2 at = ivec2(gl_GlobalInvocationID.xy);
    vec2 uv = (vec2(at) + 0.5) / vec2(imageSize(dst));
    imageStore(dst, at, 0.99 * textureLod(dye, uv - flow(uv - 0.5 * flow(uv)), 0.0));
}
