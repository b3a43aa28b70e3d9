#version 450
// Blocks of 32 floats become a scale and 32 bytes.
//
// buffer 0 f32 4194304 random -1 1
// buffer 1 u32 1179648 zero out
// dispatch 2048 1 1
// outliers 0.01
layout(local_size_x = 64) in;

struct Block { float largest; uint codes[8]; };
layout(std430, set = 0, binding = 0) readonly buffer Values { vec4 values[]; };
layout(std430, set = 0, binding = 1) writeonly buffer Blocks { Block blocks[]; };

void main() {
    uint block = gl_GlobalInvocationID.x;
    vec4 most = vec4(0.0);
    for (uint i = 0; i < 8; i++) most = max(most, abs(values[8 * block + i]));
    float largest = max(max(most.x, most.y), max(most.z, most.w));
    blocks[block].largest = largest;
    for (uint i = 0; i < 8; i++)
        blocks[block].codes[i] = packSnorm4x8(values[8 * block + i] / largest);
}
