#version 450
// A workgroup prices one American option on a binomial tree.
//
// buffer 0 f32 2048 random 0.5 1.5
// buffer 1 f32 512 zero out
// dispatch 512 1 1
// tolerance 2e-3
layout(local_size_x = 128) in;

layout(std430, set = 0, binding = 0) readonly buffer Options { vec4 options[]; };
layout(std430, set = 0, binding = 1) writeonly buffer Prices { float prices[]; };
shared float values[129];

void main() {
    uint t = gl_LocalInvocationID.x;
    vec4 option = options[gl_WorkGroupID.x];
    float dt = option.z / 127.0, move = 0.3 * option.w * sqrt(dt);
    float up = exp(move), growth = exp(0.02 * dt);
    float chance = (growth - 1.0 / up) / (up - 1.0 / up);
    float spot = option.x * exp(move * (2.0 * float(t) - 127.0));
    values[t] = max(option.y - spot, 0.0);
    barrier();
    for (uint level = 127; level > 0; level--) {
        float held = 0.0;
        if (t < level) held = mix(values[t], values[t + 1], chance) / growth;
        barrier();
        spot *= up;
        if (t < level) values[t] = max(held, option.y - spot);
        barrier();
    }
    if (t == 0) prices[gl_WorkGroupID.x] = values[0];
}
