#version 450
// Tone curve, vignette and grain, with a glow from a smaller picture.
//
// image 0 rgba16f 1280 720 storage
// image 1 rgba16f 640 360 linear
// image 2 rgba8 1280 720 out
// push f32 1.4 0.3
// dispatch 80 45 1
// tolerance 0.02
layout(local_size_x = 16, local_size_y = 16) in;

layout(set = 0, binding = 0, rgba16f) uniform readonly image2D scene;
layout(set = 0, binding = 1) uniform sampler2D glow;
layout(set = 0, binding = 2, rgba8) uniform writeonly image2D result;
layout(push_constant) uniform Params { float exposure; float vignette; } p;

void main() {
    vec2 texel = 1.0 / vec2(imageSize(result)), uv = (vec2(gl_GlobalInvocationID.xy) + 0.5) * texel;
    ivec2 at = ivec2(gl_GlobalInvocationID.xy);
    vec3 light = p.exposure * (imageLoad(scene, at).rgb + 0.15 * textureLod(glow, uv, 0.0).rgb);
    light *= 1.0 - p.vignette * 4.0 * dot(uv - 0.5, uv - 0.5);
    float grain = float((uint(at.x) * 1597334673u ^ uint(at.y) * 3812015801u) * 1597334673u >> 24) / 255.0 - 0.5;
    imageStore(result, at, vec4(sqrt(1.0 - exp(-light)) + 0.03 * grain, 1.0));
}
