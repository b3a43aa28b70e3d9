//! Turns a kernel into a Vulkan pipeline with its descriptor sets.

use super::descriptors::{set_layouts, written_sets};
use super::resources::Resources;
use super::{Scope, graphics};
use crate::executor::{Kernel, Unsupported};
use crate::script::{Pipeline, Resource, Stage};
use anyhow::{Context, Result, ensure};
use ash::vk;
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
        let sets = written_sets(scope, &set_layouts, &bindings, resources)?;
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
