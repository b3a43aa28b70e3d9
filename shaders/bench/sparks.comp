#version 450
// Particles fall, bounce, age and are born again.
//
// buffer 0 f32 4194304 random -0.2 1
// buffer 1 f32 4194304 zero out
// push f32 0.016
// dispatch 2048 1 1
// tolerance 1e-3
// outliers 0.001
layout(local_size_x = 256) in;

struct Spark { vec3 place; float life; vec3 speed; float size; };
layout(std430, set = 0, binding = 0) readonly buffer Before { Spark before[]; };
layout(std430, set = 0, binding = 1) writeonly buffer After { Spark after[]; };
layout(push_constant) uniform Params { float time; } p;

float random(inout uint state) {
    state = state * 747796405u + 2891336453u;
    return float((state ^ state >> 15) & 0xffffu) / 65536.0;
}

void main() {
    uint i = gl_GlobalInvocationID.x, state = i;
    Spark spark = before[i];
    spark.life -= p.time;
    if (spark.life <= 0.0) {
        float angle = 6.2832 * random(state);
        spark = Spark(vec3(0.0), 1.0 + random(state), vec3(cos(angle), 4.0, sin(angle)), 0.1);
    } else {
        spark.speed += (vec3(0.0, -9.8, 0.0) - 0.1 * length(spark.speed) * spark.speed) * p.time;
        spark.place += spark.speed * p.time;
        if (spark.place.y < 0.0) spark.speed = 0.6 * reflect(spark.speed, vec3(0.0, 1.0, 0.0));
    }
    after[i] = spark;
}
