#version 450
// The nearest depth of each 4 by 4 block, by gathers.
//
// image 0 r32f 2048 2048 nearest
// image 1 r32f 512 512 out
// dispatch 64 64 1
layout(local_size_x = 8, local_size_y = 8) in;

layout(set = 0, binding = 0) uniform sampler2D depth;
layout(set = 0, binding = 1, r32f) writeonly uniform image2D dst;

float nearest(ivec2 corner) {
    vec4 four = textureGather(depth, vec2(corner + 1) / vec2(textureSize(depth, 0)));
    return min(min(four.x, four.y), min(four.z, four.w));
}

void main() {
    ivec2 at = ivec2(gl_GlobalInvocationID.xy), corner = 4 * at;
    float top = min(nearest(corner), nearest(corner + ivec2(2, 0)));
    imageStore(dst, at, vec4(min(top, min(nearest(corner + ivec2(0, 2)), nearest(corner + 2)))));
}
