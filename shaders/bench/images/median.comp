#version 450
// The median of 3 by 3 texels, for each channel.
//
// image 0 rgba8 1280 720 storage
// image 1 rgba8 1280 720 out
// dispatch 40 90 1
layout(local_size_x = 32, local_size_y = 8) in;

layout(set = 0, binding = 0, rgba8) readonly uniform image2D src;
layout(set = 0, binding = 1, rgba8) writeonly uniform image2D dst;

vec4 middle(vec4 a, vec4 b, vec4 c) { return max(min(a, b), min(max(a, b), c)); }

void main() {
    ivec2 at = ivec2(gl_GlobalInvocationID.xy), last = imageSize(src) - 1;
    vec4 low[3], mid[3], high[3];
    for (int y = 0; y < 3; y++) {
        vec4 row[3];
        for (int x = 0; x < 3; x++) row[x] = imageLoad(src, clamp(at + ivec2(x, y) - 1, ivec2(0), last));
        low[y] = min(row[0], min(row[1], row[2]));
        mid[y] = middle(row[0], row[1], row[2]);
        high[y] = max(row[0], max(row[1], row[2]));
    }
    vec4 floor_ = max(low[0], max(low[1], low[2])), ceiling = min(high[0], min(high[1], high[2]));
    imageStore(dst, at, middle(floor_, middle(mid[0], mid[1], mid[2]), ceiling));
}
