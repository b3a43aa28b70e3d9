#version 450
// Each workgroup unpacks differences of its own bit width, and sums them up.
//
// buffer 0 u32 1048600 random
// buffer 1 u32 8192 random 1 17
// buffer 2 i32 2097152 zero out
// dispatch 8192 1 1
layout(local_size_x = 256) in;

layout(std430, set = 0, binding = 0) readonly buffer Packed { uint words[]; };
layout(std430, set = 0, binding = 1) readonly buffer Widths { uint widths[]; };
layout(std430, set = 0, binding = 2) writeonly buffer Values { int values[]; };
shared int sums[256];

void main() {
    uint t = gl_LocalInvocationID.x, width = widths[gl_WorkGroupID.x];
    uint bit = t * width, word = gl_WorkGroupID.x * 128 + bit / 32, field = words[word] >> bit % 32;
    if (bit % 32 + width > 32) field |= words[word + 1] << 32 - bit % 32;
    field &= (1u << width) - 1;
    int sum = int(field >> 1) ^ -int(field & 1);
    for (uint reach = 1; reach < 256; reach *= 2) {
        sums[t] = sum;
        barrier();
        if (t >= reach) sum += sums[t - reach];
        barrier();
    }
    values[gl_GlobalInvocationID.x] = sum;
}
