#version 450
// One level of an edge-avoiding wavelet filter, guided by normals and depth.
//
// image 0 rgba16f 640 360 storage
// image 1 rgba16f 640 360 nearest
// image 2 rgba16f 640 360 out
// push i32 4
// dispatch 80 45 1
// tolerance 0.01
layout(local_size_x = 8, local_size_y = 8) in;

layout(set = 0, binding = 0, rgba16f) uniform readonly image2D noisy;
layout(set = 0, binding = 1) uniform sampler2D guide;
layout(set = 0, binding = 2, rgba16f) uniform writeonly image2D result;
layout(push_constant) uniform Params { int step; } p;
const float KERNEL[3] = float[](0.375, 0.25, 0.0625);

void main() {
    ivec2 at = ivec2(gl_GlobalInvocationID.xy), size = imageSize(noisy);
    vec4 colour = imageLoad(noisy, at), surface = texelFetch(guide, at, 0), sum = vec4(0.0);
    for (int y = -2; y <= 2; y++) {
        for (int x = -2; x <= 2; x++) {
            ivec2 tap = at + ivec2(x, y) * p.step;
            if (any(lessThan(tap, ivec2(0))) || any(greaterThanEqual(tap, size))) continue;
            vec4 other = imageLoad(noisy, tap), bend = texelFetch(guide, tap, 0) - surface;
            float unlike = distance(other.rgb, colour.rgb) + 2.0 * dot(bend.xyz, bend.xyz) + 4.0 * abs(bend.w);
            sum += vec4(other.rgb, 1.0) * KERNEL[abs(x)] * KERNEL[abs(y)] * exp(-unlike);
        }
    }
    imageStore(result, at, sum / sum.w);
}
