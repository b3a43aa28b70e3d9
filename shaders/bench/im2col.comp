#version 450
// Unfolds the 3 by 3 patches of a feature map into columns.
//
// buffer 0 f32 401408 random
// buffer 1 f32 3612672 zero out
// push i32 56 56 3 1
// dispatch 14112 1 1
layout(local_size_x = 256) in;

layout(std430, set = 0, binding = 0) readonly buffer Features { float features[]; };
layout(std430, set = 0, binding = 1) writeonly buffer Columns { float columns[]; };
layout(push_constant) uniform Params { int width, height, side, padding; } p;

void main() {
    int i = int(gl_GlobalInvocationID.x), area = p.width * p.height;
    int tap = i / area % (p.side * p.side), channel = i / (area * p.side * p.side);
    int x = i % p.width + tap % p.side - p.padding;
    int y = i / p.width % p.height + tap / p.side - p.padding;
    bool is_inside = x >= 0 && y >= 0 && x < p.width && y < p.height;
    columns[i] = is_inside ? features[channel * area + y * p.width + x] : 0.0;
}
