#version 460
// Vendors' subgroup operations.
#extension GL_AMD_shader_ballot : require
#extension GL_NV_shader_subgroup_partitioned : require
#extension GL_ARB_gpu_shader_int64 : require

layout(local_size_x = 64) in;
layout(binding = 0) buffer Data { uint data[]; };

void main() {
    uint own = data[gl_LocalInvocationIndex];
    own += addInvocationsAMD(own) + maxInvocationsInclusiveScanNonUniformAMD(own) + mbcntAMD(own);
    own += swizzleInvocationsAMD(own, uvec4(1, 1, 3, 0)) + swizzleInvocationsMaskedAMD(own, uvec3(7, 8, 1));
    own = subgroupPartitionedAddNV(own, subgroupPartitionNV(own & 3));
    data[gl_LocalInvocationIndex] = writeInvocationAMD(own, 7, 3);
}
