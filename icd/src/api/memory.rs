//! Device memory and buffers.

use super::entry::{entry_points, succeed};
use super::ffi::{Handle, Out, RawHandle, Unused, destroy, find, find_mut, slice};
use crate::device::Device;
use crate::error::{Error, Result};
use crate::heap;
use crate::memory::{self, Buffer, Memory, Region};
use ash::vk::{self, ExternalMemoryHandleTypeFlags as HandleType};

/// The one memory type, as a mask.
const MEMORY_TYPES: u32 = 1;

entry_points! {
    vkAllocateMemory(4) => allocate,
    vkFreeMemory(2) => destroy::<Memory>,
    vkMapMemory(6) => map,
    vkUnmapMemory(1) => succeed,
    vkFlushMappedMemoryRanges(1) => succeed,
    vkInvalidateMappedMemoryRanges(1) => succeed,
    vkGetDeviceMemoryCommitment(3) => commitment,
    vkGetDeviceGroupPeerMemoryFeatures(5) => peer_features,
    vkGetMemoryHostPointerPropertiesEXT(4) => host_pointer_properties,
    vkGetPhysicalDeviceExternalBufferProperties(3) => external_buffer_properties,
    vkCreateBuffer(4) => create_buffer,
    vkDestroyBuffer(2) => destroy::<Buffer>,
    vkGetBufferMemoryRequirements(3) => buffer_requirements,
    vkGetBufferMemoryRequirements2(3) => buffer_requirements2,
    vkGetDeviceBufferMemoryRequirements(3) => planned_buffer_requirements,
    vkBindBufferMemory(4) => bind_buffer,
    vkBindBufferMemory2(3) => bind_buffers,
    vkGetBufferDeviceAddress(2) => buffer_address,
    vkGetBufferOpaqueCaptureAddress(1) => no_capture_address,
    vkGetDeviceMemoryOpaqueCaptureAddress(1) => no_capture_address,
}

unsafe fn allocate(
    device: &Device,
    info: &vk::MemoryAllocateInfo<'_>,
    _allocator: Unused,
    out: Out<Handle<Memory>>,
) -> Result<vk::Result> {
    let import = find::<vk::ImportMemoryHostPointerInfoEXT<'_>>(info.p_next);
    let memory = match import.filter(|import| !import.handle_type.is_empty()) {
        Some(import) => Memory::import(Region::new(
            import.p_host_pointer.expose_provenance() as u64,
            info.allocation_size,
        )),
        None => Memory::allocate(&device.heap, info.allocation_size)?,
    };
    Ok(out.create(memory))
}

fn map(
    _device: Unused,
    memory: &Memory,
    offset: u64,
    _bytes: Unused,
    _flags: Unused,
    out: Out<u64>,
) -> vk::Result {
    out.set(memory.region().address() + offset);
    vk::Result::SUCCESS
}

fn commitment(_device: Unused, _memory: Unused, out: Out<u64>) {
    out.set(0);
}

fn peer_features(
    _device: Unused,
    _heap: Unused,
    _local: Unused,
    _remote: Unused,
    out: Out<vk::PeerMemoryFeatureFlags>,
) {
    use vk::PeerMemoryFeatureFlags as Flags;
    out.set(Flags::COPY_SRC | Flags::COPY_DST | Flags::GENERIC_SRC | Flags::GENERIC_DST);
}

fn host_pointer_properties(
    _device: Unused,
    _type: Unused,
    _pointer: Unused,
    out: &mut vk::MemoryHostPointerPropertiesEXT<'_>,
) -> vk::Result {
    out.memory_type_bits = MEMORY_TYPES;
    vk::Result::SUCCESS
}

/// What can be done with external memory of one type: host pointers can be imported.
pub fn external_properties(handle_type: HandleType) -> vk::ExternalMemoryProperties {
    let host = HandleType::HOST_ALLOCATION_EXT | HandleType::HOST_MAPPED_FOREIGN_MEMORY_EXT;
    let properties = vk::ExternalMemoryProperties::default().compatible_handle_types(handle_type);
    match host.intersects(handle_type) {
        true => properties.external_memory_features(vk::ExternalMemoryFeatureFlags::IMPORTABLE),
        false => properties,
    }
}

fn external_buffer_properties(
    _physical: Unused,
    info: &vk::PhysicalDeviceExternalBufferInfo<'_>,
    out: &mut vk::ExternalBufferProperties<'_>,
) {
    out.external_memory_properties = external_properties(info.handle_type);
}

fn create_buffer(
    _device: Unused,
    info: &vk::BufferCreateInfo<'_>,
    _allocator: Unused,
    out: Out<Handle<Buffer>>,
) -> Result<vk::Result> {
    if info.size > heap::total_bytes() {
        let reason = format!("a buffer of {} bytes is larger than the heap", info.size);
        return Err(Error::new(vk::Result::ERROR_OUT_OF_DEVICE_MEMORY, reason));
    }
    Ok(out.create(Buffer::new(info.size)))
}

/// What a buffer or an image of `bytes` needs.
pub fn requirements(bytes: u64) -> vk::MemoryRequirements {
    vk::MemoryRequirements {
        size: bytes,
        alignment: memory::ALIGNMENT,
        memory_type_bits: MEMORY_TYPES,
    }
}

/// The same, in the form that takes a chain.
pub unsafe fn report_requirements(bytes: u64, out: &mut vk::MemoryRequirements2<'_>) {
    out.memory_requirements = requirements(bytes);
    if let Some(dedicated) = find_mut::<vk::MemoryDedicatedRequirements<'_>>(out.p_next) {
        dedicated.prefers_dedicated_allocation = vk::FALSE;
        dedicated.requires_dedicated_allocation = vk::FALSE;
    }
}

fn buffer_requirements(_device: Unused, buffer: &Buffer, out: Out<vk::MemoryRequirements>) {
    out.set(requirements(buffer.bytes()));
}

unsafe fn buffer_requirements2(
    _device: Unused,
    info: &vk::BufferMemoryRequirementsInfo2<'_>,
    out: &mut vk::MemoryRequirements2<'_>,
) {
    report_requirements(info.buffer.object().bytes(), out);
}

unsafe fn planned_buffer_requirements(
    _device: Unused,
    info: &vk::DeviceBufferMemoryRequirements<'_>,
    out: &mut vk::MemoryRequirements2<'_>,
) {
    report_requirements((*info.p_create_info).size, out);
}

fn bind_buffer(_device: Unused, buffer: &Buffer, memory: &Memory, offset: u64) -> Result {
    buffer.bind(memory, offset)
}

unsafe fn bind_buffers(
    _device: Unused,
    count: u32,
    infos: *const vk::BindBufferMemoryInfo<'_>,
) -> Result {
    slice(infos, count)
        .iter()
        .try_for_each(|info| info.buffer.object().bind(&info.memory.object(), info.memory_offset))
}

unsafe fn buffer_address(_device: Unused, info: &vk::BufferDeviceAddressInfo<'_>) -> u64 {
    info.buffer.object().region(0, 0).address()
}

fn no_capture_address(_device: Unused) -> u64 {
    0
}
