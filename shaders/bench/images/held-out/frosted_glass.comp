#version 450
// Shows a scene through a pane whose bumps are a small texture.
//
// image 0 rgba8 1280 720 linear
// image 1 rgba8 64 64 linear
// image 2 rgba8 1280 720 out
// push f32 0.01
// dispatch 160 90 1
// tolerance 0.15
// outliers 0.03
layout(local_size_x = 8, local_size_y = 8) in;

layout(set = 0, binding = 0) uniform sampler2D scene;
layout(set = 0, binding = 1) uniform sampler2D bumps;
layout(set = 0, binding = 2, rgba8) uniform writeonly image2D result;
layout(push_constant) uniform Params { float depth; } p;

void main() {
    vec2 texel = 1.0 / vec2(imageSize(result)), uv = (vec2(gl_GlobalInvocationID.xy) + 0.5) * texel;
    vec3 bump = textureLod(bumps, uv, 0.0).xyz - 0.5;
    vec4 behind = textureLod(scene, uv + bump.xy * p.depth, 0.0);
    imageStore(result, ivec2(gl_GlobalInvocationID.xy), mix(behind, vec4(0.8, 0.9, 1.0, 1.0), 0.2 + 0.3 * bump.z));
}
