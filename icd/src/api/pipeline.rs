//! Shader modules, pipelines, pipeline caches, and what can be asked about compiled code.

use super::entry::{entry_points, report};
use super::ffi::{Out, c_text, enumerate, find, slice};
use super::handle::{Handle, RawHandle, destroy, null_handles};
use crate::error::{Error, Result};
use crate::instance::{Enabled, LogicalDevice};
use crate::pipeline::{Pipeline, PipelineCache, Request, ShaderModule, map_in_parallel};
use ash::vk;
use llpc::{ComputePipeline, Options, Specialization};
use std::ffi::{CStr, c_void};
use std::time::{Duration, Instant};

entry_points! {
    PFN_vkCreateShaderModule(_, info, _, out) => create_module,
    PFN_vkDestroyShaderModule(_, object, _) => destroy::<ShaderModule>,
    PFN_vkCreateComputePipelines(device, cache, count, infos, _, out) => create_pipelines,
    PFN_vkDestroyPipeline(_, pipeline, _) => destroy_pipeline,
    PFN_vkCreatePipelineCache(device, info, _, out) => create_cache,
    PFN_vkDestroyPipelineCache(_, object, _) => destroy::<PipelineCache>,
    PFN_vkGetPipelineCacheData(device, cache, bytes, out) => cache_data,
    PFN_vkMergePipelineCaches(_, cache, count, sources) => merge_caches,
    PFN_vkGetPipelineExecutablePropertiesKHR(device, info, count, out) => executables,
    PFN_vkGetPipelineExecutableStatisticsKHR(device, info, count, out) => statistics,
    PFN_vkGetPipelineExecutableInternalRepresentationsKHR(_, info, count, out) => listings,
}

unsafe fn code<'a>(info: &vk::ShaderModuleCreateInfo<'a>) -> &'a [u8] {
    slice(info.p_code.cast(), info.code_size)
}

unsafe fn create_module(
    info: &vk::ShaderModuleCreateInfo<'_>,
    out: Out<'_, vk::ShaderModule>,
) -> vk::Result {
    out.create(ShaderModule(code(info).to_vec()))
}

unsafe fn create_pipelines(
    device: &LogicalDevice,
    cache: Handle<'_, PipelineCache>,
    count: u32,
    infos: *const vk::ComputePipelineCreateInfo<'_>,
    out: *mut vk::Pipeline,
) -> vk::Result {
    let infos = slice(infos, count);
    let handles = null_handles(out, count);
    let requests: Vec<_> = infos.iter().map(|info| read_request(device, info, count > 1)).collect();
    let cache = cache.get();
    let results = map_in_parallel(&requests, device.config.threads, |request| {
        let start = Instant::now();
        let request = request.as_ref().map_err(Error::clone)?;
        Ok((request.create(device, cache)?, start.elapsed()))
    });

    let mut status = vk::Result::SUCCESS;
    for (handle, (info, result)) in handles.iter_mut().zip(infos.iter().zip(results)) {
        match result {
            Ok((pipeline, duration)) => {
                give_feedback(info, &pipeline, duration);
                *handle = RawHandle::owning(pipeline);
            }
            Err(error) => {
                // A real error outranks `PIPELINE_COMPILE_REQUIRED`, which is positive.
                let code = report("vkCreateComputePipelines", &error);
                status = if status.as_raw() < 0 { status } else { code };
                if flags(info).contains(vk::PipelineCreateFlags::EARLY_RETURN_ON_FAILURE) {
                    break;
                }
            }
        }
    }
    status
}

unsafe fn destroy_pipeline(pipeline: Handle<'_, Pipeline>) {
    pipeline.get().inspect(|pipeline| pipeline.code.release_scratch());
    destroy(pipeline);
}

unsafe fn read_request<'a>(
    device: &LogicalDevice,
    info: &vk::ComputePipelineCreateInfo<'a>,
    is_batched: bool,
) -> Result<Request<'a>> {
    let stage = &info.stage;
    let module = stage.module.object().get().map(|module| module.0.as_slice());
    let spirv = module.or_else(|| find(stage.p_next).map(|info| code(info)));
    let spirv = spirv.ok_or_else(|| Error::usage("the stage has no shader module"))?;
    let size = find::<vk::PipelineShaderStageRequiredSubgroupSizeCreateInfo<'_>>(stage.p_next);
    let mut options = Options {
        robust_buffer_access: needs_range_checks(&device.enabled, info),
        subgroup_size: size.map(|size| size.required_subgroup_size),
        ..Options::default()
    };
    let target = device.device.target(&mut options);
    let description = ComputePipeline {
        entry_point: Some(CStr::from_ptr(stage.p_name).to_str().map_err(Error::usage)?),
        specialization: stage
            .p_specialization_info
            .as_ref()
            .map_or(Ok(Specialization::new()), |info| specialization(info, spirv))?,
        options,
        ..ComputePipeline::new(spirv, target)
    };
    Ok(Request { description, flags: flags(info), is_batched })
}

/// The wider flags replace the older ones, and have the same values as far as those go.
unsafe fn flags(info: &vk::ComputePipelineCreateInfo<'_>) -> vk::PipelineCreateFlags {
    let wider = find::<vk::PipelineCreateFlags2CreateInfoKHR<'_>>(info.p_next);
    wider.map_or(info.flags, |wider| vk::PipelineCreateFlags::from_raw(wider.flags.as_raw() as u32))
}

/// What the device has enabled, unless the stage or else the pipeline overrides it.
unsafe fn needs_range_checks(enabled: &Enabled, info: &vk::ComputePipelineCreateInfo<'_>) -> bool {
    use vk::PipelineRobustnessBufferBehaviorEXT as Behavior;
    let own =
        find::<vk::PipelineRobustnessCreateInfoEXT<'_>>(info.stage.p_next).or(find(info.p_next));
    let own = own.copied().unwrap_or_default();
    let is_robust = |behavior| match behavior {
        Behavior::DEVICE_DEFAULT => enabled.robust_buffers,
        _ => behavior != Behavior::DISABLED,
    };
    enabled.null_descriptors || is_robust(own.storage_buffers) || is_robust(own.uniform_buffers)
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
    device: &LogicalDevice,
    info: &vk::PipelineCacheCreateInfo<'_>,
    out: Out<'_, vk::PipelineCache>,
) -> vk::Result {
    out.create(PipelineCache::new(
        &device.properties,
        slice(info.p_initial_data.cast(), info.initial_data_size),
    ))
}

unsafe fn cache_data(
    device: &LogicalDevice,
    cache: &PipelineCache,
    bytes: &mut usize,
    out: *mut c_void,
) -> vk::Result {
    cache.avoid_waiting(&device.lone_saves);
    let (data, is_whole) = cache.data(if out.is_null() { usize::MAX } else { *bytes });
    *bytes = data.len();
    if !out.is_null() {
        out.copy_from_nonoverlapping(data.as_ptr().cast(), data.len());
    }
    if is_whole { vk::Result::SUCCESS } else { vk::Result::INCOMPLETE }
}

unsafe fn merge_caches(
    cache: &PipelineCache,
    count: u32,
    sources: *const vk::PipelineCache,
) -> vk::Result {
    slice(sources, count).iter().for_each(|source| cache.merge(&source.object()));
    vk::Result::SUCCESS
}

unsafe fn executables(
    device: &LogicalDevice,
    info: &vk::PipelineInfoKHR<'_>,
    count: &mut u32,
    out: *mut vk::PipelineExecutablePropertiesKHR<'_>,
) -> Result<vk::Result> {
    let subgroup_size = info.pipeline.object().code.loaded()?.statistics.subgroup_size;
    Ok(enumerate(&[info.pipeline.object()], count, out, |out, pipeline| {
        out.stages = vk::ShaderStageFlags::COMPUTE;
        out.name = c_text(&pipeline.code.reflection.entry_point);
        out.description = c_text(device.properties.code_kind);
        out.subgroup_size = subgroup_size;
    }))
}

unsafe fn statistics(
    device: &LogicalDevice,
    info: &vk::PipelineExecutableInfoKHR<'_>,
    count: &mut u32,
    out: *mut vk::PipelineExecutableStatisticKHR<'_>,
) -> Result<vk::Result> {
    // llama.cpp asks after each pipeline. Waiting for the size would undo the background's work.
    let (pipeline, lacks_size) = (info.pipeline.object(), device.device.has_idle_host());
    let statistics = match &pipeline.code.early_statistics {
        Some(early) if lacks_size => early,
        _ => &pipeline.code.loaded()?.statistics,
    };
    let rows = [
        ("Code size", "Bytes of machine code", statistics.code_bytes),
        ("Workgroup memory", "Bytes for each workgroup", statistics.workgroup_bytes),
        ("Private memory", "Bytes for each invocation", statistics.private_bytes),
    ];
    Ok(enumerate(
        &rows[usize::from(lacks_size)..],
        count,
        out,
        |out, &(name, description, value)| {
            (out.name, out.description) = (c_text(name), c_text(description));
            out.format = vk::PipelineExecutableStatisticFormatKHR::UINT64;
            out.value.u64 = value.into();
        },
    ))
}

unsafe fn listings(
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
