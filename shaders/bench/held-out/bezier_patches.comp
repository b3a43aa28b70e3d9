#version 450
// Points and normals on bicubic patches, one patch for each workgroup.
//
// buffer 0 f32 65536 random
// buffer 1 f32 2097152 zero out
// dispatch 1024 1 1
// tolerance 1e-3
layout(local_size_x = 16, local_size_y = 16) in;

struct Vertex { vec4 place; vec4 normal; };
layout(std430, set = 0, binding = 0) readonly buffer Controls { vec4 controls[]; };
layout(std430, set = 0, binding = 1) writeonly buffer Vertices { Vertex vertices[]; };

vec4 basis(float t) { float s = 1.0 - t; return vec4(s * s * s, 3.0 * s * s * t, 3.0 * s * t * t, t * t * t); }
vec4 slope(float t) { float s = 1.0 - t; return 3.0 * vec4(-s * s, s * s - 2.0 * s * t, 2.0 * s * t - t * t, t * t); }

void main() {
    vec2 uv = vec2(gl_LocalInvocationID.xy) / 15.0;
    vec4 bu = basis(uv.x), bv = basis(uv.y), su = slope(uv.x), sv = slope(uv.y);
    vec3 place = vec3(0.0), along_u = vec3(0.0), along_v = vec3(0.0);
    for (uint j = 0; j < 4; j++)
        for (uint i = 0; i < 4; i++) {
            vec3 control = controls[gl_WorkGroupID.x * 16 + j * 4 + i].xyz;
            place += bu[i] * bv[j] * control;
            along_u += su[i] * bv[j] * control;
            along_v += bu[i] * sv[j] * control;
        }
    vertices[gl_WorkGroupID.x * 256 + gl_LocalInvocationIndex] = Vertex(vec4(place, 1.0), vec4(cross(along_u, along_v), 0.0));
}
