//! What the physical device says of itself: names, limits, queues and memory.

use super::entry::entry_points;
use super::ffi::{Link, Newer, Out, c_text, chain, enumerate, find_mut};
use super::instance::API_VERSION;
use crate::command::{MAX_PUSH_BYTES, MAX_SETS};
use crate::device::{IMAGE_LIMITS, Properties};
use crate::instance::PhysicalDevice;
use crate::pipeline::cache_uuid;
use ash::vk::{self, TRUE};
use llpc::abi;

/// Descriptors are plain memory, so this limit only keeps applications' sums from overflowing.
pub const MAX_DESCRIPTORS: u32 = 1 << 20;
const MAX_DYNAMIC_BUFFERS: u32 = 256;
const MAX_INLINE_BLOCKS: u32 = 256;
pub const MAX_INLINE_BYTES: u32 = 1 << 16;

/// Whether mesh and task shaders have derivatives.
type DerivativeProperties = Newer<1_000_511_000, 1>;
/// The most components of a vector.
type LongVectorProperties = Newer<1_000_635_001, 1>;
/// Whether sparse 3D images have 2D views, and the value of a missing vertex attribute.
type Maintenance9Properties = Newer<1_000_584_001, 2>;
/// The families that can take over an image with no transfer of ownership, as a mask.
type OwnershipTransferProperties = Newer<1_000_584_002, 1>;

entry_points! {
    PFN_vkGetPhysicalDeviceProperties(physical, out) => get,
    PFN_vkGetPhysicalDeviceProperties2(physical, out) => get2,
    PFN_vkGetPhysicalDeviceQueueFamilyProperties(physical, count, out) => queue_families,
    PFN_vkGetPhysicalDeviceQueueFamilyProperties2(physical, count, out) => queue_families2,
    PFN_vkGetPhysicalDeviceMemoryProperties(physical, out) => memory,
    PFN_vkGetPhysicalDeviceMemoryProperties2(physical, out) => memory2,
    PFN_vkGetPhysicalDeviceExternalFenceProperties(_, _, out) => external_fence,
    PFN_vkGetPhysicalDeviceExternalSemaphoreProperties(_, _, out) => external_semaphore,
}

fn get(physical: &PhysicalDevice, out: Out<'_, vk::PhysicalDeviceProperties>) {
    out.set(core(physical.adapter.properties()));
}

unsafe fn get2(physical: &PhysicalDevice, out: &mut vk::PhysicalDeviceProperties2<'_>) {
    out.properties = core(physical.adapter.properties());
    chain(out.p_next)
        .for_each(|link| report(link, physical.adapter.properties(), physical.config.compat));
}

fn core(device: &Properties) -> vk::PhysicalDeviceProperties {
    let number = |text: &str| text.parse().unwrap_or(0);
    let (major, minor) = (env!("CARGO_PKG_VERSION_MAJOR"), env!("CARGO_PKG_VERSION_MINOR"));
    let patch = env!("CARGO_PKG_VERSION_PATCH");
    vk::PhysicalDeviceProperties {
        api_version: API_VERSION,
        driver_version: vk::make_api_version(0, number(major), number(minor), number(patch)),
        vendor_id: device.vendor,
        device_id: device.id,
        device_type: device.kind,
        device_name: c_text(&device.name),
        pipeline_cache_uuid: cache_uuid(),
        limits: limits(device),
        sparse_properties: Default::default(),
    }
}

fn limits(device: &Properties) -> vk::PhysicalDeviceLimits {
    let samples = IMAGE_LIMITS.sample_counts;
    vk::PhysicalDeviceLimits {
        max_image_dimension1_d: IMAGE_LIMITS.extent,
        max_image_dimension2_d: IMAGE_LIMITS.extent,
        max_image_dimension3_d: IMAGE_LIMITS.extent_3d,
        max_image_dimension_cube: IMAGE_LIMITS.extent,
        max_image_array_layers: IMAGE_LIMITS.layers,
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
        max_compute_shared_memory_size: device.max_workgroup_bytes,
        max_compute_work_group_count: device.max_workgroup_count,
        max_compute_work_group_invocations: device.max_invocations,
        max_compute_work_group_size: device.max_workgroup_size,
        sub_texel_precision_bits: 8,
        mipmap_precision_bits: 8,
        max_sampler_lod_bias: 16.0,
        max_sampler_anisotropy: 1.0,
        min_memory_map_alignment: device.memory_alignment as usize,
        min_texel_buffer_offset_alignment: IMAGE_LIMITS.texel_buffer_alignment,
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
        optimal_buffer_copy_offset_alignment: device.memory_alignment,
        optimal_buffer_copy_row_pitch_alignment: 1,
        non_coherent_atom_size: device.memory_alignment,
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

unsafe fn report(link: Link, device: &Properties, compat: bool) {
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
    let conformance = match compat {
        true => vk::ConformanceVersion { major: 1, minor: 3, subminor: 0, patch: 0 },
        false => vk::ConformanceVersion::default(),
    };
    if let Some(derivatives) = link.get_mut::<DerivativeProperties>() {
        derivatives.words = [vk::FALSE];
    }
    if let Some(vectors) = link.get_mut::<LongVectorProperties>() {
        vectors.words = [llpc::limits::MOST_VECTOR_COMPONENTS];
    }
    if let Some(maintenance) = link.get_mut::<Maintenance9Properties>() {
        maintenance.words = [vk::FALSE, 0];
    }
    if let Some(copies) = link.get_mut() {
        super::host_copy::report(copies);
    }
    super::hardware::report(link, device);
    properties! { link:
        PhysicalDeviceVulkan11Properties | PhysicalDeviceIDProperties => {
            device_uuid: device.uuid,
            driver_uuid: cache_uuid(),
        }
        PhysicalDeviceVulkan11Properties | PhysicalDeviceSubgroupProperties => {
            subgroup_size: device.subgroup_size,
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
            max_memory_allocation_size: device.max_allocation_bytes(),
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
            min_subgroup_size: *device.subgroup_sizes.start(),
            max_subgroup_size: *device.subgroup_sizes.end(),
            max_compute_workgroup_subgroups: device.max_invocations / *device.subgroup_sizes.start(),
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
                | uniform_texel_buffer_offset_alignment_bytes: IMAGE_LIMITS.texel_buffer_alignment,
            storage_texel_buffer_offset_single_texel_alignment
                | uniform_texel_buffer_offset_single_texel_alignment: TRUE,
        }
        PhysicalDeviceVulkan13Properties | PhysicalDeviceMaintenance4Properties => {
            max_buffer_size: device.max_allocation_bytes(),
        }
        PhysicalDeviceExternalMemoryHostPropertiesEXT => {
            min_imported_host_pointer_alignment: device.import_alignment,
        }
        PhysicalDeviceMaintenance5PropertiesKHR => {
            depth_stencil_swizzle_one_support: TRUE,
        }
        PhysicalDeviceMaintenance6PropertiesKHR => {
            block_texel_view_compatible_multiple_layers: TRUE,
            max_combined_image_sampler_descriptor_count: 1,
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
            | PhysicalDeviceSamplerFilterMinmaxProperties => {}
        PhysicalDeviceVulkan13Properties | PhysicalDeviceShaderIntegerDotProductProperties => {
            integer_dot_product4x8_bit_packed_unsigned_accelerated
                | integer_dot_product4x8_bit_packed_signed_accelerated
                | integer_dot_product4x8_bit_packed_mixed_signedness_accelerated: TRUE,
        }
        PhysicalDevicePipelineRobustnessPropertiesEXT => {
            default_robustness_storage_buffers
                | default_robustness_uniform_buffers
                | default_robustness_vertex_inputs: vk::PipelineRobustnessBufferBehaviorEXT::DISABLED,
            default_robustness_images: vk::PipelineRobustnessImageBehaviorEXT::DISABLED,
        }
    }
}

fn queue_family(compat: bool) -> vk::QueueFamilyProperties {
    let graphics = if compat { vk::QueueFlags::GRAPHICS } else { vk::QueueFlags::empty() };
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
) {
    _ = enumerate(&[queue_family(physical.config.compat)], count, out, |out, family| {
        *out = *family
    });
}

unsafe fn queue_families2(
    physical: &PhysicalDevice,
    count: &mut u32,
    out: *mut vk::QueueFamilyProperties2<'_>,
) {
    let families = [queue_family(physical.config.compat)];
    _ = enumerate(&families, count, out, |out, family| {
        out.queue_family_properties = *family;
        if let Some(transfer) = find_mut::<OwnershipTransferProperties>(out.p_next) {
            transfer.words = [1];
        }
    });
}

fn memory_properties(physical: &PhysicalDevice) -> vk::PhysicalDeviceMemoryProperties {
    let Properties { memory_types, heaps, .. } = physical.adapter.properties();
    vk::PhysicalDeviceMemoryProperties::default().memory_types(memory_types).memory_heaps(heaps)
}

fn memory(physical: &PhysicalDevice, out: Out<'_, vk::PhysicalDeviceMemoryProperties>) {
    out.set(memory_properties(physical));
}

unsafe fn memory2(physical: &PhysicalDevice, out: &mut vk::PhysicalDeviceMemoryProperties2<'_>) {
    out.memory_properties = memory_properties(physical);
    if let Some(out) = find_mut::<vk::PhysicalDeviceMemoryBudgetPropertiesEXT<'_>>(out.p_next) {
        (out.heap_budget, out.heap_usage) = Default::default();
        for heap in 0..physical.adapter.properties().heaps.len() {
            let budget = physical.adapter.budget(heap);
            (out.heap_budget[heap], out.heap_usage[heap]) = (budget.allowed, budget.used);
        }
    }
}

fn external_fence(out: &mut vk::ExternalFenceProperties<'_>) {
    *out = vk::ExternalFenceProperties { p_next: out.p_next, ..Default::default() };
}

fn external_semaphore(out: &mut vk::ExternalSemaphoreProperties<'_>) {
    *out = vk::ExternalSemaphoreProperties { p_next: out.p_next, ..Default::default() };
}
