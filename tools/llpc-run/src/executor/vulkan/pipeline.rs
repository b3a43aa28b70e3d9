//! Turns a kernel into a Vulkan pipeline with its descriptor sets.

use super::resources::Resources;
use super::{Scope, graphics};
use crate::executor::{Kernel, Unsupported};
use crate::script::{Binding, Descriptor, Pipeline, Resource, Stage};
use anyhow::{Context, Result, ensure};
use ash::vk::{self, DescriptorType as Kind};
use std::ffi::CString;

/// The stages of `pipeline`, each of which sees every binding.
fn stage_flags(pipeline: &Pipeline) -> vk::ShaderStageFlags {
    pipeline.stages.iter().fold(Default::default(), |all, stage| all | stage.kind)
}

/// A pipeline with all that its shaders bind.
pub struct BoundPipeline<'s> {
    pub(super) device: &'s ash::Device,
    stages: vk::ShaderStageFlags,
    raw: vk::Pipeline,
    layout: vk::PipelineLayout,
    sets: Vec<vk::DescriptorSet>,
    dynamic_offsets: Vec<u32>,
    push_constants: Vec<u8>,
}

impl<'s> BoundPipeline<'s> {
    /// Creates the pipeline of `kernel`, with descriptors of `resources`.
    pub fn new(
        scope: &'s Scope<'s>,
        kernel: &Kernel<'_>,
        resources: &Resources<'_>,
    ) -> Result<Self> {
        let mut bindings: Vec<_> = kernel.pipeline.bindings.iter().collect();
        // Dynamic offsets go in this order.
        bindings.sort_by_key(|binding| (binding.set, binding.binding));
        let stages = stage_flags(kernel.pipeline);
        let set_layouts = set_layouts(scope, stages, &bindings)?;
        let push_constants = kernel.pushed_bytes(|index| resources.get(index).buffer.address);
        let layout = pipeline_layout(scope, stages, &set_layouts, push_constants.len())?;
        let sets = allocate_sets(scope, &set_layouts, &bindings)?;
        for binding in &bindings {
            for (element, descriptor) in (0..).zip(&binding.descriptors) {
                let slot = vk::WriteDescriptorSet::default()
                    .dst_set(sets[binding.set as usize])
                    .dst_binding(binding.binding)
                    .dst_array_element(element)
                    .descriptor_type(binding.kind);
                write_descriptor(scope, slot, descriptor, resources)?;
            }
        }
        let dynamic_offsets = (bindings.iter().filter(|binding| binding.is_dynamic()))
            .flat_map(|binding| binding.descriptors.iter().map(|view| view.dynamic_offset))
            .collect();
        Ok(Self {
            device: &scope.device.raw,
            stages,
            raw: create_pipeline(scope, kernel, layout, Default::default(), &resources.shapes)?,
            layout,
            sets,
            dynamic_offsets,
            push_constants,
        })
    }

    /// Records one dispatch.
    pub fn dispatch(&self, commands: vk::CommandBuffer, [x, y, z]: [u32; 3]) {
        self.bind(commands);
        // SAFETY: `commands` is recording, and all that the pipeline needs is bound.
        unsafe { self.device.cmd_dispatch(commands, x, y, z) };
    }

    pub(super) fn bind(&self, commands: vk::CommandBuffer) {
        let Self { device, stages, layout, sets, dynamic_offsets, push_constants, .. } = self;
        let point = match *stages {
            vk::ShaderStageFlags::COMPUTE => vk::PipelineBindPoint::COMPUTE,
            _ => vk::PipelineBindPoint::GRAPHICS,
        };
        // SAFETY: `commands` is recording, and the layout was made for these sets and constants.
        unsafe {
            device.cmd_bind_pipeline(commands, point, self.raw);
            if !sets.is_empty() {
                device.cmd_bind_descriptor_sets(commands, point, *layout, 0, sets, dynamic_offsets);
            }
            if !push_constants.is_empty() {
                device.cmd_push_constants(commands, *layout, *stages, 0, push_constants);
            }
        }
    }
}

/// Creates the pipeline of `kernel` and its layout, but nothing to run it with. `resources` give the
/// formats of its targets.
pub fn unbound_pipeline(
    scope: &Scope<'_>,
    kernel: &Kernel<'_>,
    flags: vk::PipelineCreateFlags,
    resources: &[Resource],
) -> Result<vk::Pipeline> {
    let stages = stage_flags(kernel.pipeline);
    let sets = set_layouts(scope, stages, &kernel.pipeline.bindings.iter().collect::<Vec<_>>())?;
    let layout = pipeline_layout(scope, stages, &sets, kernel.pushed_bytes(|_| 0).len())?;
    create_pipeline(scope, kernel, layout, flags, resources)
}

fn set_layouts(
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

fn pipeline_layout(
    scope: &Scope<'_>,
    stages: vk::ShaderStageFlags,
    sets: &[vk::DescriptorSetLayout],
    push_bytes: usize,
) -> Result<vk::PipelineLayout> {
    let limit = scope.device.adapter.properties.limits.max_push_constants_size as usize;
    ensure!(push_bytes <= limit, Unsupported(format!("{push_bytes} bytes of push constants")));
    let range = vk::PushConstantRange::default().stage_flags(stages).size(push_bytes as u32);
    let range = (push_bytes > 0).then_some(range);
    let info = vk::PipelineLayoutCreateInfo::default()
        .set_layouts(sets)
        .push_constant_ranges(range.as_slice());
    // SAFETY: `info` borrows all that it points to, and the layout is new.
    unsafe {
        let layout = scope.device.raw.create_pipeline_layout(&info, None);
        Ok(scope.own(layout, ash::Device::destroy_pipeline_layout)?)
    }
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

/// What the description of a stage points to.
struct StageData {
    kind: vk::ShaderStageFlags,
    module: vk::ShaderModule,
    name: CString,
    entries: Vec<vk::SpecializationMapEntry>,
    values: Vec<u8>,
}

impl StageData {
    fn new(scope: &Scope<'_>, stage: &Stage, spirv: &[u8]) -> Result<Self> {
        let words: Vec<u32> = bytemuck::pod_collect_to_vec(spirv);
        let info = vk::ShaderModuleCreateInfo::default().code(&words);
        // SAFETY: `info` borrows all that it points to, and the module is new.
        let module = unsafe {
            let module = scope.device.raw.create_shader_module(&info, None);
            scope.own(module, ash::Device::destroy_shader_module)?
        };
        let constants = &stage.specialization;
        let entries = ((0..).step_by(size_of::<u64>()).zip(constants)).map(|(offset, value)| {
            vk::SpecializationMapEntry { constant_id: value.id, offset, size: value.size }
        });
        Ok(Self {
            kind: stage.kind,
            module,
            name: CString::new(stage.entry_point.as_str())?,
            entries: entries.collect(),
            values: constants.iter().flat_map(|value| value.bits.to_le_bytes()).collect(),
        })
    }
}

fn create_pipeline(
    scope: &Scope<'_>,
    kernel: &Kernel<'_>,
    layout: vk::PipelineLayout,
    flags: vk::PipelineCreateFlags,
    resources: &[Resource],
) -> Result<vk::Pipeline> {
    let adapter = &scope.device.adapter;
    let data = kernel.stages().map(|(stage, spirv)| StageData::new(scope, stage, spirv));
    let data = data.collect::<Result<Vec<_>>>()?;
    let mut size = kernel.subgroup_size(adapter.subgroup_sizes.clone())?;
    let draws = kernel.pipeline.graphics.is_some();
    if draws && !adapter.sized_stages.contains(stage_flags(kernel.pipeline)) {
        let is_only_size = |size| adapter.subgroup_sizes == (size..=size);
        ensure!(
            size.take().is_none_or(is_only_size),
            Unsupported("a choice of subgroup size in draws".into())
        );
    }
    let required = vk::PipelineShaderStageRequiredSubgroupSizeCreateInfo::default();
    let mut parts: Vec<_> = (data.iter())
        .map(|data| vk::SpecializationInfo::default().map_entries(&data.entries).data(&data.values))
        .map(|constants| (constants, size.map(|size| required.required_subgroup_size(size))))
        .collect();
    let mut stages = Vec::new();
    for (data, (constants, required)) in data.iter().zip(&mut parts) {
        let mut stage = vk::PipelineShaderStageCreateInfo::default()
            .stage(data.kind)
            .module(data.module)
            .name(&data.name)
            .specialization_info(constants);
        if kernel.pipeline.full_subgroups && !draws {
            stage.flags = vk::PipelineShaderStageCreateFlags::REQUIRE_FULL_SUBGROUPS;
        }
        stages.push(required.as_mut().map_or(stage, |required| stage.push_next(required)));
    }
    let created = if let Some(state) = &kernel.pipeline.graphics {
        let info = vk::GraphicsPipelineCreateInfo::default().flags(flags).stages(&stages);
        graphics::create_pipeline(scope, info.layout(layout), state, resources)
    } else {
        let info = vk::ComputePipelineCreateInfo::default().flags(flags).stage(stages[0]);
        // SAFETY: `info` borrows all that it points to.
        let created = unsafe {
            scope.device.raw.create_compute_pipelines(
                Default::default(),
                &[info.layout(layout)],
                None,
            )
        };
        created.map(|pipelines| pipelines[0]).map_err(|(_, error)| error)
    };
    // SAFETY: the pipeline is new.
    let pipeline = unsafe { scope.own(created, ash::Device::destroy_pipeline) };
    pipeline.with_context(|| format!("the driver refused pipeline `{}`", kernel.pipeline.name))
}
