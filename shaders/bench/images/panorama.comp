#version 450
// A camera's view of an equirectangular picture.
//
// image 0 rgba8 1024 512 linear
// image 1 rgba8 1280 720 out
// push f32 0.4 0.2
// dispatch 80 45 1
// tolerance 0.06
// outliers 0.02
layout(local_size_x = 16, local_size_y = 16) in;

layout(set = 0, binding = 0) uniform sampler2D sphere;
layout(set = 0, binding = 1, rgba8) uniform writeonly image2D result;
layout(push_constant) uniform Params { float yaw; float pitch; } p;

mat2 turn(float angle) { return mat2(cos(angle), sin(angle), -sin(angle), cos(angle)); }

void main() {
    vec2 size = vec2(imageSize(result));
    vec3 ray = normalize(vec3((vec2(gl_GlobalInvocationID.xy) + 0.5 - 0.5 * size) / size.y, 0.7));
    ray.yz *= turn(p.pitch);
    ray.xz *= turn(p.yaw);
    vec2 uv = vec2(atan(ray.x, ray.z) / 6.283185, atan(ray.y, length(ray.xz)) / 3.141593) + 0.5;
    imageStore(result, ivec2(gl_GlobalInvocationID.xy), textureLod(sphere, uv, 0.0));
}
