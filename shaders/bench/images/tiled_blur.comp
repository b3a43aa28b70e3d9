#version 450
// A 5 by 5 blur of a tile that the workgroup first copies, with its margin, to workgroup memory.
//
// image 0 rgba16f 1024 1024 storage
// image 1 rgba16f 1024 1024 out
// dispatch 128 128 1
// tolerance 0.002
layout(local_size_x = 8, local_size_y = 8) in;

layout(set = 0, binding = 0, rgba16f) readonly uniform image2D src;
layout(set = 0, binding = 1, rgba16f) writeonly uniform image2D dst;

const int SIDE = 12;
const float WEIGHTS[5] = float[](0.0625, 0.25, 0.375, 0.25, 0.0625);
shared vec3 tile[SIDE][SIDE];

void main() {
    ivec2 corner = ivec2(gl_WorkGroupID.xy) * 8 - 2, own = ivec2(gl_LocalInvocationID.xy);
    for (int i = int(gl_LocalInvocationIndex); i < SIDE * SIDE; i += 64) {
        ivec2 at = ivec2(i % SIDE, i / SIDE);
        tile[at.y][at.x] = imageLoad(src, clamp(corner + at, ivec2(0), imageSize(src) - 1)).rgb;
    }
    barrier();
    vec3 sum = vec3(0);
    for (int y = 0; y < 5; y++)
        for (int x = 0; x < 5; x++)
            sum += WEIGHTS[x] * WEIGHTS[y] * tile[own.y + y][own.x + x];
    imageStore(dst, ivec2(gl_GlobalInvocationID.xy), vec4(sum, 1));
}
