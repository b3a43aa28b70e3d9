#version 450
// Every command but a dispatch. transfer.rs has the other side of the push constants.
// After a change: glslangValidator -V --target-env vulkan1.2 -g0 -o transfer.spv transfer.comp
#extension GL_EXT_buffer_reference : require
#extension GL_EXT_shader_explicit_arithmetic_types : require
#extension GL_EXT_shader_realtime_clock : require

layout(local_size_x = 256) in;

layout(buffer_reference, buffer_reference_align = 1) buffer Byte { uint8_t value; };
layout(buffer_reference, buffer_reference_align = 4) buffer Word { uint value; };
layout(buffer_reference, buffer_reference_align = 8) buffer Long { uint64_t value; };
layout(buffer_reference, buffer_reference_align = 16) buffer Quad { uvec4 value; };

const uint COPY = 0, FILL = 1, CLOCK = 2;

layout(push_constant) uniform Transfer {
    uint64_t source, destination;
    // From one row, and one slice, to the next.
    u64vec2 source_pitch, destination_pitch;
    uvec4 pattern;
    uint64_t row_bytes;
    // The bytes that an invocation moves at a time: 1, 4 or 16.
    uint unit;
    uint kind;
};

void main() {
    if (kind == CLOCK) {
        if (gl_LocalInvocationIndex == 0) Long(destination).value = clockRealtimeEXT();
        return;
    }
    u64vec2 row = gl_WorkGroupID.yz;
    uint64_t from = source + row.x * source_pitch.x + row.y * source_pitch.y;
    uint64_t into = destination + row.x * destination_pitch.x + row.y * destination_pitch.y;
    uint step = gl_NumWorkGroups.x * gl_WorkGroupSize.x * unit;
    for (uint64_t at = gl_GlobalInvocationID.x * unit; at < row_bytes; at += step) {
        uint word = pattern[uint(at) / 4 % 4];
        if (unit == 16) {
            Quad(into + at).value = kind == FILL ? pattern : Quad(from + at).value;
        } else if (unit == 4) {
            Word(into + at).value = kind == FILL ? word : Word(from + at).value;
        } else {
            Byte(into + at).value = kind == FILL ? uint8_t(word >> uint(at) % 4 * 8) : Byte(from + at).value;
        }
    }
}
