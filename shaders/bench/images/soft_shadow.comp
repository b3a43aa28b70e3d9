#version 450
// The share of 6 by 6 depths that lie behind a slanted receiver, by nine gathers.
//
// image 0 r32f 1024 1024 nearest
// image 1 r32f 1024 768 out
// dispatch 128 96 1
// tolerance 1e-4
// outliers 0.01
layout(local_size_x = 8, local_size_y = 8) in;

layout(set = 0, binding = 0) uniform sampler2D shadow_map;
layout(set = 0, binding = 1, r32f) writeonly uniform image2D dst;

void main() {
    ivec2 at = ivec2(gl_GlobalInvocationID.xy);
    vec2 corner = floor(vec2(at) * vec2(0.75, 1.0) + vec2(0, 0.125 * float(at.x)));
    float depth = 0.3 + 0.0004 * float(at.y), lit = 0.0;
    for (int y = -2; y <= 2; y += 2)
        for (int x = -2; x <= 2; x += 2)
            lit += dot(step(depth, textureGather(shadow_map, (corner + vec2(x, y)) / 1024.0)), vec4(1));
    imageStore(dst, at, vec4(lit / 36.0));
}
