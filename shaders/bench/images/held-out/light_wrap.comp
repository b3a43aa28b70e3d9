#version 450
// Lets a blurred background bleed over the edges of a keyed foreground.
//
// image 0 rgba16f 1280 720 linear
// image 1 rgba8 1280 720 linear
// image 2 rgba8 1280 720 out
// push f32 3.5 0.6
// dispatch 80 90 1
// tolerance 0.02
layout(local_size_x = 16, local_size_y = 8) in;

layout(set = 0, binding = 0) uniform sampler2D background;
layout(set = 0, binding = 1) uniform sampler2D foreground;
layout(set = 0, binding = 2, rgba8) uniform writeonly image2D result;
layout(push_constant) uniform Params { float radius; float strength; } p;

void main() {
    vec2 texel = 1.0 / vec2(imageSize(result)), uv = (vec2(gl_GlobalInvocationID.xy) + 0.5) * texel;
    vec3 spill = vec3(0.0);
    for (int i = 0; i < 6; i++) {
        vec2 at = uv + vec2(cos(1.0472 * i), sin(1.0472 * i)) * p.radius * texel;
        spill += textureLod(background, at, 0.0).rgb * (1.0 - textureLod(foreground, at, 0.0).a) / 6.0;
    }
    vec4 front = textureLod(foreground, uv, 0.0);
    vec3 lit = 1.0 - (1.0 - front.rgb) * (1.0 - p.strength * spill);
    imageStore(result, ivec2(gl_GlobalInvocationID.xy), vec4(mix(textureLod(background, uv, 0.0).rgb, lit, front.a), 1.0));
}
