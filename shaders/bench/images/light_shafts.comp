#version 450
// Sixteen bilinear taps on the way from each pixel toward a light.
//
// image 0 rgba8 768 512 linear
// image 1 rgba16f 768 512 out
// push f32 0.3 0.2
// dispatch 48 32 1
// tolerance 0.02
layout(local_size_x = 16, local_size_y = 16) in;

layout(set = 0, binding = 0) uniform sampler2D src;
layout(set = 0, binding = 1, rgba16f) writeonly uniform image2D dst;
layout(push_constant) uniform Params { vec2 light; } p;

void main() {
    ivec2 at = ivec2(gl_GlobalInvocationID.xy);
    vec2 uv = (vec2(at) + 0.5) / vec2(imageSize(dst)), step = (p.light - uv) / 40.0;
    vec3 sum = vec3(0);
    float weight = 0.1;
    for (int i = 0; i < 16; i++, uv += step, weight *= 0.92) sum += weight * textureLod(src, uv, 0.0).rgb;
    imageStore(dst, at, vec4(sum, 1));
}
