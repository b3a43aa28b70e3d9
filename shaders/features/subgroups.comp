#version 460
// Each class of subgroup operation.
#extension GL_KHR_shader_subgroup_vote : require
#extension GL_KHR_shader_subgroup_ballot : require
#extension GL_KHR_shader_subgroup_arithmetic : require
#extension GL_KHR_shader_subgroup_shuffle : require
#extension GL_KHR_shader_subgroup_shuffle_relative : require
#extension GL_KHR_shader_subgroup_clustered : require
#extension GL_KHR_shader_subgroup_quad : require
#extension GL_KHR_shader_subgroup_rotate : require
#extension GL_EXT_shader_quad_control : require
#extension GL_ARB_shader_ballot : require
#extension GL_ARB_shader_group_vote : require
layout(local_size_x = 64) in;
layout(binding = 0) buffer Data { uint data[]; };

void main() {
    uint x = data[gl_LocalInvocationIndex];
    if (subgroupAny(x > 1) && anyInvocationARB(x > 2) && subgroupQuadAny(x > 3)) {
        x = subgroupBallot(x > 4).x + readFirstInvocationARB(x);
        x = subgroupClusteredAdd(subgroupInclusiveMax(x), 4);
        x = subgroupShuffleUp(subgroupShuffle(x, x & 3), 1);
        x = subgroupRotate(subgroupQuadSwapVertical(x), 1);
    }
    data[gl_LocalInvocationIndex] = x;
}
