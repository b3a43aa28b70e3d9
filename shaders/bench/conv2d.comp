#version 450
// A 3x3 convolution layer with zero padding, bias and ReLU, on channel-major
// tensors. Each invocation makes four output channels of one pixel.
//
// buffer 0 f32 200704 random -1 1
// buffer 1 f32 4608 random -0.2 0.2
// buffer 2 f32 32 random -0.1 0.1
// buffer 3 f32 401408 zero out
// push i32 112 112 16
// dispatch 14 14 8
// tolerance 1e-4
layout(local_size_x = 8, local_size_y = 8) in;

layout(std430, set = 0, binding = 0) readonly buffer Src { float src[]; };
layout(std430, set = 0, binding = 1) readonly buffer Weights { vec4 weights[]; };
layout(std430, set = 0, binding = 2) readonly buffer Bias { vec4 bias[]; };
layout(std430, set = 0, binding = 3) writeonly buffer Dst { float dst[]; };
layout(push_constant) uniform Params { int width, height, channels; } p;

void main() {
    ivec3 at = ivec3(gl_GlobalInvocationID);
    if (at.x >= p.width || at.y >= p.height) return;

    vec4 sum = bias[at.z];
    for (int c = 0; c < p.channels; c++) {
        int taps = (at.z * p.channels + c) * 9;
        for (int ky = 0; ky < 3; ky++) {
            for (int kx = 0; kx < 3; kx++) {
                int x = at.x + kx - 1, y = at.y + ky - 1;
                if (x >= 0 && x < p.width && y >= 0 && y < p.height)
                    sum += weights[taps + ky * 3 + kx] * src[(c * p.height + y) * p.width + x];
            }
        }
    }

    sum = max(sum, 0.0);
    for (int i = 0; i < 4; i++)
        dst[((at.z * 4 + i) * p.height + at.y) * p.width + at.x] = sum[i];
}
