#version 450
// One step of two chemicals that spread and react, on a grid that wraps around.
//
// image 0 rgba32f 1024 1024 storage
// image 1 rgba32f 1024 1024 out
// dispatch 64 64 1
// tolerance 1e-5
layout(local_size_x = 16, local_size_y = 16) in;

layout(set = 0, binding = 0, rgba32f) readonly uniform image2D src;
layout(set = 0, binding = 1, rgba32f) writeonly uniform image2D dst;

vec2 near(int x, int y) {
    ivec2 size = imageSize(src);
    return imageLoad(src, (ivec2(gl_GlobalInvocationID.xy) + ivec2(x, y) + size) % size).xy;
}

void main() {
    vec2 here = near(0, 0);
    vec2 spread = 0.2 * (near(-1, 0) + near(1, 0) + near(0, -1) + near(0, 1))
        + 0.05 * (near(-1, -1) + near(1, -1) + near(-1, 1) + near(1, 1)) - here;
    float reaction = here.x * here.y * here.y;
    vec2 change = vec2(1, 0.5) * spread + vec2(0.055 * (1.0 - here.x) - reaction, reaction - 0.117 * here.y);
    imageStore(dst, ivec2(gl_GlobalInvocationID.xy), vec4(here + change, 0, 1));
}
