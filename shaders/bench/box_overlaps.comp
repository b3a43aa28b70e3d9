#version 450
// A bit mask of the boxes that overlap each box, for non-maximum suppression.
//
// buffer 0 f32 8192 random 0.05 1
// buffer 1 u32 131072 zero out
// push u32 2048
// push f32 0.3
// dispatch 32 32 1
// outliers 0.001
layout(local_size_x = 64) in;

layout(std430, set = 0, binding = 0) readonly buffer Boxes { vec4 boxes[]; };
layout(std430, set = 0, binding = 1) writeonly buffer Masks { uvec2 masks[]; };
layout(push_constant) uniform Params { uint count; float threshold; } p;
shared vec4 others[64];

void main() {
    uint t = gl_LocalInvocationID.x, row = gl_WorkGroupID.y * 64 + t;
    others[t] = boxes[gl_WorkGroupID.x * 64 + t];
    barrier();
    vec4 a = boxes[row];
    uvec2 mask = uvec2(0);
    for (uint i = gl_WorkGroupID.x == gl_WorkGroupID.y ? t + 1 : 0; i < 64; i++) {
        vec4 b = others[i];
        vec2 common_size = max(min(a.xy + a.zw, b.xy + b.zw) - max(a.xy, b.xy), 0.0);
        float area = common_size.x * common_size.y;
        if (area / (a.z * a.w + b.z * b.w - area) > p.threshold) mask[i / 32] |= 1u << i % 32;
    }
    masks[row * (p.count / 64) + gl_WorkGroupID.x] = mask;
}
