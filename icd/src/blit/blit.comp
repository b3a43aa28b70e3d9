#version 450
// One layer of a blit. After a change:
//     glslang --target-env vulkan1.2 -o blit.spv blit.comp
layout(local_size_x = 16, local_size_y = 4) in;

const uint NEAREST = 0, LINEAR = 1, INTEGER = 2;
layout(constant_id = 0) const uint KIND = NEAREST;
layout(constant_id = 1) const bool FROM_3D = false;
layout(constant_id = 2) const bool INTO_3D = false;
layout(constant_id = 3) const bool INTO_SRGB = false;

// Signed integers go the way of unsigned ones, since a view's format decides how bits are read.
layout(binding = 0) uniform sampler2D from_2d;
layout(binding = 0) uniform sampler3D from_3d;
layout(binding = 0) uniform usampler2D from_integer_2d;
layout(binding = 0) uniform usampler3D from_integer_3d;
layout(binding = 1) writeonly uniform image2D into_2d;
layout(binding = 1) writeonly uniform image3D into_3d;
layout(binding = 1) writeonly uniform uimage2D into_integer_2d;
layout(binding = 1) writeonly uniform uimage3D into_integer_3d;

layout(push_constant) uniform Region {
    ivec3 first;
    ivec3 end;
    // The corner `first` in the source, and the source's texels for each of the destination's.
    vec3 origin;
    vec3 step;
    vec3 source_size;
};

vec3 encode_srgb(vec3 linear) {
    return mix(1.055 * pow(linear, vec3(1.0 / 2.4)) - 0.055, 12.92 * linear, lessThanEqual(linear, vec3(0.0031308)));
}

void main() {
    ivec3 at = first + ivec3(gl_GlobalInvocationID);
    if (any(greaterThanEqual(at, end))) return;
    vec3 position = origin + (vec3(gl_GlobalInvocationID) + 0.5) * step;
    ivec3 nearest = ivec3(clamp(position, vec3(0), source_size - 1.0));
    if (KIND == INTEGER) {
        uvec4 texel = FROM_3D ? texelFetch(from_integer_3d, nearest, 0) : texelFetch(from_integer_2d, nearest.xy, 0);
        if (INTO_3D) imageStore(into_integer_3d, at, texel);
        else imageStore(into_integer_2d, at.xy, texel);
        return;
    }
    vec4 texel;
    vec3 uvw = position / source_size;
    if (KIND == LINEAR) texel = FROM_3D ? textureLod(from_3d, uvw, 0.0) : textureLod(from_2d, uvw.xy, 0.0);
    else texel = FROM_3D ? texelFetch(from_3d, nearest, 0) : texelFetch(from_2d, nearest.xy, 0);
    if (INTO_SRGB) texel.rgb = encode_srgb(texel.rgb);
    if (INTO_3D) imageStore(into_3d, at, texel);
    else imageStore(into_2d, at.xy, texel);
}
