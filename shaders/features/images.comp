#version 460
// Images of each dimension, queries, gathering, and storage without a format.
#extension GL_EXT_shader_image_load_formatted : require
layout(binding = 0) uniform sampler1D line;
layout(binding = 1) uniform samplerCubeArray cubes;
layout(binding = 2) uniform samplerBuffer texels;
layout(binding = 3) uniform sampler2D plane;
layout(binding = 4, rg16f) uniform image1D line_out;
layout(binding = 5, rgba8) uniform imageCubeArray cubes_out;
layout(binding = 6, r32f) uniform imageBuffer texels_out;
layout(binding = 7, rgba8) uniform image2DMSArray samples;
layout(binding = 8) uniform image2D any_format;

void main() {
    ivec2 at = textureSize(plane, 0);
    vec4 color = textureLod(line, 0.5, 0.0) + textureLod(cubes, vec4(1), 0.0) + texelFetch(texels, 0);
    color += textureGatherOffset(plane, vec2(0.5), at) + imageLoad(any_format, at);
    imageStore(line_out, 0, color);
    imageStore(cubes_out, ivec3(0), color);
    imageStore(texels_out, 0, color);
    imageStore(samples, ivec3(0), 1, color);
    imageStore(any_format, at, color);
}
