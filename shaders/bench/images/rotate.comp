#version 450
// Turns a picture by 23 degrees, so that no two neighbours read one row.
//
// image 0 rgba8 1536 1024 linear
// image 1 rgba8 1536 1024 out
// dispatch 96 64 1
// tolerance 0.02
layout(local_size_x = 16, local_size_y = 16) in;

layout(set = 0, binding = 0) uniform sampler2D src;
layout(set = 0, binding = 1, rgba8) writeonly uniform image2D dst;

void main() {
    ivec2 at = ivec2(gl_GlobalInvocationID.xy);
    vec2 size = vec2(imageSize(dst)), from_centre = vec2(at) + 0.5 - 0.5 * size;
    vec2 turned = mat2(0.9205, 0.3907, -0.3907, 0.9205) * from_centre;
    imageStore(dst, at, textureLod(src, turned / size + 0.5, 0.0));
}
