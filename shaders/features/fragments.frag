#version 460
// The built-ins of a fragment, each way to interpolate, and each way to discard.
#extension GL_ARB_shader_stencil_export : require
#extension GL_EXT_demote_to_helper_invocation : require
#extension GL_KHR_shader_subgroup_quad : require

layout(location = 0) in vec2 place;
layout(location = 1) noperspective centroid in float ramp[2];
layout(location = 3) sample in vec3 normal;
layout(location = 4) flat in uvec2 tags;
layout(binding = 0) uniform sampler2D paint;
layout(location = 0, index = 0) out vec4 color;
layout(location = 0, index = 1) out vec4 blend;
layout(depth_greater) out float gl_FragDepth;
in float gl_ClipDistance[1];

void main() {
    if (place.x < 0.0) discard;
    if (place.y < 0.0) demote;
    vec2 moved = interpolateAtOffset(place, gl_SamplePosition) + interpolateAtCentroid(place);
    color = texture(paint, moved, 0.5) * interpolateAtSample(ramp[tags.x], gl_SampleID);
    color.xy += textureQueryLod(paint, gl_PointCoord) + fwidthCoarse(normal.xy) + dFdy(place);
    blend = vec4(gl_FrontFacing, helperInvocationEXT(), gl_PrimitiveID + gl_Layer, gl_ViewportIndex);
    blend += subgroupQuadSwapDiagonal(gl_ClipDistance[0]) + subgroupQuadBroadcast(normal.z, 2);
    gl_FragDepth = gl_FragCoord.z + gl_FragCoord.w;
    gl_SampleMask[0] = gl_SampleMaskIn[0] & int(tags.y);
    gl_FragStencilRefARB = int(tags.x);
}
