#version 450
// Each ray is tested against every triangle of a small mesh.
//
// buffer 0 f32 1536 random
// buffer 1 f32 131072 zero out
// push u32 128
// dispatch 64 32 1
// tolerance 1e-3
// outliers 0.01
layout(local_size_x = 8, local_size_y = 8) in;

layout(std430, set = 0, binding = 0) readonly buffer Corners { vec4 corners[]; };
layout(std430, set = 0, binding = 1) writeonly buffer Depths { float depths[]; };
layout(push_constant) uniform Params { uint triangles; } p;

void main() {
    uvec2 at = gl_GlobalInvocationID.xy;
    vec3 origin = vec3(0.5, 0.5, -1.0), way = vec3(vec2(at) / vec2(512.0, 256.0) - 0.5, 1.0);
    float nearest = 9.0;
    for (uint i = 0; i < p.triangles; i++) {
        vec3 first = corners[3 * i].xyz, offset = origin - first;
        vec3 side = corners[3 * i + 1].xyz - first, other = corners[3 * i + 2].xyz - first;
        vec3 normal = cross(way, other);
        float volume = dot(side, normal);
        if (abs(volume) < 1e-4) continue;
        float u = dot(offset, normal) / volume;
        if (u < 0.0 || u > 1.0) continue;
        vec3 turned = cross(offset, side);
        float v = dot(way, turned) / volume;
        if (v >= 0.0 && u + v <= 1.0) nearest = min(nearest, dot(other, turned) / volume);
    }
    depths[at.y * 512 + at.x] = nearest;
}
