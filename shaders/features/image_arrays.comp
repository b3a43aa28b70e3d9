#version 460
// Arrays of images and texel buffers, with a variable index.
#extension GL_EXT_nonuniform_qualifier : require
#extension GL_EXT_spirv_intrinsics : require
layout(local_size_x = 4) in;
layout(binding = 0) uniform sampler2D sources[];
layout(binding = 1) uniform samplerBuffer texels[];
layout(binding = 2, rgba8) uniform image2D targets[];
layout(binding = 3, rgba8) uniform imageBuffer texels_out[];

// glslang leaves out SampledImageArrayDynamicIndexing and StorageImageArrayDynamicIndexing.
spirv_instruction(capabilities = [29, 31], id = 83) uint copy(uint value);

void main() {
    uint own = copy(gl_LocalInvocationIndex);
    vec4 color = textureLod(sources[nonuniformEXT(own)], vec2(0.5), 0.0);
    imageStore(targets[nonuniformEXT(own)], ivec2(0), color);
    imageStore(texels_out[nonuniformEXT(own)], 0, texelFetch(texels[nonuniformEXT(own)], 0));
}
