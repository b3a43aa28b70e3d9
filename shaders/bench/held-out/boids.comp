#version 450
// Steers each bird by those near it, a tile of the flock at a time.
//
// buffer 0 f32 8192 random
// buffer 1 f32 8192 zero out
// push u32 2048
// push f32 0.1 0.03
// dispatch 16 1 1
// tolerance 1e-2
// outliers 0.01
layout(local_size_x = 128) in;

struct Bird { vec2 place; vec2 speed; };
layout(std430, set = 0, binding = 0) readonly buffer Flock { Bird flock[]; };
layout(std430, set = 0, binding = 1) writeonly buffer Moved { Bird moved[]; };
layout(push_constant) uniform Params { uint count; float sight; float room; } p;
shared Bird tile[128];

void main() {
    Bird own = flock[gl_GlobalInvocationID.x];
    vec2 centre = vec2(0.0), heading = vec2(0.0), away = vec2(0.0);
    float seen = 0.0;
    for (uint start = 0; start < p.count; start += 128) {
        tile[gl_LocalInvocationID.x] = flock[start + gl_LocalInvocationID.x];
        barrier();
        for (uint i = 0; i < 128; i++) {
            float gap = distance(tile[i].place, own.place);
            if (gap >= p.sight) continue;
            centre += tile[i].place;
            heading += tile[i].speed;
            seen += 1.0;
            if (gap < p.room) away += own.place - tile[i].place;
        }
        barrier();
    }
    own.speed += 0.02 * (centre / seen - own.place) + 0.05 * heading / seen + 0.1 * away;
    moved[gl_GlobalInvocationID.x] = Bird(own.place + 0.01 * own.speed, own.speed);
}
