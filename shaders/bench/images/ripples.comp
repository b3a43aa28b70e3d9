#version 450
// A picture seen through waves, with its three colours bent apart.
//
// image 0 rgba8 1024 1024 linear
// image 1 rgba8 1024 1024 out
// dispatch 128 128 1
// tolerance 0.05
// outliers 0.01
layout(local_size_x = 8, local_size_y = 8) in;

layout(set = 0, binding = 0) uniform sampler2D picture;
layout(set = 0, binding = 1, rgba8) uniform writeonly image2D result;

void main() {
    ivec2 at = ivec2(gl_GlobalInvocationID.xy);
    vec2 texel = 1.0 / vec2(imageSize(result)), uv = (vec2(at) + 0.5) * texel;
    vec2 bend = 3.0 * texel * sin(3.0 * uv.yx);
    vec3 colour;
    for (int channel = 0; channel < 3; channel++)
        colour[channel] = textureLod(picture, uv + bend * (1.0 + 0.3 * channel), 0.0)[channel];
    imageStore(result, at, vec4(colour, 1.0));
}
