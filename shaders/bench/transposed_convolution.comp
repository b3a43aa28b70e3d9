#version 450
// Doubles the size of a feature map, with filters of 4 by 4.
//
// buffer 0 f32 16384 random -1 1
// buffer 1 f32 4096 random -1 1
// buffer 2 f32 65536 zero out
// push i32 32 16
// dispatch 8 8 16
// tolerance 1e-3
layout(local_size_x = 8, local_size_y = 8) in;

layout(std430, set = 0, binding = 0) readonly buffer Features { float features[]; };
layout(std430, set = 0, binding = 1) readonly buffer Filters { float filters[]; };
layout(std430, set = 0, binding = 2) writeonly buffer Result { float result[]; };
layout(push_constant) uniform Params { int side; int channels; } p;

void main() {
    ivec3 at = ivec3(gl_GlobalInvocationID);
    float sum = 0.0;
    for (int channel = 0; channel < p.channels; channel++)
        for (int j = (at.y + 1) % 2; j < 4; j += 2)
            for (int i = (at.x + 1) % 2; i < 4; i += 2) {
                ivec2 from = (at.xy + 1 - ivec2(i, j)) >> 1;
                if (any(lessThan(from, ivec2(0))) || any(greaterThanEqual(from, ivec2(p.side)))) continue;
                sum += features[(channel * p.side + from.y) * p.side + from.x]
                    * filters[((channel * p.channels + at.z) * 4 + j) * 4 + i];
            }
    result[(at.z * 2 * p.side + at.y) * 2 * p.side + at.x] = sum;
}
