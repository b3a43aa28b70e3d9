#version 450
// Moves soil downhill where a slope is too steep.
//
// image 0 r32f 1024 1024 storage
// image 1 r32f 1024 1024 out
// push f32 0.3 0.05
// dispatch 128 128 1
// tolerance 1e-4
layout(local_size_x = 8, local_size_y = 8) in;

layout(set = 0, binding = 0, r32f) uniform readonly image2D heights;
layout(set = 0, binding = 1, r32f) uniform writeonly image2D result;
layout(push_constant) uniform Params { float steepest; float rate; } p;

void main() {
    ivec2 at = ivec2(gl_GlobalInvocationID.xy), last = imageSize(heights) - 1;
    float own = imageLoad(heights, at).x, gain = 0.0;
    for (int y = -1; y <= 1; y++)
        for (int x = -1; x <= 1; x++) {
            if (x == 0 && y == 0) continue;
            float rise = (imageLoad(heights, clamp(at + ivec2(x, y), ivec2(0), last)).x - own) / length(vec2(x, y));
            gain += sign(rise) * max(abs(rise) - p.steepest, 0.0);
        }
    imageStore(result, at, vec4(own + p.rate * gain));
}
