#version 450
// Finds the cells of a volume that a surface crosses, and a point of the surface in each.
//
// buffer 0 f32 274625 random -0.2 1
// buffer 1 f32 1048576 zero out
// push u32 65
// dispatch 16 16 16
// tolerance 1e-3
layout(local_size_x = 4, local_size_y = 4, local_size_z = 4) in;

layout(std430, set = 0, binding = 0) readonly buffer Field { float field[]; };
layout(std430, set = 0, binding = 1) writeonly buffer Points { vec4 points[]; };
layout(push_constant) uniform Params { uint side; } p;

uvec3 corner(uint index) { return uvec3(index, index >> 1, index >> 2) & 1; }

void main() {
    uvec3 cell = gl_GlobalInvocationID;
    float at[8];
    uint inside = 0;
    for (uint i = 0; i < 8; i++) {
        uvec3 c = cell + corner(i);
        at[i] = field[(c.z * p.side + c.y) * p.side + c.x];
        inside |= uint(at[i] < 0.0) << i;
    }
    if (inside == 0 || inside == 255) return;
    vec4 sum = vec4(0.0);
    for (uint i = 0; i < 8; i++)
        for (uint axis = 1; axis < 8; axis *= 2) {
            uint j = i | axis;
            if (j != i && (at[i] < 0.0) != (at[j] < 0.0))
                sum += vec4(mix(vec3(corner(i)), vec3(corner(j)), at[i] / (at[i] - at[j])), 1.0);
        }
    points[(cell.z * 64 + cell.y) * 64 + cell.x] = vec4(vec3(cell) + sum.xyz / sum.w, sum.w);
}
