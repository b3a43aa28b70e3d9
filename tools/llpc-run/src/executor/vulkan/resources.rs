//! A job's buffers and images on the device. An image is copied from and to a buffer of its own.

use super::{Buffer, Scope};
use crate::executor::{Job, Unsupported};
use crate::script::{ImageShape, Resource};
use anyhow::Result;
use ash::vk;
use std::collections::BTreeMap;

const WHOLE_IMAGE: vk::ImageSubresourceRange = vk::ImageSubresourceRange {
    aspect_mask: vk::ImageAspectFlags::COLOR,
    base_mip_level: 0,
    level_count: 1,
    base_array_layer: 0,
    layer_count: 1,
};

/// The resources that a job binds, by their index in the job.
pub struct Resources<'s> {
    scope: &'s Scope<'s>,
    bound: BTreeMap<usize, OnDevice<'s>>,
}

/// One resource on the device.
pub struct OnDevice<'s> {
    /// Its bytes.
    pub buffer: Buffer<'s>,
    /// The format of its texels.
    pub format: vk::Format,
    /// The image that is copied from and to the buffer.
    pub image: Option<Image>,
}

/// An image in the general layout.
pub struct Image {
    raw: vk::Image,
    pub view: vk::ImageView,
    shape: ImageShape,
}

impl<'s> Resources<'s> {
    /// Creates what the job's kernels bind.
    pub fn new(scope: &'s Scope<'s>, job: &Job<'_>) -> Result<Self> {
        let reached = job.kernels.iter().flat_map(|kernel| kernel.pipeline.resources());
        let mut usages: BTreeMap<_, _> =
            reached.map(|index| (index, vk::ImageUsageFlags::empty())).collect();
        for binding in job.kernels.iter().flat_map(|kernel| &kernel.pipeline.bindings) {
            for resource in binding.descriptors.iter().filter_map(|view| view.resource) {
                *usages.entry(resource).or_default() |= match binding.kind {
                    vk::DescriptorType::STORAGE_IMAGE => vk::ImageUsageFlags::STORAGE,
                    _ => vk::ImageUsageFlags::SAMPLED,
                };
            }
        }
        let create = |(index, usage): (usize, _)| {
            let Resource { bytes, image, data_type, .. } = &job.resources[index];
            let format = data_type.format;
            let image = image.map(|shape| Image::new(scope, shape, format, usage)).transpose()?;
            Ok((index, OnDevice { buffer: scope.buffer(bytes)?, format, image }))
        };
        Ok(Self { scope, bound: usages.into_iter().map(create).collect::<Result<_>>()? })
    }

    /// The resource with this index, which a kernel of the job must bind.
    pub fn get(&self, index: usize) -> &OnDevice<'s> {
        &self.bound[&index]
    }

    fn images(&self) -> impl Iterator<Item = (&Image, vk::Buffer)> {
        self.bound.values().filter_map(|bound| Some((bound.image.as_ref()?, bound.buffer.raw)))
    }

    /// Fills the images.
    pub fn upload(&self, commands: vk::CommandBuffer) {
        let device = &self.scope.device.raw;
        let (stage, layout) = (vk::PipelineStageFlags::ALL_COMMANDS, vk::ImageLayout::GENERAL);
        for (image, buffer) in self.images() {
            let transition = [vk::ImageMemoryBarrier::default()
                .dst_access_mask(vk::AccessFlags::MEMORY_READ | vk::AccessFlags::MEMORY_WRITE)
                .new_layout(layout)
                .image(image.raw)
                .subresource_range(WHOLE_IMAGE)];
            // SAFETY: `commands` is recording, and the buffer is as large as the image.
            unsafe {
                let flags = vk::DependencyFlags::empty();
                device.cmd_pipeline_barrier(commands, stage, stage, flags, &[], &[], &transition);
                if let Some(region) = image.region() {
                    device.cmd_copy_buffer_to_image(commands, buffer, image.raw, layout, &[region]);
                }
            }
        }
        self.scope.barrier(commands);
    }

    /// Copies the images back to their buffers.
    pub fn download(&self, commands: vk::CommandBuffer) {
        let (device, layout) = (&self.scope.device.raw, vk::ImageLayout::GENERAL);
        for (image, buffer) in self.images() {
            let Some(region) = image.region() else { continue };
            // SAFETY: `commands` is recording, and the buffer is as large as the image.
            unsafe {
                device.cmd_copy_image_to_buffer(commands, image.raw, layout, buffer, &[region])
            };
        }
    }

    /// Stores the device's results in `resources`.
    pub fn read_back(&self, resources: &mut [Resource]) {
        for (&index, bound) in &self.bound {
            resources[index].bytes = bound.buffer.read();
        }
    }
}

impl Image {
    fn new(
        scope: &Scope<'_>,
        shape: ImageShape,
        format: vk::Format,
        usage: vk::ImageUsageFlags,
    ) -> Result<Self> {
        let info = vk::ImageCreateInfo::default()
            .image_type(shape.dimensions)
            .format(format)
            .extent(shape.extent)
            .mip_levels(1)
            .array_layers(1)
            .samples(vk::SampleCountFlags::from_raw(shape.samples))
            .usage(usage | vk::ImageUsageFlags::TRANSFER_SRC | vk::ImageUsageFlags::TRANSFER_DST);
        check_support(scope, &info)?;
        let device = &scope.device.raw;
        // SAFETY: the device supports such an image, and the objects are new.
        unsafe {
            let raw = scope.own(device.create_image(&info, None), ash::Device::destroy_image)?;
            let requirements = device.get_image_memory_requirements(raw);
            device.bind_image_memory(raw, scope.memory(requirements, Default::default())?, 0)?;
            let info = vk::ImageViewCreateInfo::default()
                .image(raw)
                .view_type(vk::ImageViewType::from_raw(shape.dimensions.as_raw()))
                .format(format)
                .subresource_range(WHOLE_IMAGE);
            let view = device.create_image_view(&info, None);
            Ok(Self { raw, view: scope.own(view, ash::Device::destroy_image_view)?, shape })
        }
    }

    /// The whole image, unless it is multisampled: Vulkan cannot copy those to or from a buffer.
    fn region(&self) -> Option<vk::BufferImageCopy> {
        let layers = vk::ImageSubresourceLayers::default()
            .aspect_mask(vk::ImageAspectFlags::COLOR)
            .layer_count(1);
        let region = vk::BufferImageCopy::default().image_subresource(layers);
        (self.shape.samples == 1).then_some(region.image_extent(self.shape.extent))
    }
}

fn check_support(scope: &Scope<'_>, info: &vk::ImageCreateInfo<'_>) -> Result<(), Unsupported> {
    let adapter = &scope.device.adapter;
    let vk::ImageCreateInfo { format, image_type, tiling, usage, flags, samples, extent, .. } =
        *info;
    // SAFETY: the physical device belongs to the instance.
    let limits = unsafe {
        adapter.instance().get_physical_device_image_format_properties(
            adapter.physical,
            format,
            image_type,
            tiling,
            usage,
            flags,
        )
    };
    let limits = limits.map_err(|_| Unsupported(format!("images of {format:?}")))?;
    let largest = limits.max_extent;
    if !limits.sample_counts.contains(samples) {
        Err(Unsupported(format!("images of {} samples", samples.as_raw())))
    } else if extent.width > largest.width
        || extent.height > largest.height
        || extent.depth > largest.depth
    {
        Err(Unsupported("larger images".into()))
    } else {
        Ok(())
    }
}
