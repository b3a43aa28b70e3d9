#version 460
// Runtime arrays of buffers, with an index that differs between invocations.
#extension GL_EXT_nonuniform_qualifier : require
layout(local_size_x = 4) in;
layout(binding = 0) buffer Target { uint value; } targets[];
layout(binding = 1) uniform Source { uint value; } sources[];

void main() {
    uint own = gl_LocalInvocationIndex;
    targets[nonuniformEXT(own)].value = sources[nonuniformEXT(own)].value;
}
