#version 450
// Linear blend skinning: each vertex moves by four weighted bone matrices.
//
// buffer 0 f32 1048576 random -1 1
// buffer 1 f32 1048576 random 0 0.5
// buffer 2 u32 262144 random
// buffer 3 f32 1024 random -1 1
// buffer 4 f32 1048576 zero out
// push u32 262144
// dispatch 4096 1 1
// tolerance 1e-4
layout(local_size_x = 64) in;

layout(std430, set = 0, binding = 0) readonly buffer Rest { vec4 rest[]; };
layout(std430, set = 0, binding = 1) readonly buffer Weights { vec4 weights[]; };
layout(std430, set = 0, binding = 2) readonly buffer Joints { uint joints[]; };
layout(std430, set = 0, binding = 3) readonly buffer Bones { mat4 bones[64]; };
layout(std430, set = 0, binding = 4) writeonly buffer Posed { vec4 posed[]; };
layout(push_constant) uniform Params { uint count; } p;

void main() {
    uint i = gl_GlobalInvocationID.x;
    if (i >= p.count) return;

    vec4 position = vec4(rest[i].xyz, 1.0), sum = vec4(0.0);
    for (uint k = 0; k < 4; k++)
        sum += weights[i][k] * (bones[(joints[i] >> (8 * k)) & 63] * position);
    posed[i] = sum;
}
