#version 450
// The light that reaches each direction from an octahedral map of the sky.
//
// image 0 rgba16f 128 128 linear
// image 1 rgba16f 128 128 out
// push u32 64
// dispatch 16 16 1
// tolerance 0.03
// outliers 0.01
layout(local_size_x = 8, local_size_y = 8) in;

layout(set = 0, binding = 0) uniform sampler2D sky;
layout(set = 0, binding = 1, rgba16f) uniform writeonly image2D result;
layout(push_constant) uniform Params { uint samples; } p;

vec2 folded(vec2 at) { return (1.0 - abs(at.yx)) * mix(vec2(-1.0), vec2(1.0), greaterThanEqual(at, vec2(0.0))); }

void main() {
    vec2 texel = 1.0 / vec2(imageSize(result)), uv = (vec2(gl_GlobalInvocationID.xy) + 0.5) * texel;
    vec3 normal = vec3(2.0 * uv - 1.0, 0.0);
    normal.z = 1.0 - abs(normal.x) - abs(normal.y);
    normal = normalize(vec3(normal.z < 0.0 ? folded(normal.xy) : normal.xy, normal.z));
    vec3 side = normalize(cross(vec3(0.0, 0.0, 1.0), normal)), up = cross(normal, side), sum = vec3(0.0);
    for (uint i = 0; i < p.samples; i++) {
        float angle = 6.283185 * float(i) / float(p.samples), lean = float(bitfieldReverse(i)) / 4294967296.0;
        vec3 ray = sqrt(lean) * (cos(angle) * side + sin(angle) * up) + sqrt(1.0 - lean) * normal;
        ray /= dot(abs(ray), vec3(1.0));
        sum += textureLod(sky, 0.5 * (ray.z < 0.0 ? folded(ray.xy) : ray.xy) + 0.5, 0.0).rgb;
    }
    imageStore(result, ivec2(gl_GlobalInvocationID.xy), vec4(sum / float(p.samples), 1.0));
}
