#version 460
// The multiprocessor and the warp that an invocation runs on.
#extension GL_NV_shader_sm_builtins : require
layout(local_size_x = 32) in;
layout(binding = 0) buffer Data { uvec4 data[]; };

void main() {
    data[gl_GlobalInvocationID.x] = uvec4(gl_SMIDNV, gl_SMCountNV, gl_WarpIDNV, gl_WarpsPerSMNV);
}
