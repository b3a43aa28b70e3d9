#version 450
// Each invocation writes the running sum of a row of its own.
//
// buffer 0 u32 4194304 random
// buffer 1 u32 4194304 zero out
// push u32 2048
// dispatch 32 1 1
layout(local_size_x = 64) in;

layout(std430, set = 0, binding = 0) readonly buffer Values { uint values[]; };
layout(std430, set = 0, binding = 1) writeonly buffer Sums { uint sums[]; };
layout(push_constant) uniform Params { uint width; } p;

void main() {
    uint start = gl_GlobalInvocationID.x * p.width, sum = 0;
    for (uint x = 0; x < p.width; x++) {
        sum += values[start + x];
        sums[start + x] = sum;
    }
}
