//! Images, views and samplers, and the commands that copy and clear images.

use super::entry::entry_points;
use super::ffi::{Out, slice};
use super::handle::{Handle, RawHandle, destroy};
use super::memory::report_requirements;
use crate::command::{BufferTexels, Command, CommandBuffer, ImageCorner, ImageTransfer};
use crate::error::{Error, Result};
use crate::image::{Image, Sampler, View};
use crate::instance::LogicalDevice;
use crate::memory::Buffer;
use ash::vk;
use llpc::abi::TexelFormat;

entry_points! {
    PFN_vkCreateImage(device, info, _, out) => create_image,
    PFN_vkDestroyImage(_, object, _) => destroy::<Image>,
    PFN_vkGetImageMemoryRequirements(_, image, out) => image_requirements,
    PFN_vkGetImageMemoryRequirements2(_, info, out) => image_requirements2,
    PFN_vkGetDeviceImageMemoryRequirements(device, info, out) => planned_image_requirements,
    PFN_vkGetImageSubresourceLayout(_, image, which, out) => subresource_layout,
    PFN_vkBindImageMemory(_, image, memory, offset) => Image::bind,
    PFN_vkBindImageMemory2(_, count, infos) => bind_images,
    PFN_vkCreateImageView(_, info, _, out) => create_image_view,
    PFN_vkDestroyImageView(_, object, _) => destroy::<View>,
    PFN_vkCreateBufferView(device, info, _, out) => create_buffer_view,
    PFN_vkDestroyBufferView(_, object, _) => destroy::<View>,
    PFN_vkCreateSampler(device, info, _, out) => create_sampler,
    PFN_vkDestroySampler(_, object, _) => destroy::<Sampler>,
    PFN_vkCmdClearColorImage(commands, image, _, color, count, ranges) => clear,
    PFN_vkCmdCopyImage(commands, from, _, into, _, count, regions) => copy,
    PFN_vkCmdCopyImage2(commands, info) => copy2,
    PFN_vkCmdCopyBufferToImage(commands, buffer, image, _, count, regions) => upload,
    PFN_vkCmdCopyBufferToImage2(commands, info) => upload2,
    PFN_vkCmdCopyImageToBuffer(commands, image, _, buffer, count, regions) => download,
    PFN_vkCmdCopyImageToBuffer2(commands, info) => download2,
}

fn create_image(
    device: &LogicalDevice,
    info: &vk::ImageCreateInfo<'_>,
    out: Out<'_, vk::Image>,
) -> Result<vk::Result> {
    Ok(out.create(Image::new(&*device.device, info)?))
}

fn image_requirements(image: &Image, out: Out<'_, vk::MemoryRequirements>) {
    out.set(image.on_device.requirements());
}

unsafe fn image_requirements2(
    info: &vk::ImageMemoryRequirementsInfo2<'_>,
    out: &mut vk::MemoryRequirements2<'_>,
) {
    report_requirements(info.image.object().on_device.requirements(), out);
}

unsafe fn planned_image_requirements(
    device: &LogicalDevice,
    info: &vk::DeviceImageMemoryRequirements<'_>,
    out: &mut vk::MemoryRequirements2<'_>,
) -> Result {
    report_requirements(device.device.create_image(&*info.p_create_info)?.requirements(), out);
    Ok(())
}

fn subresource_layout(
    image: &Image,
    which: &vk::ImageSubresource,
    out: Out<'_, vk::SubresourceLayout>,
) {
    out.set(image.on_device.subresource_layout(which.mip_level, which.array_layer));
}

unsafe fn bind_images(count: u32, infos: *const vk::BindImageMemoryInfo<'_>) -> Result {
    slice(infos, count)
        .iter()
        .try_for_each(|info| info.image.object().bind(&info.memory.object(), info.memory_offset))
}

unsafe fn create_image_view(
    info: &vk::ImageViewCreateInfo<'_>,
    out: Out<'_, vk::ImageView>,
) -> Result<vk::Result> {
    let image = info.image.object();
    image.check_bound()?;
    Ok(out.create(View(image.on_device.create_view(info)?)))
}

unsafe fn create_buffer_view(
    device: &LogicalDevice,
    info: &vk::BufferViewCreateInfo<'_>,
    out: Out<'_, vk::BufferView>,
) -> Result<vk::Result> {
    let texels = info.buffer.object().span(info.offset, info.range);
    Ok(out.create(View(device.device.create_buffer_view(texels, info.format)?)))
}

fn create_sampler(
    device: &LogicalDevice,
    info: &vk::SamplerCreateInfo<'_>,
    out: Out<'_, vk::Sampler>,
) -> Result<vk::Result> {
    Ok(out.create(Sampler(device.device.create_sampler(info)?)))
}

/// Records a transfer for each region.
fn record<T>(
    commands: &CommandBuffer,
    regions: &[T],
    transfer: impl Fn(&T) -> Result<ImageTransfer>,
) -> Result {
    commands.record(|recorder| {
        for region in regions {
            recorder.push(Command::Image(Box::new(transfer(region)?)));
        }
        Ok(())
    })
}

fn corner(
    image: &Handle<'_, Image>,
    which: vk::ImageSubresourceLayers,
    vk::Offset3D { x, y, z }: vk::Offset3D,
) -> Result<ImageCorner> {
    image.check_bound()?;
    let layers = image.layers(which.base_array_layer, which.layer_count);
    let offset = [x, y, z].map(i32::cast_unsigned);
    Ok(ImageCorner { image: image.shared(), level: which.mip_level, layers, offset })
}

fn sides(vk::Extent3D { width, height, depth }: vk::Extent3D) -> [u32; 3] {
    [width, height, depth]
}

/// The two ends of a copy between a buffer and an image, and its extent.
fn ends(
    buffer: &Buffer,
    image: &Handle<'_, Image>,
    copy: &vk::BufferImageCopy,
) -> Result<(BufferTexels, ImageCorner, [u32; 3])> {
    let texels = BufferTexels {
        memory: buffer.span(copy.buffer_offset, vk::WHOLE_SIZE),
        row_length: copy.buffer_row_length.max(copy.image_extent.width),
        slice_height: copy.buffer_image_height.max(copy.image_extent.height),
    };
    Ok((
        texels,
        corner(image, copy.image_subresource, copy.image_offset)?,
        sides(copy.image_extent),
    ))
}

unsafe fn clear(
    commands: &CommandBuffer,
    image: Handle<'_, Image>,
    color: &vk::ClearColorValue,
    count: u32,
    ranges: *const vk::ImageSubresourceRange,
) -> Result {
    record(commands, slice(ranges, count), |range| {
        image.check_bound()?;
        TexelFormat::of(image.format)
            .ok_or_else(|| Error::usage("a compressed image is cleared"))?;
        Ok(ImageTransfer::Clear {
            image: image.shared(),
            subresources: image.subresources(range),
            color: color.uint32,
        })
    })
}

unsafe fn copy(
    commands: &CommandBuffer,
    from: Handle<'_, Image>,
    into: Handle<'_, Image>,
    count: u32,
    regions: *const vk::ImageCopy,
) -> Result {
    record(commands, slice(regions, count), |region| {
        Ok(ImageTransfer::Copy {
            from: corner(&from, region.src_subresource, region.src_offset)?,
            into: corner(&into, region.dst_subresource, region.dst_offset)?,
            extent: sides(region.extent),
        })
    })
}

unsafe fn upload(
    commands: &CommandBuffer,
    buffer: &Buffer,
    image: Handle<'_, Image>,
    count: u32,
    regions: *const vk::BufferImageCopy,
) -> Result {
    record(commands, slice(regions, count), |region| {
        let (from, into, extent) = ends(buffer, &image, region)?;
        Ok(ImageTransfer::Upload { from, into, extent })
    })
}

unsafe fn download(
    commands: &CommandBuffer,
    image: Handle<'_, Image>,
    buffer: &Buffer,
    count: u32,
    regions: *const vk::BufferImageCopy,
) -> Result {
    record(commands, slice(regions, count), |region| {
        let (into, from, extent) = ends(buffer, &image, region)?;
        Ok(ImageTransfer::Download { from, into, extent })
    })
}

unsafe fn copy2(commands: &CommandBuffer, info: &vk::CopyImageInfo2<'_>) -> Result {
    slice(info.p_regions, info.region_count).iter().try_for_each(|region| {
        let vk::ImageCopy2 {
            src_subresource, src_offset, dst_subresource, dst_offset, extent, ..
        } = *region;
        let region =
            vk::ImageCopy { src_subresource, src_offset, dst_subresource, dst_offset, extent };
        copy(commands, info.src_image.object(), info.dst_image.object(), 1, &region)
    })
}

unsafe fn upload2(commands: &CommandBuffer, info: &vk::CopyBufferToImageInfo2<'_>) -> Result {
    slice(info.p_regions, info.region_count).iter().try_for_each(|region| {
        upload(commands, &info.src_buffer.object(), info.dst_image.object(), 1, &plain(region))
    })
}

unsafe fn download2(commands: &CommandBuffer, info: &vk::CopyImageToBufferInfo2<'_>) -> Result {
    slice(info.p_regions, info.region_count).iter().try_for_each(|region| {
        download(commands, info.src_image.object(), &info.dst_buffer.object(), 1, &plain(region))
    })
}

fn plain(region: &vk::BufferImageCopy2<'_>) -> vk::BufferImageCopy {
    vk::BufferImageCopy {
        buffer_offset: region.buffer_offset,
        buffer_row_length: region.buffer_row_length,
        buffer_image_height: region.buffer_image_height,
        image_subresource: region.image_subresource,
        image_offset: region.image_offset,
        image_extent: region.image_extent,
    }
}
