#version 450
// Smooths noise but not edges, over 5 by 5 texels.
//
// image 0 rgba16f 1024 512 nearest
// image 1 rgba16f 1024 512 out
// dispatch 64 32 1
// tolerance 0.005
layout(local_size_x = 16, local_size_y = 16) in;

layout(set = 0, binding = 0) uniform sampler2D src;
layout(set = 0, binding = 1, rgba16f) writeonly uniform image2D dst;

void main() {
    ivec2 at = ivec2(gl_GlobalInvocationID.xy);
    vec2 texel = 1.0 / vec2(textureSize(src, 0)), uv = (vec2(at) + 0.5) * texel;
    vec3 centre = textureLod(src, uv, 0.0).rgb, sum = vec3(0);
    float total = 0.0;
    for (int y = -2; y <= 2; y++)
        for (int x = -2; x <= 2; x++) {
            vec3 other = textureLod(src, uv + vec2(x, y) * texel, 0.0).rgb, apart = other - centre;
            float weight = exp(-float(x * x + y * y) / 8.0 - 4.0 * dot(apart, apart));
            sum += weight * other;
            total += weight;
        }
    imageStore(dst, at, vec4(sum / total, 1));
}
