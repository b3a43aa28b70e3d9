#version 450
// Non-local means: averages the texels whose surroundings look alike.
//
// image 0 rgba8 320 192 nearest
// image 1 rgba8 320 192 out
// push f32 1.5
// dispatch 40 24 1
// tolerance 0.02
layout(local_size_x = 8, local_size_y = 8) in;

layout(set = 0, binding = 0) uniform sampler2D picture;
layout(set = 0, binding = 1, rgba8) uniform writeonly image2D result;
layout(push_constant) uniform Params { float strength; } p;

const vec2 PATCH[5] = vec2[](vec2(0, 0), vec2(1, 0), vec2(-1, 0), vec2(0, 1), vec2(0, -1));

void main() {
    vec2 texel = 1.0 / vec2(imageSize(result)), uv = (vec2(gl_GlobalInvocationID.xy) + 0.5) * texel;
    vec4 sum = vec4(0.0);
    for (int y = -2; y <= 2; y++)
        for (int x = -2; x <= 2; x++) {
            vec2 other = uv + vec2(x, y) * texel;
            float unlike = 0.0;
            for (int i = 0; i < 5; i++) {
                vec3 gap = textureLod(picture, uv + PATCH[i] * texel, 0.0).rgb - textureLod(picture, other + PATCH[i] * texel, 0.0).rgb;
                unlike += dot(gap, gap);
            }
            sum += vec4(textureLod(picture, other, 0.0).rgb, 1.0) * exp(-unlike / p.strength);
        }
    imageStore(result, ivec2(gl_GlobalInvocationID.xy), sum / sum.w);
}
