#version 460
// Input attachments, and tests before the shader.
#extension GL_ARB_post_depth_coverage : require
#extension GL_EXT_nonuniform_qualifier : require

layout(early_fragment_tests, post_depth_coverage) in;
layout(input_attachment_index = 1, binding = 0) uniform subpassInput albedo[2];
layout(input_attachment_index = 3, binding = 1) uniform usubpassInputMS material;
layout(push_constant) uniform Push { int layer; };
layout(location = 0) out vec4 color;

void main() {
    uint kind = subpassLoad(material, findLSB(gl_SampleMaskIn[0])).x;
    color = subpassLoad(albedo[layer]) + subpassLoad(albedo[nonuniformEXT(kind)]);
}
