// Each way in which the AMD back end lowers a call. `#version` comes from the test.
#extension GL_EXT_nonuniform_qualifier : require
#extension GL_EXT_scalar_block_layout : require
#extension GL_EXT_buffer_reference : require
#extension GL_EXT_shader_atomic_float : require
#extension GL_EXT_shader_atomic_float2 : require
#extension GL_EXT_shader_atomic_int64 : require
#extension GL_EXT_shader_explicit_arithmetic_types : require
#extension GL_EXT_shader_image_int64 : require
#extension GL_EXT_shader_realtime_clock : require
#extension GL_EXT_shader_subgroup_extended_types_float16 : require
#extension GL_EXT_shader_subgroup_extended_types_int8 : require
#extension GL_EXT_shader_subgroup_extended_types_int64 : require
#extension GL_ARB_shader_clock : require
#extension GL_KHR_shader_subgroup_arithmetic : require
#extension GL_KHR_shader_subgroup_ballot : require
#extension GL_KHR_shader_subgroup_clustered : require
#extension GL_KHR_shader_subgroup_shuffle : require
layout(local_size_x = 8, local_size_y = 4, local_size_z = 4) in;

layout(buffer_reference) buffer Physical { float f; double d; float16_t h; };

layout(binding = 0, scalar) coherent buffer Data {
    uint u; float f; uint64_t wide; double d; float16_t h; u8vec3 bytes; f16vec3 halves;
    dvec3 doubles; vec4 texel;
} data[];
layout(binding = 1) uniform samplerCubeArray cubes;
layout(binding = 2) uniform sampler2DArrayShadow shadows[4];
layout(binding = 3) uniform sampler1DArray lines;
layout(binding = 4) uniform sampler2DMS samples;
layout(binding = 5, r32f) coherent uniform image3D volume;
layout(binding = 6, r64ui) uniform u64image2D wideImage;
layout(binding = 7, r32f) uniform imageBuffer texels;
layout(binding = 8, r32ui) uniform uimageCube faces;
layout(push_constant) uniform Push { Physical physical; uint8_t small[8]; };

shared float16_t sharedHalf;
shared double sharedDouble;

#define ACROSS_LANES(x) \
    x = subgroupAdd(x); x = subgroupInclusiveMul(x); x = subgroupExclusiveMin(x); \
    x = subgroupClusteredMax(x, 32); x = subgroupShuffle(x, id ^ own.u); \
    x = subgroupShuffleXor(x, 3); x = subgroupShuffleXor(x, 16); x = subgroupShuffleXor(x, 32); \
    x += subgroupBroadcastFirst(x)

#define FLOAT_ATOMICS(x) own.d += atomicAdd(x, x) + atomicMin(x, x) + atomicMax(x, x)

void main() {
    uint id = gl_LocalInvocationIndex + gl_SubgroupID + uint(small[3]) + uint(small[gl_WorkGroupID.z]);
#define own data[0]
    ACROSS_LANES(own.u); ACROSS_LANES(own.d); ACROSS_LANES(own.h); ACROSS_LANES(own.bytes.x);
    own.u = subgroupBallot(id > own.u).y;

    FLOAT_ATOMICS(own.f); FLOAT_ATOMICS(own.d); FLOAT_ATOMICS(own.h);
    FLOAT_ATOMICS(physical.f); FLOAT_ATOMICS(physical.d); FLOAT_ATOMICS(physical.h);
    FLOAT_ATOMICS(sharedHalf); FLOAT_ATOMICS(sharedDouble);
    own.wide = atomicCompSwap(own.wide, clockARB(), atomicMax(own.wide, clockRealtimeEXT()));
    data[nonuniformEXT(id)].bytes = own.bytes;
    data[nonuniformEXT(id)].halves = own.halves;
    own.doubles = data[nonuniformEXT(id)].doubles;
    memoryBarrier();
    barrier();

    vec4 t = own.texel;
    ivec3 at = ivec3(t);
    t += textureGrad(cubes, t, t.xyz, t.yzw) + textureGather(cubes, t, 2) + textureLod(cubes, t, t.x);
    t += textureGatherOffset(shadows[nonuniformEXT(id)], t.xyz, t.w, at.xy);
    t += textureGradOffset(shadows[1], t, t.xy, t.zw, ivec2(1, -2));
    t += textureGrad(lines, t.xy, t.z, t.w) + texelFetch(lines, at.xy, at.z);
    t += texelFetch(samples, at.xy, at.z) + textureSamples(samples) + textureQueryLevels(cubes);
    t.xyz += textureSize(cubes, at.x) + ivec3(textureSize(lines, 0), imageSize(texels));
    t += imageLoad(volume, at) + imageAtomicAdd(volume, at, t.x) + imageAtomicExchange(volume, at, t.y);
    t += imageLoad(texels, at.x) + imageAtomicAdd(texels, at.x, t.x) + imageAtomicMin(texels, at.y, t.y);
    t += imageAtomicCompSwap(faces, at, id, 1) + vec4(imageLoad(wideImage, at.xy));
    imageAtomicMax(wideImage, at.xy, own.wide);
    imageStore(wideImage, at.yx, u64vec4(own.wide));
    imageStore(texels, at.z, sin(t));
    imageStore(volume, at, inversesqrt(t));
}
