#version 450
// Running sums that start anew at each flag, within a workgroup.
//
// buffer 0 u32 524288 random 0 100
// buffer 1 u32 524288 random 0 16
// buffer 2 u32 524288 zero out
// dispatch 2048 1 1
layout(local_size_x = 256) in;

layout(std430, set = 0, binding = 0) readonly buffer Values { uint values[]; };
layout(std430, set = 0, binding = 1) readonly buffer Flags { uint flags[]; };
layout(std430, set = 0, binding = 2) writeonly buffer Sums { uint sums[]; };
shared uint partial[256];
shared bool has_start[256];

void main() {
    uint t = gl_LocalInvocationID.x, i = gl_GlobalInvocationID.x;
    partial[t] = values[i];
    has_start[t] = flags[i] == 0;
    for (uint reach = 1; reach < 256; reach *= 2) {
        barrier();
        bool takes = t >= reach && !has_start[t];
        uint earlier = takes ? partial[t - reach] : 0;
        bool starts = takes && has_start[t - reach];
        barrier();
        partial[t] += earlier;
        if (starts) has_start[t] = true;
    }
    sums[i] = partial[t];
}
