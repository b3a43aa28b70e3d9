#version 450
// Three layers are blended, each by a mode of its own.
//
// image 0 rgba8 1920 1080 storage
// image 1 rgba8 1920 1080 storage
// image 2 rgba16f 1920 1080 storage
// image 3 rgba8 1920 1080 out
// dispatch 60 135 1
// tolerance 0.01
layout(local_size_x = 32, local_size_y = 8) in;

layout(set = 0, binding = 0, rgba8) uniform readonly image2D back;
layout(set = 0, binding = 1, rgba8) uniform readonly image2D middle;
layout(set = 0, binding = 2, rgba16f) uniform readonly image2D glow;
layout(set = 0, binding = 3, rgba8) uniform writeonly image2D result;

void main() {
    ivec2 at = ivec2(gl_GlobalInvocationID.xy);
    vec3 base = imageLoad(back, at).rgb;
    vec4 top = imageLoad(middle, at), light = imageLoad(glow, at);
    vec3 overlay = mix(2.0 * base * top.rgb, 1.0 - 2.0 * (1.0 - base) * (1.0 - top.rgb), step(0.5, base));
    base = mix(base, overlay, top.a);
    imageStore(result, at, vec4(1.0 - (1.0 - base) * (1.0 - light.rgb * light.a), 1.0));
}
