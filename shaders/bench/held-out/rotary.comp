#version 450
// Turns pairs of a transformer's features by angles that follow the token's place.
//
// buffer 0 f32 1048576 random -1 1
// buffer 1 f32 1048576 zero out
// push u32 16 128
// push f32 10000
// dispatch 16 512 1
// tolerance 0.01
layout(local_size_x = 64) in;

layout(std430, set = 0, binding = 0) readonly buffer Features { float features[]; };
layout(std430, set = 0, binding = 1) writeonly buffer Turned { float turned[]; };
layout(push_constant) uniform Params { uint heads; uint width; float base; } p;

void main() {
    uint pair = gl_LocalInvocationID.x, token = gl_WorkGroupID.y;
    uint low = (token * p.heads + gl_WorkGroupID.x) * p.width + pair, high = low + p.width / 2;
    float angle = float(token) * pow(p.base, -2.0 * float(pair) / float(p.width));
    turned[low] = features[low] * cos(angle) - features[high] * sin(angle);
    turned[high] = features[low] * sin(angle) + features[high] * cos(angle);
}
