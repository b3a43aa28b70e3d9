#version 450
// The vertical pass of a blur whose taps lie between texels.
//
// image 0 rgba16f 960 540 linear
// image 1 rgba16f 960 540 out
// push f32 2
// dispatch 60 135 1
// tolerance 0.02
layout(local_size_x = 16, local_size_y = 4) in;

layout(set = 0, binding = 0) uniform sampler2D picture;
layout(set = 0, binding = 1, rgba16f) uniform writeonly image2D result;
layout(push_constant) uniform Params { float spread; } p;

const float OFFSETS[4] = float[](0.0, 1.41, 3.29, 5.18), WEIGHTS[4] = float[](0.196, 0.297, 0.094, 0.011);

void main() {
    vec2 texel = 1.0 / vec2(imageSize(result)), uv = (vec2(gl_GlobalInvocationID.xy) + 0.5) * texel;
    vec4 sum = WEIGHTS[0] * textureLod(picture, uv, 0.0);
    for (int i = 1; i < 4; i++) {
        vec2 reach = vec2(0.0, OFFSETS[i] * p.spread * texel.y);
        sum += WEIGHTS[i] * (textureLod(picture, uv + reach, 0.0) + textureLod(picture, uv - reach, 0.0));
    }
    imageStore(result, ivec2(gl_GlobalInvocationID.xy), sum);
}
