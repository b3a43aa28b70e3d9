#version 450
// Merges two sorted lists. Each invocation searches for its start, and takes eight keys.
//
// buffer 0 u32 524288 ramp 16 16
// buffer 1 u32 524288 ramp 16 16
// buffer 2 u32 1048576 zero out
// push u32 524288
// dispatch 1024 1 1
layout(local_size_x = 128) in;

layout(std430, set = 0, binding = 0) readonly buffer Left { uint left[]; };
layout(std430, set = 0, binding = 1) readonly buffer Right { uint right[]; };
layout(std430, set = 0, binding = 2) writeonly buffer Merged { uint merged[]; };
layout(push_constant) uniform Params { uint count; } p;

void main() {
    uint start = gl_GlobalInvocationID.x * 8;
    uint low = start > p.count ? start - p.count : 0, high = min(start, p.count);
    while (low < high) {
        uint middle = (low + high) / 2;
        if (left[middle] <= right[start - 1 - middle]) low = middle + 1; else high = middle;
    }
    uint a = low, b = start - low;
    for (uint i = 0; i < 8; i++) {
        bool takes_left = b >= p.count || a < p.count && left[a] <= right[b];
        merged[start + i] = takes_left ? left[a++] : right[b++];
    }
}
