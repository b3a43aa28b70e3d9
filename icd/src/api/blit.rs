//! Blits. Vulkan asks for a graphics queue, but they work without one.

use super::entry::entry_points;
use super::ffi::slice;
use super::handle::{Handle, RawHandle};
use super::image::corner;
use crate::blit::{self, End};
use crate::command::CommandBuffer;
use crate::error::{Error, Result};
use crate::image::Image;
use ash::vk;

entry_points! {
    PFN_vkCmdBlitImage(commands, from, _, into, _, count, regions, filter) => blit,
    PFN_vkCmdBlitImage2(commands, info) => blit2,
}

unsafe fn blit(
    commands: &CommandBuffer,
    from: Handle<'_, Image>,
    into: Handle<'_, Image>,
    count: u32,
    regions: *const vk::ImageBlit,
    filter: vk::Filter,
) -> Result {
    let end = |image, layers, [first, vk::Offset3D { x, y, z }]: [vk::Offset3D; 2]| -> Result<_> {
        let opposite = [x, y, z].map(i32::cast_unsigned);
        Ok(End { corner: corner(image, layers, first)?, opposite })
    };
    commands.record(|recorder| {
        let device = commands.owner.upgrade().ok_or_else(|| Error::usage("the device is gone"))?;
        slice(regions, count).iter().try_for_each(|region| {
            let from = end(&from, region.src_subresource, region.src_offsets)?;
            let into = end(&into, region.dst_subresource, region.dst_offsets)?;
            blit::record(&device, recorder, [from, into], filter)
        })
    })
}

unsafe fn blit2(commands: &CommandBuffer, info: &vk::BlitImageInfo2<'_>) -> Result {
    slice(info.p_regions, info.region_count).iter().try_for_each(|region| {
        let vk::ImageBlit2 { src_subresource, src_offsets, dst_subresource, dst_offsets, .. } =
            *region;
        let region = vk::ImageBlit { src_subresource, src_offsets, dst_subresource, dst_offsets };
        blit(commands, info.src_image.object(), info.dst_image.object(), 1, &region, info.filter)
    })
}
