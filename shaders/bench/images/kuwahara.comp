#version 450
// Each pixel takes the mean of the calmest of its four quadrants.
//
// image 0 rgba8 1024 512 storage
// image 1 rgba8 1024 512 out
// dispatch 64 32 1
// tolerance 0.01
// outliers 0.01
layout(local_size_x = 16, local_size_y = 16) in;

layout(set = 0, binding = 0, rgba8) uniform readonly image2D picture;
layout(set = 0, binding = 1, rgba8) uniform writeonly image2D result;

void main() {
    ivec2 at = ivec2(gl_GlobalInvocationID.xy);
    vec4 calmest = vec4(0.0, 0.0, 0.0, 9.0);
    for (int quadrant = 0; quadrant < 4; quadrant++) {
        ivec2 way = ivec2(quadrant & 1, quadrant >> 1) * 2 - 1;
        vec3 sum = vec3(0.0), squares = vec3(0.0);
        for (int i = 0; i < 9; i++) {
            ivec2 tap = clamp(at + way * ivec2(i % 3, i / 3), ivec2(0), imageSize(picture) - 1);
            vec3 colour = imageLoad(picture, tap).rgb;
            sum += colour;
            squares += colour * colour;
        }
        float variance = dot(squares / 9.0 - sum * sum / 81.0, vec3(1.0));
        if (variance < calmest.w) calmest = vec4(sum / 9.0, variance);
    }
    imageStore(result, at, vec4(calmest.rgb, 1.0));
}
