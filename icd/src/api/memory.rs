//! Device memory and buffers.

use super::entry::{entry_points, succeed};
use super::ffi::{Out, find, find_mut, slice};
use super::handle::{RawHandle, destroy};
use crate::error::{Error, Result};
use crate::instance::LogicalDevice;
use crate::memory::{Buffer, MappedAddress, Memory};
use ash::vk::{self, ExternalMemoryHandleTypeFlags as HandleType};
use std::ffi::c_void;

entry_points! {
    PFN_vkAllocateMemory(device, info, _, out) => allocate,
    PFN_vkFreeMemory(_, object, _) => destroy::<Memory>,
    PFN_vkMapMemory(_, memory, offset, _, _, out) => map,
    PFN_vkMapMemory2KHR(_, info, out) => map2,
    PFN_vkUnmapMemory(_, _) => succeed,
    PFN_vkUnmapMemory2KHR(_, _) => succeed,
    PFN_vkFlushMappedMemoryRanges(_, _, _) => succeed,
    PFN_vkInvalidateMappedMemoryRanges(_, _, _) => succeed,
    PFN_vkGetDeviceMemoryCommitment(_, _, out) => commitment,
    PFN_vkGetDeviceGroupPeerMemoryFeatures(_, _, _, _, out) => peer_features,
    PFN_vkGetMemoryHostPointerPropertiesEXT(device, _, _, out) => host_pointer_properties,
    PFN_vkGetPhysicalDeviceExternalBufferProperties(_, info, out) => external_buffer_properties,
    PFN_vkCreateBuffer(device, info, _, out) => create_buffer,
    PFN_vkDestroyBuffer(_, object, _) => destroy::<Buffer>,
    PFN_vkGetBufferMemoryRequirements(device, buffer, out) => buffer_requirements,
    PFN_vkGetBufferMemoryRequirements2(device, info, out) => buffer_requirements2,
    PFN_vkGetDeviceBufferMemoryRequirements(device, info, out) => planned_buffer_requirements,
    PFN_vkBindBufferMemory(_, buffer, memory, offset) => Buffer::bind,
    PFN_vkBindBufferMemory2(_, count, infos) => bind_buffers,
    PFN_vkGetBufferDeviceAddress(_, info) => buffer_address,
    PFN_vkGetBufferOpaqueCaptureAddress(_, _) => no_capture_address,
    PFN_vkGetDeviceMemoryOpaqueCaptureAddress(_, _) => no_capture_address,
}

unsafe fn allocate(
    device: &LogicalDevice,
    info: &vk::MemoryAllocateInfo<'_>,
    out: Out<'_, vk::DeviceMemory>,
) -> Result<vk::Result> {
    let (bytes, memory_type) = (info.allocation_size, info.memory_type_index as usize);
    if memory_type >= device.properties.memory_types.len() {
        return Err(Error::usage(format!("there is no memory type {memory_type}")));
    }
    let import = find::<vk::ImportMemoryHostPointerInfoEXT<'_>>(info.p_next);
    let allocation = match import.filter(|import| !import.handle_type.is_empty()) {
        Some(import) => device.device.import(MappedAddress(import.p_host_pointer), bytes)?,
        None => device.device.allocate(memory_type, bytes)?,
    };
    Ok(out.create(Memory::new(allocation, bytes)))
}

fn map(memory: &Memory, offset: u64, out: Out<'_, *mut c_void>) -> Result {
    memory.map(offset).map(|address| out.set(address.0))
}

unsafe fn map2(info: &vk::MemoryMapInfoKHR<'_>, out: Out<'_, *mut c_void>) -> Result {
    map(&info.memory.object(), info.offset, out)
}

fn commitment(out: Out<'_, u64>) {
    out.set(0);
}

fn peer_features(out: Out<'_, vk::PeerMemoryFeatureFlags>) {
    use vk::PeerMemoryFeatureFlags as Flags;
    out.set(Flags::COPY_SRC | Flags::COPY_DST | Flags::GENERIC_SRC | Flags::GENERIC_DST);
}

fn host_pointer_properties(
    device: &LogicalDevice,
    out: &mut vk::MemoryHostPointerPropertiesEXT<'_>,
) -> vk::Result {
    out.memory_type_bits = device.properties.import_types;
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
    info: &vk::PhysicalDeviceExternalBufferInfo<'_>,
    out: &mut vk::ExternalBufferProperties<'_>,
) {
    out.external_memory_properties = external_properties(info.handle_type);
}

fn create_buffer(
    device: &LogicalDevice,
    info: &vk::BufferCreateInfo<'_>,
    out: Out<'_, vk::Buffer>,
) -> Result<vk::Result> {
    if info.size > device.properties.max_allocation_bytes() {
        let reason = format!("a buffer of {} bytes is larger than the heap", info.size);
        return Err(Error::new(vk::Result::ERROR_OUT_OF_DEVICE_MEMORY, reason));
    }
    Ok(out.create(Buffer::new(info.size)))
}

/// Reports what a buffer or an image needs, in the form that takes a chain.
pub unsafe fn report_requirements(
    needs: vk::MemoryRequirements,
    out: &mut vk::MemoryRequirements2<'_>,
) {
    out.memory_requirements = needs;
    if let Some(dedicated) = find_mut::<vk::MemoryDedicatedRequirements<'_>>(out.p_next) {
        dedicated.prefers_dedicated_allocation = vk::FALSE;
        dedicated.requires_dedicated_allocation = vk::FALSE;
    }
}

fn buffer_requirements(
    device: &LogicalDevice,
    buffer: &Buffer,
    out: Out<'_, vk::MemoryRequirements>,
) {
    out.set(device.properties.buffer_requirements(buffer.bytes()));
}

unsafe fn buffer_requirements2(
    device: &LogicalDevice,
    info: &vk::BufferMemoryRequirementsInfo2<'_>,
    out: &mut vk::MemoryRequirements2<'_>,
) {
    report_requirements(device.properties.buffer_requirements(info.buffer.object().bytes()), out);
}

unsafe fn planned_buffer_requirements(
    device: &LogicalDevice,
    info: &vk::DeviceBufferMemoryRequirements<'_>,
    out: &mut vk::MemoryRequirements2<'_>,
) {
    report_requirements(device.properties.buffer_requirements((*info.p_create_info).size), out);
}

/// Tries every binding, and gives the first failure. `bind` gives each one's result and its chain,
/// which may ask for that result.
pub unsafe fn bind_each<T>(infos: &[T], bind: impl Fn(&T) -> (Result, *const c_void)) -> Result {
    let mut outcome = Ok(());
    for (result, chain) in infos.iter().map(bind) {
        if let Some(status) = find::<vk::BindMemoryStatusKHR<'_>>(chain) {
            let code = result.as_ref().map_or_else(|error| error.code, |()| vk::Result::SUCCESS);
            status.p_result.write(code);
        }
        outcome = outcome.and(result);
    }
    outcome
}

unsafe fn bind_buffers(count: u32, infos: *const vk::BindBufferMemoryInfo<'_>) -> Result {
    bind_each(slice(infos, count), |info| {
        (info.buffer.object().bind(&info.memory.object(), info.memory_offset), info.p_next)
    })
}

unsafe fn buffer_address(info: &vk::BufferDeviceAddressInfo<'_>) -> u64 {
    info.buffer.object().span(0, 0).address().0
}

fn no_capture_address() -> u64 {
    0
}
