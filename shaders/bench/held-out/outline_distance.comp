#version 450
// The signed distance of each pixel from a polygon.
//
// buffer 0 f32 96 random
// buffer 1 f32 147456 zero out
// push u32 384 48
// dispatch 48 48 1
// tolerance 1e-3
// outliers 0.001
layout(local_size_x = 8, local_size_y = 8) in;

layout(std430, set = 0, binding = 0) readonly buffer Corners { vec2 corners[]; };
layout(std430, set = 0, binding = 1) writeonly buffer Distances { float distances[]; };
layout(push_constant) uniform Params { uint side; uint count; } p;

void main() {
    vec2 at = (vec2(gl_GlobalInvocationID.xy) + 0.5) / float(p.side);
    float nearest = 1e9;
    int winding = 0;
    for (uint i = 0; i < p.count; i++) {
        vec2 a = corners[i], b = corners[(i + 1) % p.count], edge = b - a, to = at - a;
        vec2 gap = to - edge * clamp(dot(to, edge) / dot(edge, edge), 0.0, 1.0);
        nearest = min(nearest, dot(gap, gap));
        if ((a.y <= at.y) != (b.y <= at.y) && (edge.x * to.y > edge.y * to.x) == (edge.y > 0.0))
            winding += edge.y > 0.0 ? 1 : -1;
    }
    distances[gl_GlobalInvocationID.y * p.side + gl_GlobalInvocationID.x] = (winding != 0 ? -1.0 : 1.0) * sqrt(nearest);
}
