#version 450
// One direction of a wide blur, with two texels in each bilinear tap.
//
// image 0 rgba8 1280 720 linear
// image 1 rgba8 1280 720 out
// push i32 4
// dispatch 20 720 1
// tolerance 0.02
layout(local_size_x = 64) in;

layout(set = 0, binding = 0) uniform sampler2D src;
layout(set = 0, binding = 1, rgba8) writeonly uniform image2D dst;
layout(push_constant) uniform Params { int taps; } p;

void main() {
    ivec2 at = ivec2(gl_GlobalInvocationID.xy);
    vec2 texel = 1.0 / vec2(textureSize(src, 0)), uv = (vec2(at) + 0.5) * texel;
    vec4 sum = textureLod(src, uv, 0.0);
    float total = 1.0;
    for (int i = 1; i <= p.taps; i++) {
        float reach = 2.0 * float(i) - 0.6, weight = 2.0 * exp(-reach * reach / 32.0);
        vec2 step = vec2(reach * texel.x, 0);
        sum += weight * (textureLod(src, uv + step, 0.0) + textureLod(src, uv - step, 0.0));
        total += 2.0 * weight;
    }
    imageStore(dst, at, sum / total);
}
