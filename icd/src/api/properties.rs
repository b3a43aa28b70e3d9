//! What the physical device says of itself: names, limits, queues and memory.

use super::entry::entry_points;
use super::ffi::{Link, Newer, Out, Unused, c_text, chain, enumerate, find_mut};
use super::instance::API_VERSION;
use crate::command::{MAX_PUSH_BYTES, MAX_SETS};
use crate::config::Config;
use crate::device::{DEVICE_ID, PhysicalDevice, VENDOR_ID};
use crate::heap;
use crate::image::formats;
use crate::memory;
use crate::pipeline::cache_uuid;
use ash::vk::{self, TRUE};
use llpc::{abi, cpu};

/// Descriptors are plain memory, so this limit only keeps applications' sums from overflowing.
pub const MAX_DESCRIPTORS: u32 = 1 << 20;
const MAX_DYNAMIC_BUFFERS: u32 = 256;
const MAX_INLINE_BLOCKS: u32 = 256;
pub const MAX_INLINE_BYTES: u32 = 1 << 16;
const MAX_INVOCATIONS: u32 = 1024;

/// Whether sparse 3D images have 2D views, and the value of a missing vertex attribute.
type Maintenance9Properties = Newer<1_000_584_001, 2>;
/// The families that can take over an image with no transfer of ownership, as a mask.
type OwnershipTransferProperties = Newer<1_000_584_002, 1>;

entry_points! {
    vkGetPhysicalDeviceProperties(2) => get,
    vkGetPhysicalDeviceProperties2(2) => get2,
    vkGetPhysicalDeviceQueueFamilyProperties(3) => queue_families,
    vkGetPhysicalDeviceQueueFamilyProperties2(3) => queue_families2,
    vkGetPhysicalDeviceMemoryProperties(2) => memory,
    vkGetPhysicalDeviceMemoryProperties2(2) => memory2,
    vkGetPhysicalDeviceExternalFenceProperties(3) => external_fence,
    vkGetPhysicalDeviceExternalSemaphoreProperties(3) => external_semaphore,
}

fn get(physical: &PhysicalDevice, out: Out<vk::PhysicalDeviceProperties>) {
    out.set(core(&physical.config));
}

unsafe fn get2(physical: &PhysicalDevice, out: &mut vk::PhysicalDeviceProperties2<'_>) {
    out.properties = core(&physical.config);
    chain(out.p_next).for_each(|link| report(link, &physical.config));
}

fn core(config: &Config) -> vk::PhysicalDeviceProperties {
    let number = |text: &str| text.parse().unwrap_or(0);
    let (major, minor) = (env!("CARGO_PKG_VERSION_MAJOR"), env!("CARGO_PKG_VERSION_MINOR"));
    let patch = env!("CARGO_PKG_VERSION_PATCH");
    vk::PhysicalDeviceProperties {
        api_version: API_VERSION,
        driver_version: vk::make_api_version(0, number(major), number(minor), number(patch)),
        vendor_id: VENDOR_ID,
        device_id: DEVICE_ID,
        device_type: vk::PhysicalDeviceType::CPU,
        device_name: c_text(&format!("llpc-rs ({})", config.isa.name())),
        pipeline_cache_uuid: cache_uuid(),
        limits: limits(),
        sparse_properties: Default::default(),
    }
}

fn limits() -> vk::PhysicalDeviceLimits {
    let samples = formats::SAMPLE_COUNTS;
    vk::PhysicalDeviceLimits {
        max_image_dimension1_d: formats::MAX_EXTENT,
        max_image_dimension2_d: formats::MAX_EXTENT,
        max_image_dimension3_d: formats::MAX_EXTENT_3D,
        max_image_dimension_cube: formats::MAX_EXTENT,
        max_image_array_layers: formats::MAX_LAYERS,
        max_texel_buffer_elements: 1 << 27,
        max_uniform_buffer_range: 1 << 16,
        max_storage_buffer_range: abi::MAX_BUFFER_RANGE,
        max_push_constants_size: MAX_PUSH_BYTES as u32,
        max_memory_allocation_count: u32::MAX,
        max_sampler_allocation_count: MAX_DESCRIPTORS,
        buffer_image_granularity: 1,
        max_bound_descriptor_sets: MAX_SETS as u32,
        max_per_stage_descriptor_samplers: MAX_DESCRIPTORS,
        max_per_stage_descriptor_uniform_buffers: MAX_DESCRIPTORS,
        max_per_stage_descriptor_storage_buffers: MAX_DESCRIPTORS,
        max_per_stage_descriptor_sampled_images: MAX_DESCRIPTORS,
        max_per_stage_descriptor_storage_images: MAX_DESCRIPTORS,
        max_per_stage_resources: 8 * MAX_DESCRIPTORS,
        max_descriptor_set_samplers: MAX_DESCRIPTORS,
        max_descriptor_set_uniform_buffers: MAX_DESCRIPTORS,
        max_descriptor_set_uniform_buffers_dynamic: MAX_DYNAMIC_BUFFERS,
        max_descriptor_set_storage_buffers: MAX_DESCRIPTORS,
        max_descriptor_set_storage_buffers_dynamic: MAX_DYNAMIC_BUFFERS,
        max_descriptor_set_sampled_images: MAX_DESCRIPTORS,
        max_descriptor_set_storage_images: MAX_DESCRIPTORS,
        max_compute_shared_memory_size: 1 << 16,
        max_compute_work_group_count: [i32::MAX as u32, 65535, 65535],
        max_compute_work_group_invocations: MAX_INVOCATIONS,
        max_compute_work_group_size: [MAX_INVOCATIONS; 3],
        sub_texel_precision_bits: 8,
        mipmap_precision_bits: 8,
        max_sampler_lod_bias: 16.0,
        max_sampler_anisotropy: 1.0,
        min_memory_map_alignment: memory::ALIGNMENT as usize,
        min_texel_buffer_offset_alignment: abi::IMAGE_ALIGNMENT,
        min_uniform_buffer_offset_alignment: abi::BUFFER_ALIGNMENT.into(),
        min_storage_buffer_offset_alignment: abi::BUFFER_ALIGNMENT.into(),
        min_texel_offset: -32,
        max_texel_offset: 31,
        min_texel_gather_offset: -32,
        max_texel_gather_offset: 31,
        sampled_image_color_sample_counts: samples,
        sampled_image_integer_sample_counts: samples,
        sampled_image_depth_sample_counts: samples,
        sampled_image_stencil_sample_counts: samples,
        storage_image_sample_counts: samples,
        timestamp_compute_and_graphics: TRUE,
        timestamp_period: 1.0,
        discrete_queue_priorities: 2,
        optimal_buffer_copy_offset_alignment: memory::ALIGNMENT,
        optimal_buffer_copy_row_pitch_alignment: 1,
        non_coherent_atom_size: memory::ALIGNMENT,
        ..super::graphics::least_limits()
    }
}

/// Each row names the structures that share some fields. What no row sets is zero.
macro_rules! properties {
    ($link:ident: $($($structure:ident)|+ => $fields:tt)*) => {
        $($(if let Some(out) = $link.get_mut::<vk::$structure<'_>>() {
            *out = vk::$structure { p_next: out.p_next, ..Default::default() };
        })+)*
        $($(if let Some(_out) = $link.get_mut::<vk::$structure<'_>>() {
            properties!(@set _out $fields);
        })+)*
    };
    (@set $out:ident { $($($field:ident)|+: $value:expr,)* }) => {
        $($($out.$field = $value;)+)*
    };
}

unsafe fn report(link: Link, config: &Config) {
    use vk::SubgroupFeatureFlags as Subgroup;
    let compute = vk::ShaderStageFlags::COMPUTE;
    let operations = Subgroup::BASIC
        | Subgroup::VOTE
        | Subgroup::ARITHMETIC
        | Subgroup::BALLOT
        | Subgroup::SHUFFLE
        | Subgroup::SHUFFLE_RELATIVE
        | Subgroup::CLUSTERED
        | Subgroup::QUAD
        | Subgroup::ROTATE_KHR
        | Subgroup::ROTATE_CLUSTERED_KHR;
    let conformance = match config.compat {
        true => vk::ConformanceVersion { major: 1, minor: 3, subminor: 0, patch: 0 },
        false => vk::ConformanceVersion::default(),
    };
    if let Some(maintenance) = link.get_mut::<Maintenance9Properties>() {
        maintenance.words = [vk::FALSE, 0];
    }
    properties! { link:
        PhysicalDeviceVulkan11Properties | PhysicalDeviceIDProperties => {
            device_uuid: *b"llpc-rs cpu\0\0\0\0\0",
            driver_uuid: cache_uuid(),
        }
        PhysicalDeviceVulkan11Properties | PhysicalDeviceSubgroupProperties => {
            subgroup_size: cpu::DEFAULT_SUBGROUP_SIZE,
        }
        PhysicalDeviceVulkan11Properties => {
            subgroup_supported_stages: compute,
            subgroup_supported_operations: operations,
        }
        PhysicalDeviceSubgroupProperties => {
            supported_stages: compute,
            supported_operations: operations,
        }
        PhysicalDeviceVulkan11Properties | PhysicalDeviceMaintenance3Properties => {
            max_per_set_descriptors: MAX_DESCRIPTORS,
            max_memory_allocation_size: heap::total_bytes(),
        }
        PhysicalDeviceVulkan12Properties | PhysicalDeviceDriverProperties => {
            driver_name: c_text("llpc-rs"),
            driver_info: c_text(env!("CARGO_PKG_VERSION")),
            conformance_version: conformance,
        }
        PhysicalDeviceVulkan12Properties | PhysicalDeviceFloatControlsProperties => {
            denorm_behavior_independence | rounding_mode_independence:
                vk::ShaderFloatControlsIndependence::ALL,
            shader_signed_zero_inf_nan_preserve_float16
                | shader_signed_zero_inf_nan_preserve_float32
                | shader_signed_zero_inf_nan_preserve_float64
                | shader_denorm_preserve_float16
                | shader_denorm_preserve_float32
                | shader_denorm_preserve_float64
                | shader_denorm_flush_to_zero_float16
                | shader_denorm_flush_to_zero_float32
                | shader_denorm_flush_to_zero_float64
                | shader_rounding_mode_rtz_float16
                | shader_rounding_mode_rtz_float32
                | shader_rounding_mode_rtz_float64
                | shader_rounding_mode_rte_float16
                | shader_rounding_mode_rte_float32
                | shader_rounding_mode_rte_float64: TRUE,
        }
        PhysicalDeviceVulkan12Properties | PhysicalDeviceDescriptorIndexingProperties => {
            max_update_after_bind_descriptors_in_all_pools: u32::MAX,
            robust_buffer_access_update_after_bind: TRUE,
            max_per_stage_update_after_bind_resources: 8 * MAX_DESCRIPTORS,
            max_per_stage_descriptor_update_after_bind_samplers
                | max_per_stage_descriptor_update_after_bind_uniform_buffers
                | max_per_stage_descriptor_update_after_bind_storage_buffers
                | max_per_stage_descriptor_update_after_bind_sampled_images
                | max_per_stage_descriptor_update_after_bind_storage_images
                | max_descriptor_set_update_after_bind_samplers
                | max_descriptor_set_update_after_bind_uniform_buffers
                | max_descriptor_set_update_after_bind_storage_buffers
                | max_descriptor_set_update_after_bind_sampled_images
                | max_descriptor_set_update_after_bind_storage_images: MAX_DESCRIPTORS,
            max_descriptor_set_update_after_bind_uniform_buffers_dynamic
                | max_descriptor_set_update_after_bind_storage_buffers_dynamic: MAX_DYNAMIC_BUFFERS,
        }
        PhysicalDeviceVulkan12Properties | PhysicalDeviceTimelineSemaphoreProperties => {
            max_timeline_semaphore_value_difference: u64::MAX,
        }
        PhysicalDeviceVulkan13Properties | PhysicalDeviceSubgroupSizeControlProperties => {
            min_subgroup_size: cpu::MIN_SUBGROUP_SIZE,
            max_subgroup_size: cpu::MAX_SUBGROUP_SIZE,
            max_compute_workgroup_subgroups: MAX_INVOCATIONS / cpu::MIN_SUBGROUP_SIZE,
            required_subgroup_size_stages: compute,
        }
        PhysicalDeviceVulkan13Properties | PhysicalDeviceInlineUniformBlockProperties => {
            max_inline_uniform_block_size: MAX_INLINE_BYTES,
            max_per_stage_descriptor_inline_uniform_blocks
                | max_per_stage_descriptor_update_after_bind_inline_uniform_blocks
                | max_descriptor_set_inline_uniform_blocks
                | max_descriptor_set_update_after_bind_inline_uniform_blocks: MAX_INLINE_BLOCKS,
        }
        PhysicalDeviceVulkan13Properties => {
            max_inline_uniform_total_size: MAX_INLINE_BLOCKS * MAX_INLINE_BYTES,
        }
        PhysicalDeviceVulkan13Properties | PhysicalDeviceTexelBufferAlignmentProperties => {
            storage_texel_buffer_offset_alignment_bytes
                | uniform_texel_buffer_offset_alignment_bytes: abi::IMAGE_ALIGNMENT,
            storage_texel_buffer_offset_single_texel_alignment
                | uniform_texel_buffer_offset_single_texel_alignment: TRUE,
        }
        PhysicalDeviceVulkan13Properties | PhysicalDeviceMaintenance4Properties => {
            max_buffer_size: heap::total_bytes(),
        }
        PhysicalDeviceExternalMemoryHostPropertiesEXT => {
            min_imported_host_pointer_alignment: memory::IMPORT_ALIGNMENT,
        }
        PhysicalDevicePushDescriptorPropertiesKHR => {
            max_push_descriptors: 32,
        }
        PhysicalDeviceRobustness2PropertiesEXT => {
            robust_storage_buffer_access_size_alignment: 1,
            robust_uniform_buffer_access_size_alignment: 1,
        }
        PhysicalDeviceVulkan11Properties | PhysicalDeviceMultiviewProperties => {
            max_multiview_view_count: 6,
            max_multiview_instance_index: (1 << 27) - 1,
        }
        PhysicalDeviceVulkan12Properties | PhysicalDeviceDepthStencilResolveProperties => {
            supported_depth_resolve_modes | supported_stencil_resolve_modes:
                vk::ResolveModeFlags::SAMPLE_ZERO,
        }
        PhysicalDeviceVulkan12Properties => {
            framebuffer_integer_color_sample_counts: vk::SampleCountFlags::TYPE_1,
        }
        PhysicalDevicePointClippingProperties
            | PhysicalDeviceProtectedMemoryProperties
            | PhysicalDeviceSamplerFilterMinmaxProperties
            | PhysicalDeviceShaderIntegerDotProductProperties => {}
        PhysicalDevicePipelineRobustnessPropertiesEXT => {
            default_robustness_storage_buffers
                | default_robustness_uniform_buffers
                | default_robustness_vertex_inputs: vk::PipelineRobustnessBufferBehaviorEXT::DISABLED,
            default_robustness_images: vk::PipelineRobustnessImageBehaviorEXT::DISABLED,
        }
    }
}

fn queue_family(config: &Config) -> vk::QueueFamilyProperties {
    let graphics = if config.compat { vk::QueueFlags::GRAPHICS } else { vk::QueueFlags::empty() };
    vk::QueueFamilyProperties {
        queue_flags: vk::QueueFlags::COMPUTE | vk::QueueFlags::TRANSFER | graphics,
        queue_count: 1,
        timestamp_valid_bits: u64::BITS,
        min_image_transfer_granularity: vk::Extent3D { width: 1, height: 1, depth: 1 },
    }
}

unsafe fn queue_families(
    physical: &PhysicalDevice,
    count: &mut u32,
    out: *mut vk::QueueFamilyProperties,
) -> vk::Result {
    enumerate(&[queue_family(&physical.config)], count, out, |out, family| *out = *family)
}

unsafe fn queue_families2(
    physical: &PhysicalDevice,
    count: &mut u32,
    out: *mut vk::QueueFamilyProperties2<'_>,
) -> vk::Result {
    let families = [queue_family(&physical.config)];
    enumerate(&families, count, out, |out, family| {
        out.queue_family_properties = *family;
        if let Some(transfer) = find_mut::<OwnershipTransferProperties>(out.p_next) {
            transfer.words = [1];
        }
    })
}

fn memory_properties() -> vk::PhysicalDeviceMemoryProperties {
    use vk::MemoryPropertyFlags as Flags;
    let flags =
        Flags::DEVICE_LOCAL | Flags::HOST_VISIBLE | Flags::HOST_COHERENT | Flags::HOST_CACHED;
    let heap =
        vk::MemoryHeap { size: heap::total_bytes(), flags: vk::MemoryHeapFlags::DEVICE_LOCAL };
    vk::PhysicalDeviceMemoryProperties::default()
        .memory_types(&[vk::MemoryType { property_flags: flags, heap_index: 0 }])
        .memory_heaps(&[heap])
}

fn memory(_physical: Unused, out: Out<vk::PhysicalDeviceMemoryProperties>) {
    out.set(memory_properties());
}

unsafe fn memory2(_physical: Unused, out: &mut vk::PhysicalDeviceMemoryProperties2<'_>) {
    out.memory_properties = memory_properties();
    if let Some(budget) = find_mut::<vk::PhysicalDeviceMemoryBudgetPropertiesEXT<'_>>(out.p_next) {
        (budget.heap_budget, budget.heap_usage) = Default::default();
        budget.heap_budget[0] = heap::total_bytes();
        budget.heap_usage[0] = heap::used_bytes();
    }
}

fn external_fence(_physical: Unused, _info: Unused, out: &mut vk::ExternalFenceProperties<'_>) {
    *out = vk::ExternalFenceProperties { p_next: out.p_next, ..Default::default() };
}

fn external_semaphore(
    _physical: Unused,
    _info: Unused,
    out: &mut vk::ExternalSemaphoreProperties<'_>,
) {
    *out = vk::ExternalSemaphoreProperties { p_next: out.p_next, ..Default::default() };
}
