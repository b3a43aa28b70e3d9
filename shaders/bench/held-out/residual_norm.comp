#version 450
// The residual of Poisson's equation on a grid, and each tile's sum of its squares.
//
// buffer 0 f32 1048576 random
// buffer 1 f32 1048576 random
// buffer 2 f32 1048576 zero out
// buffer 3 f32 4096 zero out
// push u32 1024
// dispatch 64 64 1
// tolerance 1e-3
layout(local_size_x = 16, local_size_y = 16) in;

layout(std430, set = 0, binding = 0) readonly buffer Guess { float guess[]; };
layout(std430, set = 0, binding = 1) readonly buffer Source { float source[]; };
layout(std430, set = 0, binding = 2) writeonly buffer Residual { float residual[]; };
layout(std430, set = 0, binding = 3) writeonly buffer Norms { float norms[]; };
layout(push_constant) uniform Params { uint side; } p;
shared float squares[256];

void main() {
    uvec2 at = gl_GlobalInvocationID.xy;
    uint i = at.y * p.side + at.x, t = gl_LocalInvocationIndex;
    float r = 0.0;
    if (at.x > 0 && at.y > 0 && at.x < p.side - 1 && at.y < p.side - 1)
        r = source[i] - 4.0 * guess[i] + guess[i - 1] + guess[i + 1] + guess[i - p.side] + guess[i + p.side];
    residual[i] = r;
    squares[t] = r * r;
    for (uint rest = 128; rest > 0; rest /= 2) {
        barrier();
        if (t < rest) squares[t] += squares[t + rest];
    }
    if (t == 0) norms[gl_WorkGroupID.y * gl_NumWorkGroups.x + gl_WorkGroupID.x] = squares[0];
}
