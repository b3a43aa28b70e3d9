#version 450
// The Morton code of the centre of each triangle's box.
//
// buffer 0 f32 2359296 random
// buffer 1 u32 524288 zero out
// push u32 262144
// dispatch 1024 1 1
// outliers 0.001
layout(local_size_x = 256) in;

layout(std430, set = 0, binding = 0) readonly buffer Corners { float corners[]; };
layout(std430, set = 0, binding = 1) writeonly buffer Keys { uvec2 keys[]; };
layout(push_constant) uniform Params { uint count; } p;

vec3 corner(uint i) { return vec3(corners[3 * i], corners[3 * i + 1], corners[3 * i + 2]); }

uvec3 spread(uvec3 bits) {
    bits = bits * 0x00010001u & 0xff0000ffu;
    bits = bits * 0x00000101u & 0x0f00f00fu;
    bits = bits * 0x00000011u & 0xc30c30c3u;
    return bits * 5u & 0x49249249u;
}

void main() {
    uint i = gl_GlobalInvocationID.x;
    if (i >= p.count) return;
    vec3 a = corner(3 * i), b = corner(3 * i + 1), c = corner(3 * i + 2);
    uvec3 code = spread(uvec3(clamp((min(a, min(b, c)) + max(a, max(b, c))) * 512.0, 0.0, 1023.0)));
    keys[i] = uvec2(code.x << 2 | code.y << 1 | code.z, i);
}
