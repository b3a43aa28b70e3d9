//! The descriptor sets of a pipeline's bindings.

use super::Scope;
use super::resources::Resources;
use crate::executor::Unsupported;
use crate::script::{Binding, Descriptor};
use anyhow::{Result, ensure};
use ash::vk::{self, DescriptorType as Kind};

/// A layout for each set up to the last that `bindings` use.
pub fn set_layouts(
    scope: &Scope<'_>,
    stages: vk::ShaderStageFlags,
    bindings: &[&Binding],
) -> Result<Vec<vk::DescriptorSetLayout>> {
    let count = bindings.iter().map(|binding| binding.set.saturating_add(1)).max().unwrap_or(0);
    let limit = scope.device.adapter.properties.limits.max_bound_descriptor_sets;
    ensure!(count <= limit, Unsupported(format!("{count} descriptor sets")));
    let create = |set| {
        let slots: Vec<_> = (bindings.iter().filter(|binding| binding.set == set))
            .map(|binding| {
                vk::DescriptorSetLayoutBinding::default()
                    .binding(binding.binding)
                    .descriptor_type(binding.kind)
                    .descriptor_count(binding.descriptors.len() as u32)
                    .stage_flags(stages)
            })
            .collect();
        let info = vk::DescriptorSetLayoutCreateInfo::default().bindings(&slots);
        // SAFETY: `info` borrows all that it points to, and the layout is new.
        unsafe {
            let layout = scope.device.raw.create_descriptor_set_layout(&info, None);
            Ok(scope.own(layout, ash::Device::destroy_descriptor_set_layout)?)
        }
    };
    (0..count).map(create).collect()
}

/// A set for each of `layouts`, whose descriptors are those of `bindings`.
pub fn written_sets(
    scope: &Scope<'_>,
    layouts: &[vk::DescriptorSetLayout],
    bindings: &[&Binding],
    resources: &Resources<'_>,
) -> Result<Vec<vk::DescriptorSet>> {
    let sets = allocate_sets(scope, layouts, bindings)?;
    for binding in bindings {
        for (element, descriptor) in (0..).zip(&binding.descriptors) {
            let slot = vk::WriteDescriptorSet::default()
                .dst_set(sets[binding.set as usize])
                .dst_binding(binding.binding)
                .dst_array_element(element)
                .descriptor_type(binding.kind);
            write_descriptor(scope, slot, descriptor, resources)?;
        }
    }
    Ok(sets)
}

fn allocate_sets(
    scope: &Scope<'_>,
    layouts: &[vk::DescriptorSetLayout],
    bindings: &[&Binding],
) -> Result<Vec<vk::DescriptorSet>> {
    if layouts.is_empty() {
        return Ok(Vec::new());
    }
    let sizes: Vec<_> = (bindings.iter())
        .map(|binding| vk::DescriptorPoolSize {
            ty: binding.kind,
            descriptor_count: binding.descriptors.len() as u32,
        })
        .collect();
    let info = vk::DescriptorPoolCreateInfo::default().max_sets(layouts.len() as u32);
    let device = &scope.device.raw;
    // SAFETY: the pool is new, and has room for exactly these sets.
    unsafe {
        let pool = device.create_descriptor_pool(&info.pool_sizes(&sizes), None);
        let pool = scope.own(pool, ash::Device::destroy_descriptor_pool)?;
        let info = vk::DescriptorSetAllocateInfo::default().descriptor_pool(pool);
        Ok(device.allocate_descriptor_sets(&info.set_layouts(layouts))?)
    }
}

fn write_descriptor(
    scope: &Scope<'_>,
    slot: vk::WriteDescriptorSet<'_>,
    descriptor: &Descriptor,
    resources: &Resources<'_>,
) -> Result<()> {
    let device = &scope.device.raw;
    let resource = descriptor.resource.map(|index| resources.get(index));
    let buffer = [vk::DescriptorBufferInfo {
        buffer: resource.map(|bound| bound.buffer.raw).unwrap_or_default(),
        offset: descriptor.range.start as u64 - u64::from(descriptor.dynamic_offset),
        range: descriptor.range.len() as u64,
    }];
    let (texels, image);
    // SAFETY: the parser has checked the range, and that the resource suits the descriptor's type.
    unsafe {
        let write = match slot.descriptor_type {
            Kind::UNIFORM_TEXEL_BUFFER | Kind::STORAGE_TEXEL_BUFFER => {
                let format = resource.map(|bound| bound.data_type.format).unwrap_or_default();
                let needed = match slot.descriptor_type {
                    Kind::UNIFORM_TEXEL_BUFFER => vk::FormatFeatureFlags::UNIFORM_TEXEL_BUFFER,
                    _ => vk::FormatFeatureFlags::STORAGE_TEXEL_BUFFER,
                };
                let offered = scope.device.adapter.format_properties(format).buffer_features;
                ensure!(
                    offered.contains(needed),
                    Unsupported(format!("texel buffers of {format:?}"))
                );
                let info = vk::BufferViewCreateInfo::default()
                    .buffer(buffer[0].buffer)
                    .format(format)
                    .offset(buffer[0].offset)
                    .range(buffer[0].range);
                let view = device.create_buffer_view(&info, None);
                texels = [scope.own(view, ash::Device::destroy_buffer_view)?];
                slot.texel_buffer_view(&texels)
            }
            Kind::SAMPLER
            | Kind::COMBINED_IMAGE_SAMPLER
            | Kind::SAMPLED_IMAGE
            | Kind::STORAGE_IMAGE => {
                let sampler = descriptor.sampler.map(|info| {
                    scope.own(device.create_sampler(&info, None), ash::Device::destroy_sampler)
                });
                let view = |index| {
                    resources.shader_view(index, descriptor.base_level, slot.descriptor_type)
                };
                image = [vk::DescriptorImageInfo {
                    sampler: sampler.transpose()?.unwrap_or_default(),
                    image_view: descriptor.resource.map(view).transpose()?.unwrap_or_default(),
                    image_layout: vk::ImageLayout::GENERAL,
                }];
                slot.image_info(&image)
            }
            _ => slot.buffer_info(&buffer),
        };
        device.update_descriptor_sets(&[write], &[]);
    }
    Ok(())
}
