#version 450
// The normal of each vertex of a mesh, from the six triangles around it.
//
// buffer 0 f32 786432 random
// buffer 1 u32 1572864 random 1 64
// buffer 2 f32 786432 zero out
// dispatch 4096 1 1
// tolerance 1e-2
// outliers 0.001
layout(local_size_x = 64) in;

layout(std430, set = 0, binding = 0) readonly buffer Places { float places[]; };
layout(std430, set = 0, binding = 1) readonly buffer Steps { uint steps[]; };
layout(std430, set = 0, binding = 2) writeonly buffer Normals { float normals[]; };

vec3 place(uint vertex) {
    uint at = 3 * (vertex % 262144);
    return vec3(places[at], places[at + 1], places[at + 2]);
}

void main() {
    uint vertex = gl_GlobalInvocationID.x;
    vec3 centre = place(vertex), sum = vec3(0.0, 0.0, 1e-3);
    vec3 last = place(vertex + steps[6 * vertex + 5]) - centre;
    for (uint i = 0; i < 6; i++) {
        vec3 edge = place(vertex + steps[6 * vertex + i]) - centre;
        sum += cross(last, edge);
        last = edge;
    }
    sum = normalize(sum);
    for (uint axis = 0; axis < 3; axis++) normals[3 * vertex + axis] = sum[axis];
}
