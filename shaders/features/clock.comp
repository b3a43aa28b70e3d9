#version 460
// The subgroup and device clocks.
#extension GL_ARB_shader_clock : require
#extension GL_EXT_shader_realtime_clock : require
layout(binding = 0) buffer Data { uvec2 subgroup; uvec2 device; };

void main() {
    subgroup = clock2x32ARB();
    device = clockRealtime2x32EXT();
}
