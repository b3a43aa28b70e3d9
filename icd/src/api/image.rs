//! Images, views and samplers, and the commands that copy and clear images.

use super::entry::entry_points;
use super::ffi::{Out, find_mut, slice};
use super::handle::{Handle, RawHandle, destroy};
use super::memory::{bind_each, report_requirements};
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
    PFN_vkGetImageSubresourceLayout2KHR(_, image, which, out) => subresource_layout2,
    PFN_vkGetDeviceImageSubresourceLayoutKHR(device, info, out) => planned_subresource_layout,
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

unsafe fn subresource_layout2(
    image: &Image,
    which: &vk::ImageSubresource2KHR<'_>,
    out: &mut vk::SubresourceLayout2KHR<'_>,
) {
    let vk::ImageSubresource { mip_level, array_layer, .. } = which.image_subresource;
    out.subresource_layout = image.on_device.subresource_layout(mip_level, array_layer);
    if let Some(on_host) = find_mut::<vk::SubresourceHostMemcpySizeEXT<'_>>(out.p_next) {
        on_host.size = out.subresource_layout.size;
    }
}

unsafe fn planned_subresource_layout(
    device: &LogicalDevice,
    info: &vk::DeviceImageSubresourceInfoKHR<'_>,
    out: &mut vk::SubresourceLayout2KHR<'_>,
) -> Result {
    let image = Image::new(&*device.device, &*info.p_create_info)?;
    subresource_layout2(&image, &*info.p_subresource, out);
    Ok(())
}

unsafe fn bind_images(count: u32, infos: *const vk::BindImageMemoryInfo<'_>) -> Result {
    bind_each(slice(infos, count), |info| {
        (info.image.object().bind(&info.memory.object(), info.memory_offset), info.p_next)
    })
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

pub fn corner(
    image: &Handle<'_, Image>,
    which: vk::ImageSubresourceLayers,
    vk::Offset3D { x, y, z }: vk::Offset3D,
) -> Result<ImageCorner> {
    image.check_bound()?;
    let layers = image.layers(which.base_array_layer, which.layer_count);
    let offset = [x, y, z].map(i32::cast_unsigned);
    Ok(ImageCorner { image: image.shared(), level: which.mip_level, layers, offset })
}

pub fn sides(vk::Extent3D { width, height, depth }: vk::Extent3D) -> [u32; 3] {
    [width, height, depth]
}

/// The two ends of a copy between a buffer and an image, and its extent.
fn ends(
    buffer: &Buffer,
    image: &Handle<'_, Image>,
    copy: &vk::BufferImageCopy,
) -> Result<(BufferTexels, ImageCorner, [u32; 3])> {
    let (memory, extent) =
        (buffer.span(copy.buffer_offset, vk::WHOLE_SIZE), sides(copy.image_extent));
    let texels =
        BufferTexels::new(memory, [copy.buffer_row_length, copy.buffer_image_height], extent);
    Ok((texels, corner(image, copy.image_subresource, copy.image_offset)?, extent))
}

pub fn image_copy(
    from: &Handle<'_, Image>,
    into: &Handle<'_, Image>,
    region: &vk::ImageCopy,
) -> Result<ImageTransfer> {
    Ok(ImageTransfer::Copy {
        from: corner(from, region.src_subresource, region.src_offset)?,
        into: corner(into, region.dst_subresource, region.dst_offset)?,
        extent: sides(region.extent),
    })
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
    record(commands, slice(regions, count), |region| image_copy(&from, &into, region))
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
        copy(commands, info.src_image.object(), info.dst_image.object(), 1, &plain_copy(region))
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

pub fn plain_copy(region: &vk::ImageCopy2<'_>) -> vk::ImageCopy {
    let vk::ImageCopy2 { src_subresource, src_offset, dst_subresource, dst_offset, extent, .. } =
        *region;
    vk::ImageCopy { src_subresource, src_offset, dst_subresource, dst_offset, extent }
}
