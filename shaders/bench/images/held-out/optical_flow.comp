#version 450
// Lucas and Kanade's flow between two frames, over a window of 5 by 5.
//
// image 0 r32f 640 360 storage
// image 1 r32f 640 360 storage
// image 2 rgba32f 640 360 out
// dispatch 40 45 1
// tolerance 1e-3
layout(local_size_x = 16, local_size_y = 8) in;

layout(set = 0, binding = 0, r32f) uniform readonly image2D first;
layout(set = 0, binding = 1, r32f) uniform readonly image2D second;
layout(set = 0, binding = 2, rgba32f) uniform writeonly image2D flow;

float earlier(ivec2 at) { return imageLoad(first, clamp(at, ivec2(0), imageSize(first) - 1)).r; }

void main() {
    ivec2 centre = ivec2(gl_GlobalInvocationID.xy);
    mat2 structure = mat2(0.01);
    vec2 change = vec2(0.0);
    for (int y = -2; y <= 2; y++) {
        for (int x = -2; x <= 2; x++) {
            ivec2 at = clamp(centre + ivec2(x, y), ivec2(0), imageSize(second) - 1);
            vec2 slope = 0.5 * vec2(earlier(at + ivec2(1, 0)) - earlier(at - ivec2(1, 0)),
                                    earlier(at + ivec2(0, 1)) - earlier(at - ivec2(0, 1)));
            structure += outerProduct(slope, slope);
            change += slope * (earlier(at) - imageLoad(second, at).r);
        }
    }
    imageStore(flow, centre, vec4(inverse(structure) * change, determinant(structure), 1.0));
}
