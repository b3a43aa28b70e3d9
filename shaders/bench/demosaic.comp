#version 450
// Colours from a Bayer mosaic, by a rule for each of its four kinds of site.
//
// buffer 0 f32 2073600 random
// buffer 1 u32 2073600 zero out
// push i32 1920 1080
// dispatch 120 135 1
// outliers 0.001
layout(local_size_x = 16, local_size_y = 8) in;

layout(std430, set = 0, binding = 0) readonly buffer Mosaic { float mosaic[]; };
layout(std430, set = 0, binding = 1) writeonly buffer Pixels { uint pixels[]; };
layout(push_constant) uniform Params { ivec2 size; } p;

float site(int dx, int dy) {
    ivec2 at = abs(ivec2(gl_GlobalInvocationID.xy) + ivec2(dx, dy));
    at = min(at, 2 * p.size - 2 - at);
    return mosaic[at.y * p.size.x + at.x];
}

void main() {
    ivec2 at = ivec2(gl_GlobalInvocationID.xy);
    float own = site(0, 0), across = (site(-1, 0) + site(1, 0)) / 2, along = (site(0, -1) + site(0, 1)) / 2;
    vec3 colour;
    if ((at.x & 1) == (at.y & 1)) {
        float corners = (site(-1, -1) + site(1, -1) + site(-1, 1) + site(1, 1)) / 4;
        colour = vec3(own, (across + along) / 2, corners);
    } else {
        colour = vec3(across, own, along);
    }
    if ((at.y & 1) == 1) colour = colour.bgr;
    uvec3 codes = uvec3(colour * 255.0);
    pixels[at.y * p.size.x + at.x] = codes.r | codes.g << 8 | codes.b << 16;
}
