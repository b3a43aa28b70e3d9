//! `VK_EXT_host_image_copy`.
//!
//! Images are tightly packed in any layout, so a copy with the `MEMCPY` flag is like any other.

use super::entry::{entry_points, succeed};
use super::ffi::{enumerate, slice};
use super::handle::RawHandle;
use super::image::{corner, image_copy, plain_copy, sides};
use crate::command::{BufferTexels, ImageTransfer};
use crate::device::Allocation;
use crate::error::Result;
use crate::instance::LogicalDevice;
use crate::memory::{DeviceAddress, MappedAddress, Memory};
use ash::vk::{self, ImageLayout as Layout};
use std::ffi::c_void;

/// Every layout that an image without attachments can have.
const LAYOUTS: [Layout; 6] = [
    Layout::GENERAL,
    Layout::SHADER_READ_ONLY_OPTIMAL,
    Layout::TRANSFER_SRC_OPTIMAL,
    Layout::TRANSFER_DST_OPTIMAL,
    Layout::PREINITIALIZED,
    Layout::READ_ONLY_OPTIMAL,
];

entry_points! {
    PFN_vkCopyMemoryToImageEXT(device, info) => upload,
    PFN_vkCopyImageToMemoryEXT(device, info) => download,
    PFN_vkCopyImageToImageEXT(device, info) => copy,
    PFN_vkTransitionImageLayoutEXT(_, _, _) => succeed,
}

pub unsafe fn report(out: &mut vk::PhysicalDeviceHostImageCopyPropertiesEXT<'_>) {
    let lists = [
        (&mut out.copy_src_layout_count, out.p_copy_src_layouts),
        (&mut out.copy_dst_layout_count, out.p_copy_dst_layouts),
    ];
    for (count, list) in lists {
        _ = enumerate(&LAYOUTS, count, list, |out, layout| *out = *layout);
    }
    out.optimal_tiling_layout_uuid = crate::pipeline::cache_uuid();
    out.identical_memory_type_requirements = vk::TRUE;
}

/// The application's memory, which only the host follows.
struct Texels(DeviceAddress);

impl Allocation for Texels {
    fn address(&self) -> DeviceAddress {
        self.0
    }

    fn mapped(&self) -> Option<MappedAddress> {
        None
    }
}

/// Runs the transfer that `describe` makes of the application's texels at `start`.
fn transfer_with(
    device: &LogicalDevice,
    start: *const c_void,
    (pitches, extent): ([u32; 2], vk::Extent3D),
    describe: impl FnOnce(BufferTexels, [u32; 3]) -> ImageTransfer,
) -> Result {
    // Only the region says where that memory ends.
    let bytes = isize::MAX as u64;
    let memory =
        Memory::new(Box::new(Texels(DeviceAddress(start.expose_provenance() as u64))), bytes);
    let texels = BufferTexels::new(memory.span(0, bytes), pitches, sides(extent));
    device.device.transfer_on_host(&describe(texels, sides(extent)))
}

unsafe fn upload(device: &LogicalDevice, info: &vk::CopyMemoryToImageInfoEXT<'_>) -> Result {
    slice(info.p_regions, info.region_count).iter().try_for_each(|region| {
        let into = corner(&info.dst_image.object(), region.image_subresource, region.image_offset)?;
        let shape = ([region.memory_row_length, region.memory_image_height], region.image_extent);
        transfer_with(device, region.p_host_pointer, shape, |from, extent| ImageTransfer::Upload {
            from,
            into,
            extent,
        })
    })
}

unsafe fn download(device: &LogicalDevice, info: &vk::CopyImageToMemoryInfoEXT<'_>) -> Result {
    slice(info.p_regions, info.region_count).iter().try_for_each(|region| {
        let from = corner(&info.src_image.object(), region.image_subresource, region.image_offset)?;
        let shape = ([region.memory_row_length, region.memory_image_height], region.image_extent);
        transfer_with(device, region.p_host_pointer, shape, |into, extent| {
            ImageTransfer::Download { from, into, extent }
        })
    })
}

unsafe fn copy(device: &LogicalDevice, info: &vk::CopyImageToImageInfoEXT<'_>) -> Result {
    let (from, into) = (info.src_image.object(), info.dst_image.object());
    slice(info.p_regions, info.region_count).iter().try_for_each(|region| {
        device.device.transfer_on_host(&image_copy(&from, &into, &plain_copy(region))?)
    })
}
