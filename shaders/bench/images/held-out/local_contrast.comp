#version 450
// Stretches each tile's colours around their mean brightness.
//
// image 0 rgba16f 1920 1088 storage
// image 1 rgba8 1920 1088 out
// push f32 1.4
// dispatch 120 136 1
// tolerance 0.02
layout(local_size_x = 16, local_size_y = 8) in;

layout(set = 0, binding = 0, rgba16f) uniform readonly image2D picture;
layout(set = 0, binding = 1, rgba8) uniform writeonly image2D result;
layout(push_constant) uniform Params { float gain; } p;
shared uint total;

void main() {
    if (gl_LocalInvocationIndex == 0) total = 0;
    barrier();
    vec4 colour = imageLoad(picture, ivec2(gl_GlobalInvocationID.xy));
    atomicAdd(total, uint(dot(colour.rgb, vec3(0.2126, 0.7152, 0.0722)) * 4096.0));
    barrier();
    float mean = float(total) / (4096.0 * 128.0);
    imageStore(result, ivec2(gl_GlobalInvocationID.xy), vec4(mean + p.gain * (colour.rgb - mean), colour.a));
}
