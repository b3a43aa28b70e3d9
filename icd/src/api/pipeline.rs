//! Shader modules, pipelines, pipeline caches, and what can be asked about compiled code.

use super::entry::{entry_points, report};
use super::ffi::{Handle, Out, RawHandle, Unused, c_text, destroy, enumerate, find, slice};
use crate::device::Device;
use crate::error::{Error, Result};
use crate::pipeline::{Pipeline, PipelineCache, Request, ShaderModule, map_in_parallel};
use ash::vk;
use llpc::{ComputePipeline, Options, Specialization, Target, cpu};
use std::ffi::CStr;
use std::time::{Duration, Instant};

entry_points! {
    vkCreateShaderModule(4) => create_module,
    vkDestroyShaderModule(2) => destroy::<ShaderModule>,
    vkCreateComputePipelines(6) => create_pipelines,
    vkDestroyPipeline(2) => destroy_pipeline,
    vkCreatePipelineCache(4) => create_cache,
    vkDestroyPipelineCache(2) => destroy::<PipelineCache>,
    vkGetPipelineCacheData(4) => cache_data,
    vkMergePipelineCaches(4) => merge_caches,
    vkGetPipelineExecutablePropertiesKHR(4) => executables,
    vkGetPipelineExecutableStatisticsKHR(4) => statistics,
    vkGetPipelineExecutableInternalRepresentationsKHR(4) => listings,
}

unsafe fn code<'a>(info: &vk::ShaderModuleCreateInfo<'a>) -> &'a [u8] {
    slice(info.p_code.cast(), info.code_size)
}

unsafe fn create_module(
    _device: Unused,
    info: &vk::ShaderModuleCreateInfo<'_>,
    _allocator: Unused,
    out: Out<Handle<ShaderModule>>,
) -> vk::Result {
    out.create(ShaderModule(code(info).to_vec()))
}

unsafe fn create_pipelines(
    device: &Device,
    cache: Handle<PipelineCache>,
    count: u32,
    infos: *const vk::ComputePipelineCreateInfo<'_>,
    _allocator: Unused,
    out: Out<Handle<Pipeline>>,
) -> vk::Result {
    let infos = slice(infos, count);
    (0..infos.len()).for_each(|index| out.at(index).set(Handle::NULL));
    let requests: Vec<_> = infos.iter().map(|info| read_request(device, info, count > 1)).collect();
    let cache = cache.get();
    let results = map_in_parallel(&requests, device.config.threads, |request| {
        let start = Instant::now();
        let request = request.as_ref().map_err(Error::clone)?;
        Ok((request.create(device, cache)?, start.elapsed()))
    });

    let mut status = vk::Result::SUCCESS;
    for (index, (info, result)) in infos.iter().zip(results).enumerate() {
        match result {
            Ok((pipeline, duration)) => {
                give_feedback(info, &pipeline, duration);
                out.at(index).set(Handle::owning(pipeline));
            }
            Err(error) => {
                // A real error outranks `PIPELINE_COMPILE_REQUIRED`, which is positive.
                let code = report("vkCreateComputePipelines", &error);
                status = if status.as_raw() < 0 { status } else { code };
                if info.flags.contains(vk::PipelineCreateFlags::EARLY_RETURN_ON_FAILURE) {
                    break;
                }
            }
        }
    }
    status
}

unsafe fn destroy_pipeline(device: Unused, pipeline: Handle<Pipeline>) {
    // Recordings and caches may keep the code itself for much longer.
    pipeline.get().inspect(|pipeline| pipeline.release_scratch());
    destroy(device, pipeline);
}

unsafe fn read_request<'a>(
    device: &Device,
    info: &vk::ComputePipelineCreateInfo<'a>,
    is_batched: bool,
) -> Result<Request<'a>> {
    let stage = &info.stage;
    let module = stage.module.object().get().map(|module| module.0.as_slice());
    let spirv = module.or_else(|| find(stage.p_next).map(|info| code(info)));
    let spirv = spirv.ok_or_else(|| Error::usage("the stage has no shader module"))?;
    let size = find::<vk::PipelineShaderStageRequiredSubgroupSizeCreateInfo<'_>>(stage.p_next);
    let description = ComputePipeline {
        entry_point: Some(CStr::from_ptr(stage.p_name).to_str().map_err(Error::usage)?),
        specialization: stage
            .p_specialization_info
            .as_ref()
            .map_or(Ok(Specialization::new()), |info| specialization(info, spirv))?,
        options: Options {
            // Shaders share the program's address space, so no feature turns the checks off.
            robust_buffer_access: true,
            subgroup_size: size.map(|size| size.required_subgroup_size),
            ..Options::default()
        },
        ..ComputePipeline::new(spirv, Target::Cpu(cpu::Settings { isa: device.config.isa }))
    };
    Ok(Request { description, flags: info.flags, is_batched })
}

/// An entry for a constant that the module lacks may have any size.
unsafe fn specialization(
    info: &vk::SpecializationInfo<'_>,
    spirv: &[u8],
) -> Result<Specialization> {
    let data = slice(info.p_data.cast::<u8>(), info.data_size);
    let mut values = Specialization::new();
    for entry in slice(info.p_map_entries, info.map_entry_count) {
        match llpc::specialization_value(data, entry.offset, entry.size) {
            Ok(bits) => _ = values.insert(entry.constant_id, bits),
            Err(error) if has_constant(spirv, entry.constant_id) => return Err(error.into()),
            Err(_) => {}
        }
    }
    Ok(values)
}

/// Whether the module, in either byte order, holds `OpDecorate %any SpecId id`.
fn has_constant(spirv: &[u8], id: u32) -> bool {
    const DECORATE: u32 = 4 << 16 | 71;
    const SPEC_ID: u32 = 1;
    let wanted =
        [u32::to_le_bytes, u32::to_be_bytes].map(|bytes| [DECORATE, SPEC_ID, id].map(bytes));
    spirv.as_chunks().0.windows(4).any(|words| wanted.contains(&[words[0], words[2], words[3]]))
}

unsafe fn give_feedback(
    info: &vk::ComputePipelineCreateInfo<'_>,
    pipeline: &Pipeline,
    duration: Duration,
) {
    use vk::PipelineCreationFeedbackFlags as Flags;
    let Some(out) = find::<vk::PipelineCreationFeedbackCreateInfo<'_>>(info.p_next) else { return };
    let hit =
        if pipeline.was_cached { Flags::APPLICATION_PIPELINE_CACHE_HIT } else { Flags::empty() };
    let feedback = vk::PipelineCreationFeedback {
        flags: Flags::VALID | hit,
        duration: duration.as_nanos() as u64,
    };
    out.p_pipeline_creation_feedback.write(feedback);
    if out.pipeline_stage_creation_feedback_count > 0 {
        out.p_pipeline_stage_creation_feedbacks.write(feedback);
    }
}

unsafe fn create_cache(
    _device: Unused,
    info: &vk::PipelineCacheCreateInfo<'_>,
    _allocator: Unused,
    out: Out<Handle<PipelineCache>>,
) -> vk::Result {
    out.create(PipelineCache::new(slice(info.p_initial_data.cast(), info.initial_data_size)))
}

unsafe fn cache_data(
    _device: Unused,
    cache: &PipelineCache,
    bytes: &mut usize,
    out: *mut u8,
) -> vk::Result {
    let (data, is_whole) = cache.data(if out.is_null() { usize::MAX } else { *bytes });
    *bytes = data.len();
    if !out.is_null() {
        out.copy_from_nonoverlapping(data.as_ptr(), data.len());
    }
    if is_whole { vk::Result::SUCCESS } else { vk::Result::INCOMPLETE }
}

unsafe fn merge_caches(
    _device: Unused,
    cache: &PipelineCache,
    count: u32,
    sources: *const Handle<PipelineCache>,
) -> vk::Result {
    slice(sources, count).iter().for_each(|source| cache.merge(source));
    vk::Result::SUCCESS
}

unsafe fn executables(
    _device: Unused,
    info: &vk::PipelineInfoKHR<'_>,
    count: &mut u32,
    out: *mut vk::PipelineExecutablePropertiesKHR<'_>,
) -> Result<vk::Result> {
    let subgroup_size = info.pipeline.object().code.loaded()?.statistics.subgroup_size;
    Ok(enumerate(&[info.pipeline.object()], count, out, |out, pipeline| {
        out.stages = vk::ShaderStageFlags::COMPUTE;
        out.name = c_text(&pipeline.code.reflection.entry_point);
        out.description = c_text("x86-64 code that runs a range of workgroups");
        out.subgroup_size = subgroup_size;
    }))
}

unsafe fn statistics(
    _device: Unused,
    info: &vk::PipelineExecutableInfoKHR<'_>,
    count: &mut u32,
    out: *mut vk::PipelineExecutableStatisticKHR<'_>,
) -> Result<vk::Result> {
    let statistics = info.pipeline.object().code.loaded()?.statistics.clone();
    let rows = [
        ("Code size", "Bytes of machine code", statistics.code_bytes),
        ("Workgroup memory", "Bytes for each workgroup", statistics.workgroup_bytes),
        ("Private memory", "Bytes for each invocation", statistics.private_bytes),
    ];
    Ok(enumerate(&rows, count, out, |out, &(name, description, value)| {
        (out.name, out.description) = (c_text(name), c_text(description));
        out.format = vk::PipelineExecutableStatisticFormatKHR::UINT64;
        out.value.u64 = value.into();
    }))
}

unsafe fn listings(
    _device: Unused,
    info: &vk::PipelineExecutableInfoKHR<'_>,
    count: &mut u32,
    out: *mut vk::PipelineExecutableInternalRepresentationKHR<'_>,
) -> vk::Result {
    let mut is_cut = false;
    let status = enumerate(&info.pipeline.object().listings, count, out, |out, (name, text)| {
        (out.name, out.description, out.is_text) = (c_text(name), c_text(name), vk::TRUE);
        let (data, with_nul) = (out.p_data.cast::<u8>(), text.len() + 1);
        out.data_size = if data.is_null() { with_nul } else { out.data_size.min(with_nul) };
        is_cut |= out.data_size < with_nul;
        if let Some(length) = out.data_size.checked_sub(1).filter(|_| !data.is_null()) {
            data.copy_from_nonoverlapping(text.as_ptr(), length);
            data.add(length).write(0);
        }
    });
    if is_cut { vk::Result::INCOMPLETE } else { status }
}
