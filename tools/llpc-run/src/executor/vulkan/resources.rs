//! A job's buffers and images on the device. An image is copied from and to a buffer of its own.

use super::{Buffer, Scope};
use crate::executor::{Job, Unsupported};
use crate::script::{DataType, Encoding, ImageShape, Plane, Resource, Texels};
use anyhow::{Context, Result, ensure};
use ash::vk::{self, ImageAspectFlags as Aspect, ImageUsageFlags as Usage};
use std::collections::BTreeMap;

const LAYOUT: vk::ImageLayout = vk::ImageLayout::GENERAL;

/// The resources that a job binds, by their index in the job.
pub struct Resources<'s> {
    scope: &'s Scope<'s>,
    bound: BTreeMap<usize, OnDevice<'s>>,
    /// Every resource of the job, without its bytes.
    pub(super) shapes: Vec<Resource>,
}

/// One resource on the device.
pub struct OnDevice<'s> {
    /// Its bytes.
    pub buffer: Buffer<'s>,
    /// The type of its elements or texels.
    pub data_type: DataType,
    /// The image that is copied from and to the buffer.
    pub image: Option<Image>,
}

/// An image in the general layout.
pub struct Image {
    raw: vk::Image,
    shape: ImageShape,
    data_type: DataType,
    /// What a multisampled target starts with, as Vulkan cannot copy into one.
    fill: Option<vk::ClearValue>,
}

/// How the job uses each resource that is an image to the device.
fn image_usages(job: &Job<'_>) -> BTreeMap<usize, Usage> {
    let mut usages = BTreeMap::<_, Usage>::new();
    for pipeline in job.kernels.iter().map(|kernel| kernel.pipeline) {
        for binding in &pipeline.bindings {
            let Some(usage) = binding.image_usage() else { continue };
            for resource in binding.descriptors.iter().filter_map(|view| view.resource) {
                *usages.entry(resource).or_default() |= usage;
            }
        }
        for (resource, _) in pipeline.graphics.iter().flat_map(|graphics| graphics.targets()) {
            *usages.entry(resource).or_default() |=
                match job.resources[resource].data_type.aspects() {
                    Aspect::COLOR => Usage::COLOR_ATTACHMENT,
                    _ => Usage::DEPTH_STENCIL_ATTACHMENT,
                };
        }
    }
    usages
}

impl<'s> Resources<'s> {
    /// Creates what the job's steps reach.
    pub fn new(scope: &'s Scope<'s>, job: &Job<'_>) -> Result<Self> {
        let usages = image_usages(job);
        let create = |index: usize| {
            let resource = &job.resources[index];
            let image = resource.image.zip(usages.get(&index));
            let image = image.map(|(shape, &usage)| Image::new(scope, resource, shape, usage));
            let data_type = resource.data_type;
            let buffer = scope.texel_buffer(&resource.bytes, data_type.format)?;
            Ok((index, OnDevice { buffer, data_type, image: image.transpose()? }))
        };
        let shapes = job.resources.iter().map(|&Resource { data_type, image, .. }| Resource {
            name: String::new(),
            data_type,
            bytes: Vec::new(),
            image,
        });
        let bound = job.reached().into_iter().map(create).collect::<Result<_>>()?;
        Ok(Self { scope, bound, shapes: shapes.collect() })
    }

    /// The resource with this index, which the job must reach.
    pub fn get(&self, index: usize) -> &OnDevice<'s> {
        &self.bound[&index]
    }

    /// A view of an image for a descriptor. Of depth and stencil, a shader sees the depth.
    pub(super) fn shader_view(
        &self,
        index: usize,
        level: u32,
        kind: vk::DescriptorType,
    ) -> Result<vk::ImageView> {
        self.view(index, |range| {
            if range.aspect_mask.contains(Aspect::DEPTH) {
                range.aspect_mask = Aspect::DEPTH;
            }
            let is_storage = kind == vk::DescriptorType::STORAGE_IMAGE;
            range.base_mip_level = level;
            range.level_count = if is_storage { 1 } else { range.level_count - level };
        })
    }

    /// A view of one level to draw into.
    pub(super) fn target_view(&self, index: usize, level: u32) -> Result<vk::ImageView> {
        self.view(index, |range| (range.base_mip_level, range.level_count) = (level, 1))
    }

    fn view(
        &self,
        index: usize,
        narrow: impl FnOnce(&mut vk::ImageSubresourceRange),
    ) -> Result<vk::ImageView> {
        let image = self.get(index).image.as_ref().context("a buffer is bound as an image")?;
        let mut info = vk::ImageViewCreateInfo::default()
            .image(image.raw)
            .view_type(vk::ImageViewType::from_raw(image.shape.dimensions.as_raw()))
            .format(image.data_type.format)
            .subresource_range(image.whole());
        narrow(&mut info.subresource_range);
        // SAFETY: the parser has checked that the image has the level, and the view is new.
        unsafe {
            let view = self.scope.device.raw.create_image_view(&info, None);
            Ok(self.scope.own(view, ash::Device::destroy_image_view)?)
        }
    }

    pub(super) fn index_buffer(&self, index: usize) -> Result<(vk::Buffer, vk::IndexType)> {
        let OnDevice { buffer, data_type, .. } = self.get(index);
        let has_bytes = self.scope.device.adapter.has_feature("indexTypeUint8");
        ensure!(has_bytes || data_type.size() > 1, Unsupported("indexTypeUint8".into()));
        let index_type = match data_type.size() {
            1 => vk::IndexType::UINT8_EXT,
            2 => vk::IndexType::UINT16,
            _ => vk::IndexType::UINT32,
        };
        Ok((buffer.raw, index_type))
    }

    fn images(&self) -> impl Iterator<Item = (&Image, vk::Buffer)> {
        self.bound.values().filter_map(|bound| Some((bound.image.as_ref()?, bound.buffer.raw)))
    }

    /// Fills the images.
    pub fn upload(&self, commands: vk::CommandBuffer) {
        let device = &self.scope.device.raw;
        let stage = vk::PipelineStageFlags::ALL_COMMANDS;
        for (image, buffer) in self.images() {
            let whole = [image.whole()];
            let transition = [vk::ImageMemoryBarrier::default()
                .dst_access_mask(vk::AccessFlags::MEMORY_READ | vk::AccessFlags::MEMORY_WRITE)
                .new_layout(LAYOUT)
                .image(image.raw)
                .subresource_range(whole[0])];
            // SAFETY: `commands` is recording, the buffer is as large as the image, and the value
            // was made for the image's aspects.
            unsafe {
                let flags = vk::DependencyFlags::empty();
                device.cmd_pipeline_barrier(commands, stage, stage, flags, &[], &[], &transition);
                for region in image.regions() {
                    device.cmd_copy_buffer_to_image(commands, buffer, image.raw, LAYOUT, &[region]);
                }
                match (image.fill, whole[0].aspect_mask) {
                    (None, _) => {}
                    (Some(fill), Aspect::COLOR) => device.cmd_clear_color_image(
                        commands,
                        image.raw,
                        LAYOUT,
                        &fill.color,
                        &whole,
                    ),
                    (Some(fill), _) => {
                        let fill = &fill.depth_stencil;
                        device.cmd_clear_depth_stencil_image(
                            commands, image.raw, LAYOUT, fill, &whole,
                        )
                    }
                }
            }
        }
        self.scope.barrier(commands);
    }

    /// Copies the images back to their buffers.
    pub fn download(&self, commands: vk::CommandBuffer) {
        let device = &self.scope.device.raw;
        for (image, buffer) in self.images() {
            for region in image.regions() {
                // SAFETY: `commands` is recording, and the buffer is as large as the image.
                unsafe {
                    device.cmd_copy_image_to_buffer(commands, image.raw, LAYOUT, buffer, &[region])
                };
            }
        }
    }

    /// Stores the device's results in `resources`.
    pub fn read_back(&self, resources: &mut [Resource]) {
        use vk::Format;
        for (&index, bound) in &self.bound {
            let resource = &mut resources[index];
            resource.bytes = bound.buffer.read();
            // A device may leave anything beside a depth of 24 bits.
            if matches!(
                bound.data_type.format,
                Format::D24_UNORM_S8_UINT | Format::X8_D24_UNORM_PACK32
            ) && let Some(depths) = resource.planes().next()
            {
                resource.bytes[depths.bytes].chunks_exact_mut(4).for_each(|depth| depth[3] = 0);
            }
        }
    }
}

impl Image {
    fn new(
        scope: &Scope<'_>,
        resource: &Resource,
        shape: ImageShape,
        usage: Usage,
    ) -> Result<Self> {
        let data_type = resource.data_type;
        let info = vk::ImageCreateInfo::default()
            .image_type(shape.dimensions)
            .format(data_type.format)
            .extent(shape.extent)
            .mip_levels(shape.levels)
            .array_layers(1)
            .samples(vk::SampleCountFlags::from_raw(shape.samples))
            .usage(usage | Usage::TRANSFER_SRC | Usage::TRANSFER_DST);
        check_support(scope, &info)?;
        let is_aligned =
            |plane: Plane| plane.aspect != Aspect::STENCIL || plane.bytes.start.is_multiple_of(4);
        ensure!(
            resource.planes().all(is_aligned),
            Unsupported("an even number of 16-bit depths".into())
        );
        let is_target = usage.intersects(Usage::COLOR_ATTACHMENT | Usage::DEPTH_STENCIL_ATTACHMENT);
        let fill = (is_target && shape.samples > 1).then(|| first_texel(resource)).flatten();
        let device = &scope.device.raw;
        // SAFETY: the device supports such an image, and the objects are new.
        unsafe {
            let raw = scope.own(device.create_image(&info, None), ash::Device::destroy_image)?;
            let requirements = device.get_image_memory_requirements(raw);
            device.bind_image_memory(raw, scope.memory(requirements, Default::default())?, 0)?;
            Ok(Self { raw, shape, data_type, fill })
        }
    }

    fn whole(&self) -> vk::ImageSubresourceRange {
        let range = vk::ImageSubresourceRange::default().aspect_mask(self.data_type.aspects());
        range.level_count(self.shape.levels).layer_count(1)
    }

    /// Every plane, unless it is multisampled: Vulkan cannot copy those to or from a buffer.
    fn regions(&self) -> impl Iterator<Item = vk::BufferImageCopy> {
        self.shape.planes(self.data_type).filter(|_| self.shape.samples == 1).map(|plane| {
            let layers = vk::ImageSubresourceLayers::default().aspect_mask(plane.aspect);
            vk::BufferImageCopy::default()
                .buffer_offset(plane.bytes.start as u64)
                .image_subresource(layers.mip_level(plane.level).layer_count(1))
                .image_extent(plane.extent)
        })
    }
}

fn first_texel(resource: &Resource) -> Option<vk::ClearValue> {
    let texels = Texels::of(resource.data_type.format)?;
    let colour = texels.colour(&resource.bytes);
    if resource.data_type.aspects() != Aspect::COLOR {
        let stencil = resource.bytes[resource.planes().last()?.bytes.start].into();
        let depth = (colour[0] as f32).clamp(0.0, 1.0);
        return Some(vk::ClearValue {
            depth_stencil: vk::ClearDepthStencilValue { depth, stencil },
        });
    }
    let color = match texels.encoding {
        Encoding::Uint => vk::ClearColorValue { uint32: colour.map(|value| value as u32) },
        Encoding::Sint => vk::ClearColorValue { int32: colour.map(|value| value as i32) },
        _ => vk::ClearColorValue { float32: colour.map(|value| value as f32) },
    };
    Some(vk::ClearValue { color })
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
