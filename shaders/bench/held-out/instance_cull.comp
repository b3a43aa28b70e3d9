#version 450
// Tests instances against six planes, and counts those of each level of detail.
//
// buffer 0 f32 2097152 random -1 1
// buffer 1 f32 24 random 0.1 1
// buffer 2 f32 256 random 0 0.3
// buffer 3 u32 262144 zero out
// buffer 4 u32 4 zero out
// push u32 262144
// dispatch 4096 1 1
// outliers 0.001
layout(local_size_x = 64) in;

struct Instance { vec3 place; float scale; vec4 turn; };
layout(std430, set = 0, binding = 0) readonly buffer Instances { Instance instances[]; };
layout(std430, set = 0, binding = 1) readonly buffer Frustum { vec4 planes[6]; };
layout(std430, set = 0, binding = 2) readonly buffer Meshes { vec4 spheres[]; };
layout(std430, set = 0, binding = 3) writeonly buffer Levels { uint levels[]; };
layout(std430, set = 0, binding = 4) buffer Counts { uint counts[]; };
layout(push_constant) uniform Params { uint count; } p;

void main() {
    uint i = gl_GlobalInvocationID.x;
    if (i >= p.count) return;
    Instance it = instances[i];
    vec4 sphere = spheres[i * 2654435761u >> 26], q = normalize(it.turn);
    vec3 centre = (sphere.xyz + 2.0 * cross(q.xyz, cross(q.xyz, sphere.xyz) + q.w * sphere.xyz)) * it.scale + it.place;
    bool is_visible = true;
    for (int k = 0; k < 6; k++) is_visible = is_visible && dot(planes[k], vec4(centre, 1.0)) > -sphere.w * abs(it.scale);
    if (!is_visible) return;
    uint level = uint(clamp(log2(4.0 * length(centre)), 0.0, 3.0));
    levels[i] = level + 1;
    atomicAdd(counts[level], 1);
}
