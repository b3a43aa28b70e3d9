#version 450
// Finds the longest arc of a ring of texels that is brighter than its centre.
//
// image 0 r32f 1280 720 nearest
// image 1 r32f 1280 720 out
// push f32 0.1
// dispatch 160 90 1
// tolerance 1e-5
layout(local_size_x = 8, local_size_y = 8) in;

layout(set = 0, binding = 0) uniform sampler2D picture;
layout(set = 0, binding = 1, r32f) uniform writeonly image2D result;
layout(push_constant) uniform Params { float threshold; } p;

const vec2 RING[12] = vec2[](vec2(0, 2), vec2(1, 2), vec2(2, 1), vec2(2, 0), vec2(2, -1), vec2(1, -2),
    vec2(0, -2), vec2(-1, -2), vec2(-2, -1), vec2(-2, 0), vec2(-2, 1), vec2(-1, 2));

void main() {
    vec2 texel = 1.0 / vec2(imageSize(result)), uv = (vec2(gl_GlobalInvocationID.xy) + 0.5) * texel;
    float least = textureLod(picture, uv, 0.0).x + p.threshold;
    uint brighter = 0;
    for (int i = 0; i < 12; i++)
        if (textureLod(picture, uv + RING[i] * texel, 0.0).x > least) brighter |= 0x1001u << i;
    int arc = 0;
    for (; brighter != 0 && arc < 12; arc++) brighter &= brighter >> 1;
    imageStore(result, ivec2(gl_GlobalInvocationID.xy), vec4(arc));
}
