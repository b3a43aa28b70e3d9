#version 450
// How much of a corner each pixel is, from gradients kept in workgroup memory.
//
// image 0 r32f 1024 1024 nearest
// image 1 r32f 1024 1024 out
// dispatch 64 64 1
// tolerance 1e-3
layout(local_size_x = 16, local_size_y = 16) in;

layout(set = 0, binding = 0) uniform sampler2D picture;
layout(set = 0, binding = 1, r32f) uniform writeonly image2D result;
shared vec2 gradients[18][18];

float level(ivec2 at) { return texelFetch(picture, clamp(at, ivec2(0), textureSize(picture, 0) - 1), 0).r; }

void main() {
    for (uint i = gl_LocalInvocationIndex; i < 18 * 18; i += 256) {
        ivec2 at = ivec2(gl_WorkGroupID.xy * 16 + uvec2(i % 18, i / 18)) - 1;
        gradients[i / 18][i % 18] = vec2(
            level(at + ivec2(1, 0)) - level(at - ivec2(1, 0)), level(at + ivec2(0, 1)) - level(at - ivec2(0, 1)));
    }
    barrier();
    vec3 sums = vec3(0.0);
    for (uint y = 0; y < 3; y++) {
        for (uint x = 0; x < 3; x++) {
            vec2 gradient = gradients[gl_LocalInvocationID.y + y][gl_LocalInvocationID.x + x];
            sums += gradient.xyx * gradient.xyy;
        }
    }
    float trace = sums.x + sums.y;
    imageStore(result, ivec2(gl_GlobalInvocationID.xy), vec4(sums.x * sums.y - sums.z * sums.z - 0.04 * trace * trace));
}
