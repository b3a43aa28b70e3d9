#version 450
// Depth of field: samples on a spiral, weighted by their own blur.
//
// image 0 rgba16f 640 360 linear
// image 1 rgba16f 640 360 out
// push f32 6
// dispatch 80 45 1
// tolerance 0.03
// outliers 0.01
layout(local_size_x = 8, local_size_y = 8) in;

layout(set = 0, binding = 0) uniform sampler2D scene;
layout(set = 0, binding = 1, rgba16f) uniform writeonly image2D result;
layout(push_constant) uniform Params { float radius; } p;

void main() {
    vec2 texel = 1.0 / vec2(imageSize(result)), uv = (vec2(gl_GlobalInvocationID.xy) + 0.5) * texel;
    vec4 sum = vec4(textureLod(scene, uv, 0.0).rgb, 1.0);
    for (int i = 1; i <= 16; i++) {
        float reach = sqrt(float(i) / 16.0), angle = 2.39996 * float(i);
        vec4 tap = textureLod(scene, uv + vec2(cos(angle), sin(angle)) * reach * p.radius * texel, 0.0);
        sum += vec4(tap.rgb, 1.0) * smoothstep(reach - 0.5, reach + 0.5, tap.a);
    }
    imageStore(result, ivec2(gl_GlobalInvocationID.xy), sum / sum.w);
}
