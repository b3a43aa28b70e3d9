#version 450
// One explicit step of heat diffusion in a cube: a seven-point stencil with fixed faces.
//
// buffer 0 f32 2097152 random
// buffer 1 f32 2097152 zero out
// push u32 128
// push f32 0.1
// dispatch 4 32 64
// tolerance 1e-5
layout(local_size_x = 32, local_size_y = 4, local_size_z = 2) in;

layout(std430, set = 0, binding = 0) readonly buffer Now { float now[]; };
layout(std430, set = 0, binding = 1) writeonly buffer Next { float next[]; };
layout(push_constant) uniform Params { uint side; float rate; } p;

void main() {
    uvec3 at = gl_GlobalInvocationID;
    uint row = p.side, plane = p.side * p.side, i = at.z * plane + at.y * row + at.x;
    float heat = now[i];
    if (all(greaterThan(at, uvec3(0))) && all(lessThan(at, uvec3(p.side - 1)))) {
        float around = now[i - 1] + now[i + 1] + now[i - row] + now[i + row]
                     + now[i - plane] + now[i + plane];
        heat += p.rate * (around - 6.0 * heat);
    }
    next[i] = heat;
}
