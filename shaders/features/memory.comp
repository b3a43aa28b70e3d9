#version 460
// Buffer addresses, the Vulkan memory model, and workgroup blocks.
#pragma use_vulkan_memory_model
#extension GL_KHR_memory_scope_semantics : require
#extension GL_EXT_buffer_reference : require
#extension GL_EXT_shared_memory_block : require
#extension GL_EXT_shader_explicit_arithmetic_types : require
#extension GL_EXT_device_group : require
layout(buffer_reference) buffer Counter { uint count; };
layout(push_constant) uniform Push { Counter counter; };
shared Narrow { uint8_t byte; uint16_t word; };
shared Wide { uint whole; };

void main() {
    byte = uint8_t(gl_DeviceIndex);
    word = uint16_t(2);
    barrier();
    atomicAdd(counter.count, whole, gl_ScopeDevice, gl_StorageSemanticsBuffer, gl_SemanticsRelease);
}
