#version 450
// Maximum pooling with any window, stride and padding, and the index of each maximum.
//
// buffer 0 f32 1605632 random -1 1
// buffer 1 f32 401408 zero out
// buffer 2 i32 401408 zero out
// push i32 401408 112 112 56 56 3 2 1
// dispatch 1568 1 1
layout(local_size_x = 256) in;

layout(std430, set = 0, binding = 0) readonly buffer Planes { float planes[]; };
layout(std430, set = 0, binding = 1) writeonly buffer Maxima { float maxima[]; };
layout(std430, set = 0, binding = 2) writeonly buffer Places { int places[]; };
layout(push_constant) uniform Params { int count; int width; int height; int out_width; int out_height; int window; int stride; int padding; } p;

void main() {
    int i = int(gl_GlobalInvocationID.x);
    if (i >= p.count) return;
    int plane = i / (p.out_width * p.out_height), place = -1;
    ivec2 first = ivec2(i % p.out_width, i / p.out_width % p.out_height) * p.stride - p.padding;
    ivec2 end = min(first + p.window, ivec2(p.width, p.height));
    float most = -1e30;
    for (int y = max(first.y, 0); y < end.y; y++) {
        for (int x = max(first.x, 0); x < end.x; x++) {
            float value = planes[(plane * p.height + y) * p.width + x];
            if (value > most) { most = value; place = y * p.width + x; }
        }
    }
    maxima[i] = most;
    places[i] = place;
}
