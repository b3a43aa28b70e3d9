#version 450
// The area under the upper hull of each invocation's points, which come in order of x.
//
// buffer 0 i32 1572864 random 0 1000
// buffer 1 i32 65536 zero out
// push i32 24 65536
// dispatch 512 1 1
layout(local_size_x = 128) in;

layout(std430, set = 0, binding = 0) readonly buffer Heights { int heights[]; };
layout(std430, set = 0, binding = 1) writeonly buffer Areas { int areas[]; };
layout(push_constant) uniform Params { int points; int curves; } p;

void main() {
    ivec2 hull[24];
    int size = 0;
    for (int x = 0; x < p.points; x++) {
        ivec2 point = ivec2(x, heights[x * p.curves + gl_GlobalInvocationID.x]);
        while (size >= 2) {
            ivec2 edge = hull[size - 1] - hull[size - 2], reach = point - hull[size - 2];
            if (edge.x * reach.y < edge.y * reach.x) break;
            size--;
        }
        hull[size++] = point;
    }
    int area = 0;
    for (int i = 1; i < size; i++) area += (hull[i].x - hull[i - 1].x) * (hull[i].y + hull[i - 1].y);
    areas[gl_GlobalInvocationID.x] = area;
}
