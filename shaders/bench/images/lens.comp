#version 450
// Barrel distortion that bends red, green and blue by different amounts, with dark corners.
//
// image 0 rgba16f 1280 720 linear
// image 1 rgba8 1280 720 out
// push f32 0.12
// dispatch 80 45 1
// tolerance 0.01
layout(local_size_x = 16, local_size_y = 16) in;

layout(set = 0, binding = 0) uniform sampler2D src;
layout(set = 0, binding = 1, rgba8) writeonly uniform image2D dst;
layout(push_constant) uniform Params { float strength; } p;

void main() {
    ivec2 at = ivec2(gl_GlobalInvocationID.xy);
    vec2 from_centre = (vec2(at) + 0.5) / vec2(imageSize(dst)) - 0.5;
    float square = dot(from_centre, from_centre);
    vec3 colour;
    for (int i = 0; i < 3; i++)
        colour[i] = textureLod(src, 0.5 + from_centre * (1.0 + (p.strength + 0.02 * float(i)) * square), 0.0)[i];
    imageStore(dst, at, vec4(colour * (1.0 - square), 1));
}
