#version 450
// One pass of a Kawase blur: four linear taps on the diagonals.
//
// image 0 rgba16f 1920 1080 linear
// image 1 rgba16f 1920 1080 out
// push f32 2.5
// dispatch 240 135 1
// tolerance 0.02
layout(local_size_x = 8, local_size_y = 8) in;

layout(set = 0, binding = 0) uniform sampler2D scene;
layout(set = 0, binding = 1, rgba16f) uniform writeonly image2D result;
layout(push_constant) uniform Params { float reach; } p;

void main() {
    ivec2 at = ivec2(gl_GlobalInvocationID.xy);
    vec2 texel = 1.0 / vec2(imageSize(result)), uv = (vec2(at) + 0.5) * texel;
    vec4 step = vec4(texel, -texel) * p.reach;
    vec4 sum = textureLod(scene, uv + step.xy, 0.0) + textureLod(scene, uv + step.xw, 0.0)
        + textureLod(scene, uv + step.zy, 0.0) + textureLod(scene, uv + step.zw, 0.0);
    imageStore(result, at, sum / 4.0);
}
