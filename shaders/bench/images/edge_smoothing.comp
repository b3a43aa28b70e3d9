#version 450
// Anti-aliasing that blurs along the edges that it finds in the luminance.
//
// image 0 rgba8 1024 512 linear
// image 1 rgba8 1024 512 out
// dispatch 128 64 1
// tolerance 0.04
// outliers 0.05
layout(local_size_x = 8, local_size_y = 8) in;

layout(set = 0, binding = 0) uniform sampler2D picture;
layout(set = 0, binding = 1, rgba8) uniform writeonly image2D result;

float luma(vec4 colour) { return dot(colour.rgb, vec3(0.299, 0.587, 0.114)); }

void main() {
    vec2 texel = 1.0 / vec2(textureSize(picture, 0)), uv = (vec2(gl_GlobalInvocationID.xy) + 0.5) * texel;
    vec4 colour = textureLod(picture, uv, 0.0);
    float nw = luma(textureLodOffset(picture, uv, 0.0, ivec2(-1, -1))), ne = luma(textureLodOffset(picture, uv, 0.0, ivec2(1, -1)));
    float sw = luma(textureLodOffset(picture, uv, 0.0, ivec2(-1, 1))), se = luma(textureLodOffset(picture, uv, 0.0, ivec2(1, 1)));
    float contrast = max(max(nw, ne), max(sw, se)) - min(min(nw, ne), min(sw, se));
    if (contrast > 0.3) {
        vec2 along = vec2(sw + se - nw - ne, nw + sw - ne - se);
        along = clamp(along / (min(abs(along.x), abs(along.y)) + 0.25), -4.0, 4.0) * texel;
        colour = 0.25 * (textureLod(picture, uv - along / 6.0, 0.0) + textureLod(picture, uv + along / 6.0, 0.0)
                         + textureLod(picture, uv - along / 2.0, 0.0) + textureLod(picture, uv + along / 2.0, 0.0));
    }
    imageStore(result, ivec2(gl_GlobalInvocationID.xy), colour);
}
