#version 450
// A grid of masses, each pulled by springs to its eight neighbours.
//
// buffer 0 f32 1048576 random
// buffer 1 f32 1048576 random -1 1
// buffer 2 f32 1048576 zero out
// buffer 3 f32 1048576 zero out
// push i32 512 512
// push f32 0.01 40
// dispatch 32 32 1
// tolerance 1e-3
layout(local_size_x = 16, local_size_y = 16) in;

layout(std430, set = 0, binding = 0) readonly buffer Places { vec4 places[]; };
layout(std430, set = 0, binding = 1) readonly buffer Speeds { vec4 speeds[]; };
layout(std430, set = 0, binding = 2) writeonly buffer NewPlaces { vec4 new_places[]; };
layout(std430, set = 0, binding = 3) writeonly buffer NewSpeeds { vec4 new_speeds[]; };
layout(push_constant) uniform Params { ivec2 size; float time; float stiffness; } p;

void main() {
    ivec2 at = ivec2(gl_GlobalInvocationID.xy);
    int i = at.y * p.size.x + at.x;
    vec3 place = places[i].xyz, speed = speeds[i].xyz, force = vec3(0.0, -9.8, 0.0) - 0.25 * speed;
    for (int y = -1; y <= 1; y++) {
        for (int x = -1; x <= 1; x++) {
            ivec2 other = at + ivec2(x, y);
            if (other == at || any(lessThan(other, ivec2(0))) || any(greaterThanEqual(other, p.size))) continue;
            vec3 spring = places[other.y * p.size.x + other.x].xyz - place;
            force += normalize(spring) * p.stiffness * (length(spring) - 0.1 * length(vec2(x, y)));
        }
    }
    new_places[i] = vec4(place + speed * p.time + 0.5 * force * p.time * p.time, 1.0);
    new_speeds[i] = vec4(speed + force * p.time, 0.0);
}
