#version 450
// Shrinks a picture to two thirds, with 4 by 4 weighted fetches.
//
// image 0 rgba8 1536 768 nearest
// image 1 rgba8 1024 512 out
// dispatch 64 32 1
// tolerance 0.02
layout(local_size_x = 16, local_size_y = 16) in;

layout(set = 0, binding = 0) uniform sampler2D picture;
layout(set = 0, binding = 1, rgba8) uniform writeonly image2D result;

float weight(float distance) {
    float angle = 3.14159 * max(abs(distance), 1e-3);
    return 2.0 * sin(angle) * sin(angle / 2.0) / (angle * angle);
}

void main() {
    ivec2 at = ivec2(gl_GlobalInvocationID.xy);
    vec2 centre = (vec2(at) + 0.5) * 1.5 - 0.5;
    vec4 sum = vec4(0.0);
    for (int y = -1; y <= 2; y++) {
        for (int x = -1; x <= 2; x++) {
            ivec2 tap = ivec2(floor(centre)) + ivec2(x, y);
            vec3 colour = texelFetch(picture, clamp(tap, ivec2(0), textureSize(picture, 0) - 1), 0).rgb;
            sum += vec4(colour, 1.0) * weight(tap.x - centre.x) * weight(tap.y - centre.y);
        }
    }
    imageStore(result, at, sum / sum.a);
}
