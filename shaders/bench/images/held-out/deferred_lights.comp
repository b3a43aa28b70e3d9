#version 450
// Shades a G-buffer with eight point lights.
//
// image 0 rgba8 1024 512 nearest
// image 1 rgba16f 1024 512 nearest
// image 2 r32f 1024 512 nearest
// buffer 3 f32 64 random
// image 4 rgba16f 1024 512 out
// push u32 8
// dispatch 64 32 1
// tolerance 0.01
// outliers 0.001
layout(local_size_x = 16, local_size_y = 16) in;

layout(set = 0, binding = 0) uniform sampler2D albedos;
layout(set = 0, binding = 1) uniform sampler2D normals;
layout(set = 0, binding = 2) uniform sampler2D depths;
struct Light { vec4 place; vec4 colour; };
layout(std430, set = 0, binding = 3) readonly buffer Lights { Light lights[]; };
layout(set = 0, binding = 4, rgba16f) uniform writeonly image2D result;
layout(push_constant) uniform Params { uint count; } p;

void main() {
    ivec2 at = ivec2(gl_GlobalInvocationID.xy);
    vec4 albedo = texelFetch(albedos, at, 0);
    vec3 normal = normalize(texelFetch(normals, at, 0).xyz - 0.499);
    vec3 place = vec3(vec2(at) / vec2(imageSize(result)), 1.0) * (texelFetch(depths, at, 0).r + 0.1);
    vec3 colour = 0.05 * albedo.rgb, view = normalize(-place);
    for (uint i = 0; i < p.count; i++) {
        vec3 way = lights[i].place.xyz - place, light = normalize(way);
        float shine = pow(max(dot(normal, normalize(light + view)), 1e-4), 1.0 + 31.0 * albedo.a);
        colour += lights[i].colour.rgb * (albedo.rgb * max(dot(normal, light), 0.0) + shine) / (1.0 + dot(way, way));
    }
    imageStore(result, at, vec4(colour, 1.0));
}
