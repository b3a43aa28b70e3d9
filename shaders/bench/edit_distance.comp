#version 450
// The edit distance of pairs of strings, a workgroup for each pair and a step for each diagonal.
//
// buffer 0 u32 65536 random 0 4
// buffer 1 u32 65536 random 0 4
// buffer 2 u32 1024 zero out
// dispatch 1024 1 1
#define LENGTH 64
layout(local_size_x = LENGTH) in;

layout(std430, set = 0, binding = 0) readonly buffer Left { uint left[]; };
layout(std430, set = 0, binding = 1) readonly buffer Right { uint right[]; };
layout(std430, set = 0, binding = 2) writeonly buffer Distances { uint distances[]; };

shared uint letters[LENGTH];
shared uint latest[LENGTH];

void main() {
    uint row = gl_LocalInvocationID.x, own = left[gl_GlobalInvocationID.x];
    uint before = row + 1, corner = row;
    letters[row] = right[gl_GlobalInvocationID.x];
    latest[row] = before;

    for (uint diagonal = 0; diagonal < 2 * LENGTH - 1; diagonal++) {
        barrier();
        uint column = diagonal - row;
        if (column < LENGTH) {
            uint above = row == 0 ? column + 1 : latest[row - 1];
            before = min(min(above, before) + 1, corner + uint(own != letters[column]));
            corner = above;
        }
        barrier();
        latest[row] = before;
    }
    if (row == LENGTH - 1) distances[gl_WorkGroupID.x] = before;
}
