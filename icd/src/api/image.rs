//! Images, views and samplers, and the commands that copy and clear images.

use super::entry::entry_points;
use super::ffi::{Handle, Out, RawHandle, Unused, destroy, slice};
use super::memory::{report_requirements, requirements};
use crate::command::{Command, CommandBuffer};
use crate::error::Result;
use crate::image::{self, Image, Sampler, View};
use crate::memory::{Buffer, Memory};
use ash::vk;
use llpc::abi::{SamplerDescriptor, ViewDescriptor};

entry_points! {
    vkCreateImage(4) => create_image,
    vkDestroyImage(2) => destroy::<Image>,
    vkGetImageMemoryRequirements(3) => image_requirements,
    vkGetImageMemoryRequirements2(3) => image_requirements2,
    vkGetDeviceImageMemoryRequirements(3) => planned_image_requirements,
    vkGetImageSubresourceLayout(4) => subresource_layout,
    vkBindImageMemory(4) => bind_image,
    vkBindImageMemory2(3) => bind_images,
    vkCreateImageView(4) => create_image_view,
    vkDestroyImageView(2) => destroy::<View>,
    vkCreateBufferView(4) => create_buffer_view,
    vkDestroyBufferView(2) => destroy::<View>,
    vkCreateSampler(4) => create_sampler,
    vkDestroySampler(2) => destroy::<Sampler>,
    vkCmdClearColorImage(6) => clear,
    vkCmdCopyImage(7) => copy,
    vkCmdCopyImage2(2) => copy2,
    vkCmdCopyBufferToImage(6) => upload,
    vkCmdCopyBufferToImage2(2) => upload2,
    vkCmdCopyImageToBuffer(6) => download,
    vkCmdCopyImageToBuffer2(2) => download2,
}

fn create_image(
    _device: Unused,
    info: &vk::ImageCreateInfo<'_>,
    _allocator: Unused,
    out: Out<Handle<Image>>,
) -> Result<vk::Result> {
    Ok(out.create(Image::new(info)?))
}

fn image_requirements(_device: Unused, image: &Image, out: Out<vk::MemoryRequirements>) {
    out.set(requirements(image.bytes()));
}

unsafe fn image_requirements2(
    _device: Unused,
    info: &vk::ImageMemoryRequirementsInfo2<'_>,
    out: &mut vk::MemoryRequirements2<'_>,
) {
    report_requirements(info.image.object().bytes(), out);
}

unsafe fn planned_image_requirements(
    _device: Unused,
    info: &vk::DeviceImageMemoryRequirements<'_>,
    out: &mut vk::MemoryRequirements2<'_>,
) -> Result {
    report_requirements(Image::new(&*info.p_create_info)?.bytes(), out);
    Ok(())
}

fn subresource_layout(
    _device: Unused,
    image: &Image,
    which: &vk::ImageSubresource,
    out: Out<vk::SubresourceLayout>,
) {
    out.set(image.subresource(*which));
}

unsafe fn bind_image(
    _device: Unused,
    image: Handle<Image>,
    memory: &Memory,
    offset: u64,
) -> Result {
    image.share().bind(memory.region().part(offset, image.bytes()))
}

unsafe fn bind_images(
    device: Unused,
    count: u32,
    infos: *const vk::BindImageMemoryInfo<'_>,
) -> Result {
    let bind = |info: &vk::BindImageMemoryInfo<'_>| {
        bind_image(device, info.image.object(), &info.memory.object(), info.memory_offset)
    };
    slice(infos, count).iter().try_for_each(bind)
}

unsafe fn create_image_view(
    _device: Unused,
    info: &vk::ImageViewCreateInfo<'_>,
    _allocator: Unused,
    out: Out<Handle<View>>,
) -> Result<vk::Result> {
    Ok(out.create(info.image.object().view(info)?))
}

unsafe fn create_buffer_view(
    _device: Unused,
    info: &vk::BufferViewCreateInfo<'_>,
    _allocator: Unused,
    out: Out<Handle<View>>,
) -> Result<vk::Result> {
    let texels = info.buffer.object().region(info.offset, info.range);
    Ok(out.create(View(ViewDescriptor::texel_buffer(
        texels.address(),
        texels.bytes(),
        info.format,
    )?)))
}

fn create_sampler(
    _device: Unused,
    info: &vk::SamplerCreateInfo<'_>,
    _allocator: Unused,
    out: Out<Handle<Sampler>>,
) -> vk::Result {
    out.create(Sampler(SamplerDescriptor::new(info)))
}

/// Records a command for each region.
fn record<T>(
    commands: &CommandBuffer,
    regions: &[T],
    command: impl Fn(&T) -> Result<Command>,
) -> Result {
    commands.record(|recorder| {
        regions.iter().try_for_each(|region| command(region).map(|command| recorder.push(command)))
    })
}

unsafe fn clear(
    commands: &CommandBuffer,
    image: &Image,
    _layout: Unused,
    color: &[u32; 4],
    count: u32,
    ranges: *const vk::ImageSubresourceRange,
) -> Result {
    record(commands, slice(ranges, count), |range| image.clear(*color, range))
}

unsafe fn copy(
    commands: &CommandBuffer,
    from: &Image,
    _: Unused,
    into: &Image,
    _: Unused,
    count: u32,
    regions: *const vk::ImageCopy,
) -> Result {
    record(commands, slice(regions, count), |region| image::copy_image(from, into, region))
}

unsafe fn upload(
    commands: &CommandBuffer,
    from: &Buffer,
    into: &Image,
    _layout: Unused,
    count: u32,
    regions: *const vk::BufferImageCopy,
) -> Result {
    let from = from.region(0, vk::WHOLE_SIZE);
    record(commands, slice(regions, count), |region| {
        image::copy_buffer_to_image(from, into, region)
    })
}

unsafe fn download(
    commands: &CommandBuffer,
    from: &Image,
    _layout: Unused,
    into: &Buffer,
    count: u32,
    regions: *const vk::BufferImageCopy,
) -> Result {
    let into = into.region(0, vk::WHOLE_SIZE);
    record(commands, slice(regions, count), |region| {
        image::copy_image_to_buffer(from, into, region)
    })
}

unsafe fn copy2(commands: &CommandBuffer, info: &vk::CopyImageInfo2<'_>) -> Result {
    let (from, into) = (info.src_image.object(), info.dst_image.object());
    record(commands, slice(info.p_regions, info.region_count), |region| {
        let vk::ImageCopy2 {
            src_subresource, src_offset, dst_subresource, dst_offset, extent, ..
        } = *region;
        image::copy_image(
            &from,
            &into,
            &vk::ImageCopy { src_subresource, src_offset, dst_subresource, dst_offset, extent },
        )
    })
}

unsafe fn upload2(commands: &CommandBuffer, info: &vk::CopyBufferToImageInfo2<'_>) -> Result {
    let (from, into) =
        (info.src_buffer.object().region(0, vk::WHOLE_SIZE), info.dst_image.object());
    record(commands, slice(info.p_regions, info.region_count), |region| {
        image::copy_buffer_to_image(from, &into, &plain(region))
    })
}

unsafe fn download2(commands: &CommandBuffer, info: &vk::CopyImageToBufferInfo2<'_>) -> Result {
    let (from, into) =
        (info.src_image.object(), info.dst_buffer.object().region(0, vk::WHOLE_SIZE));
    record(commands, slice(info.p_regions, info.region_count), |region| {
        image::copy_image_to_buffer(&from, into, &plain(region))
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
