//! The features on offer: one table serves both to report them and to check a device's request.

use super::entry::entry_points;
use super::ffi::{Link, Newer, Out, chain, find, slice};
use super::hardware;
use crate::error::{Error, Result};
use crate::instance::PhysicalDevice;
use ash::vk::{self, Bool32};

entry_points! {
    PFN_vkGetPhysicalDeviceFeatures(physical, out) => get,
    PFN_vkGetPhysicalDeviceFeatures2(physical, out) => get2,
}

/// `compat` adds graphics features that Dawn and GPU-assisted validation insist on.
fn core(compat: bool) -> vk::PhysicalDeviceFeatures {
    vk::PhysicalDeviceFeatures::default()
        .depth_bias_clamp(compat)
        .fragment_stores_and_atomics(compat)
        .full_draw_index_uint32(compat)
        .independent_blend(compat)
        .sample_rate_shading(compat)
        .vertex_pipeline_stores_and_atomics(compat)
        .robust_buffer_access(true)
        .image_cube_array(true)
        .texture_compression_bc(true)
        .pipeline_statistics_query(true)
        .shader_image_gather_extended(true)
        .shader_storage_image_extended_formats(true)
        .shader_storage_image_multisample(true)
        .shader_storage_image_read_without_format(true)
        .shader_storage_image_write_without_format(true)
        .shader_uniform_buffer_array_dynamic_indexing(true)
        .shader_sampled_image_array_dynamic_indexing(true)
        .shader_storage_buffer_array_dynamic_indexing(true)
        .shader_storage_image_array_dynamic_indexing(true)
        .shader_float64(true)
        .shader_int64(true)
        .shader_int16(true)
        .inherited_queries(true)
}

/// Each row names the structures that share some fields: `+` for one on offer, `-` for one not.
macro_rules! features {
    ($($($structure:ident)|+ => $fields:tt)*) => {
        unsafe fn report(link: Link) {
            $($(if let Some(features) = link.get_mut::<vk::$structure<'_>>() {
                features!(@report features $fields);
            })+)*
        }

        /// The name of a feature that `link` asks for in vain.
        #[allow(unused_variables, reason = "some rows refuse nothing")]
        unsafe fn refused(link: Link) -> Option<&'static str> {
            $($(if let Some(features) = link.get::<vk::$structure<'_>>() {
                features!(@refuse features $fields);
            })+)*
            None
        }
    };
    (@report $features:ident { $(+$offered:ident)* $(-$lacking:ident)* }) => {
        $($features.$offered = vk::TRUE;)*
        $($features.$lacking = vk::FALSE;)*
    };
    (@refuse $features:ident { $(+$offered:ident)* $(-$lacking:ident)* }) => {
        $(if $features.$lacking != vk::FALSE {
            return Some(stringify!($lacking));
        })*
    };
}

// Graphics features that Vulkan 1.3 makes mandatory are on offer: no queue can reach them.
features! {
    PhysicalDeviceVulkan11Features | PhysicalDevice16BitStorageFeatures => {
        +storage_buffer16_bit_access +uniform_and_storage_buffer16_bit_access
        +storage_push_constant16 -storage_input_output16
    }
    PhysicalDeviceVulkan11Features | PhysicalDeviceVariablePointersFeatures => {
        +variable_pointers_storage_buffer +variable_pointers
    }
    PhysicalDeviceVulkan11Features | PhysicalDeviceMultiviewFeatures => {
        +multiview -multiview_geometry_shader -multiview_tessellation_shader
    }
    PhysicalDeviceVulkan11Features | PhysicalDeviceProtectedMemoryFeatures => {
        -protected_memory
    }
    PhysicalDeviceVulkan11Features | PhysicalDeviceSamplerYcbcrConversionFeatures => {
        -sampler_ycbcr_conversion
    }
    PhysicalDeviceVulkan11Features | PhysicalDeviceShaderDrawParametersFeatures => {
        -shader_draw_parameters
    }
    PhysicalDeviceVulkan12Features => {
        +sampler_mirror_clamp_to_edge +descriptor_indexing +subgroup_broadcast_dynamic_id
        -draw_indirect_count -sampler_filter_minmax -shader_output_viewport_index
        -shader_output_layer
    }
    PhysicalDeviceVulkan12Features | PhysicalDevice8BitStorageFeatures => {
        +storage_buffer8_bit_access +uniform_and_storage_buffer8_bit_access +storage_push_constant8
    }
    PhysicalDeviceVulkan12Features | PhysicalDeviceShaderAtomicInt64Features => {
        +shader_buffer_int64_atomics +shader_shared_int64_atomics
    }
    PhysicalDeviceVulkan12Features | PhysicalDeviceShaderFloat16Int8Features => {
        +shader_float16 +shader_int8
    }
    PhysicalDeviceVulkan12Features | PhysicalDeviceDescriptorIndexingFeatures => {
        +shader_uniform_texel_buffer_array_dynamic_indexing
        +shader_storage_texel_buffer_array_dynamic_indexing
        +shader_uniform_buffer_array_non_uniform_indexing
        +shader_sampled_image_array_non_uniform_indexing
        +shader_storage_buffer_array_non_uniform_indexing
        +shader_storage_image_array_non_uniform_indexing
        +shader_uniform_texel_buffer_array_non_uniform_indexing
        +shader_storage_texel_buffer_array_non_uniform_indexing
        +descriptor_binding_uniform_buffer_update_after_bind
        +descriptor_binding_sampled_image_update_after_bind
        +descriptor_binding_storage_buffer_update_after_bind
        +descriptor_binding_storage_image_update_after_bind
        +descriptor_binding_uniform_texel_buffer_update_after_bind
        +descriptor_binding_storage_texel_buffer_update_after_bind
        +descriptor_binding_update_unused_while_pending +descriptor_binding_partially_bound
        +descriptor_binding_variable_descriptor_count +runtime_descriptor_array
        -shader_input_attachment_array_dynamic_indexing
        -shader_input_attachment_array_non_uniform_indexing
    }
    PhysicalDeviceVulkan12Features | PhysicalDeviceScalarBlockLayoutFeatures => {
        +scalar_block_layout
    }
    PhysicalDeviceVulkan12Features | PhysicalDeviceImagelessFramebufferFeatures => {
        +imageless_framebuffer
    }
    PhysicalDeviceVulkan12Features | PhysicalDeviceUniformBufferStandardLayoutFeatures => {
        +uniform_buffer_standard_layout
    }
    PhysicalDeviceVulkan12Features | PhysicalDeviceShaderSubgroupExtendedTypesFeatures => {
        +shader_subgroup_extended_types
    }
    PhysicalDeviceVulkan12Features | PhysicalDeviceSeparateDepthStencilLayoutsFeatures => {
        +separate_depth_stencil_layouts
    }
    PhysicalDeviceVulkan12Features | PhysicalDeviceHostQueryResetFeatures => {
        +host_query_reset
    }
    PhysicalDeviceVulkan12Features | PhysicalDeviceTimelineSemaphoreFeatures => {
        +timeline_semaphore
    }
    PhysicalDeviceVulkan12Features | PhysicalDeviceBufferDeviceAddressFeatures => {
        +buffer_device_address -buffer_device_address_capture_replay
        -buffer_device_address_multi_device
    }
    PhysicalDeviceVulkan12Features | PhysicalDeviceVulkanMemoryModelFeatures => {
        +vulkan_memory_model +vulkan_memory_model_device_scope
        +vulkan_memory_model_availability_visibility_chains
    }
    PhysicalDeviceVulkan13Features | PhysicalDeviceImageRobustnessFeatures => {
        +robust_image_access
    }
    PhysicalDeviceVulkan13Features | PhysicalDeviceInlineUniformBlockFeatures => {
        +inline_uniform_block +descriptor_binding_inline_uniform_block_update_after_bind
    }
    PhysicalDeviceVulkan13Features | PhysicalDevicePipelineCreationCacheControlFeatures => {
        +pipeline_creation_cache_control
    }
    PhysicalDeviceVulkan13Features | PhysicalDevicePrivateDataFeatures => {
        +private_data
    }
    PhysicalDeviceVulkan13Features | PhysicalDeviceShaderDemoteToHelperInvocationFeatures => {
        +shader_demote_to_helper_invocation
    }
    PhysicalDeviceVulkan13Features | PhysicalDeviceShaderTerminateInvocationFeatures => {
        +shader_terminate_invocation
    }
    PhysicalDeviceVulkan13Features | PhysicalDeviceSubgroupSizeControlFeatures => {
        +subgroup_size_control +compute_full_subgroups
    }
    PhysicalDeviceVulkan13Features | PhysicalDeviceSynchronization2Features => {
        +synchronization2
    }
    PhysicalDeviceVulkan13Features | PhysicalDeviceTextureCompressionASTCHDRFeatures => {
        -texture_compression_astc_hdr
    }
    PhysicalDeviceVulkan13Features | PhysicalDeviceZeroInitializeWorkgroupMemoryFeatures => {
        +shader_zero_initialize_workgroup_memory
    }
    PhysicalDeviceVulkan13Features | PhysicalDeviceDynamicRenderingFeatures => {
        +dynamic_rendering
    }
    PhysicalDeviceVulkan13Features | PhysicalDeviceShaderIntegerDotProductFeatures => {
        +shader_integer_dot_product
    }
    PhysicalDeviceVulkan13Features | PhysicalDeviceMaintenance4Features => {
        +maintenance4
    }
    PhysicalDeviceComputeShaderDerivativesFeaturesNV => {
        +compute_derivative_group_quads +compute_derivative_group_linear
    }
    PhysicalDeviceHostImageCopyFeaturesEXT => {
        +host_image_copy
    }
    PhysicalDeviceMaintenance5FeaturesKHR => {
        +maintenance5
    }
    PhysicalDeviceMaintenance6FeaturesKHR => {
        +maintenance6
    }
    PhysicalDeviceMutableDescriptorTypeFeaturesEXT => {
        +mutable_descriptor_type
    }
    PhysicalDevicePipelineExecutablePropertiesFeaturesKHR => {
        +pipeline_executable_info
    }
    PhysicalDevicePipelineRobustnessFeaturesEXT => {
        +pipeline_robustness
    }
    PhysicalDeviceRawAccessChainsFeaturesNV => {
        +shader_raw_access_chains
    }
    PhysicalDeviceRobustness2FeaturesEXT => {
        +robust_buffer_access2 +robust_image_access2 +null_descriptor
    }
    PhysicalDeviceShaderAtomicFloatFeaturesEXT => {
        +shader_buffer_float32_atomics +shader_buffer_float32_atomic_add
        +shader_buffer_float64_atomics +shader_buffer_float64_atomic_add
        +shader_shared_float32_atomics +shader_shared_float32_atomic_add
        +shader_shared_float64_atomics +shader_shared_float64_atomic_add
        +shader_image_float32_atomics +shader_image_float32_atomic_add -sparse_image_float32_atomics
        -sparse_image_float32_atomic_add
    }
    PhysicalDeviceShaderAtomicFloat2FeaturesEXT => {
        +shader_buffer_float16_atomics +shader_buffer_float16_atomic_add
        +shader_buffer_float16_atomic_min_max +shader_buffer_float32_atomic_min_max
        +shader_buffer_float64_atomic_min_max +shader_shared_float16_atomics
        +shader_shared_float16_atomic_add +shader_shared_float16_atomic_min_max
        +shader_shared_float32_atomic_min_max +shader_shared_float64_atomic_min_max
        +shader_image_float32_atomic_min_max -sparse_image_float32_atomic_min_max
    }
    PhysicalDeviceShaderClockFeaturesKHR => {
        +shader_subgroup_clock +shader_device_clock
    }
    PhysicalDeviceShaderExpectAssumeFeaturesKHR => {
        +shader_expect_assume
    }
    PhysicalDeviceShaderFloatControls2FeaturesKHR => {
        +shader_float_controls2
    }
    PhysicalDeviceShaderImageAtomicInt64FeaturesEXT => {
        +shader_image_int64_atomics -sparse_image_int64_atomics
    }
    PhysicalDeviceShaderMaximalReconvergenceFeaturesKHR => {
        +shader_maximal_reconvergence
    }
    PhysicalDeviceShaderSubgroupRotateFeaturesKHR => {
        +shader_subgroup_rotate +shader_subgroup_rotate_clustered
    }
    PhysicalDeviceShaderSubgroupUniformControlFlowFeaturesKHR => {
        +shader_subgroup_uniform_control_flow
    }
    PhysicalDeviceTexelBufferAlignmentFeaturesEXT => {
        +texel_buffer_alignment
    }
    PhysicalDeviceWorkgroupMemoryExplicitLayoutFeaturesKHR => {
        +workgroup_memory_explicit_layout +workgroup_memory_explicit_layout_scalar_block_layout
        +workgroup_memory_explicit_layout8_bit_access +workgroup_memory_explicit_layout16_bit_access
    }
}

const LONG_VECTOR: i32 = 1_000_635_000;
const MAINTENANCE_9: i32 = 1_000_584_000;
const RELAXED_EXTENDED_INSTRUCTION: i32 = 1_000_558_000;
const REPLICATED_COMPOSITES: i32 = 1_000_564_000;
const UNTYPED_POINTERS: i32 = 1_000_387_000;

/// The type, its dot product, and cooperative matrices of it.
type BFloat16Features = Newer<1_000_141_000, 3>;
/// The types, and cooperative matrices of them.
type Float8Features = Newer<1_000_567_000, 2>;

unsafe fn report_newer<const TYPE: i32>(link: Link) {
    if let Some(features) = link.get_mut::<Newer<TYPE, 1>>() {
        features.words = [vk::TRUE];
    }
}

fn get(physical: &PhysicalDevice, out: Out<'_, vk::PhysicalDeviceFeatures>) {
    out.set(core(physical.config.compat));
}

unsafe fn get2(physical: &PhysicalDevice, out: &mut vk::PhysicalDeviceFeatures2<'_>) {
    out.features = core(physical.config.compat);
    for link in chain(out.p_next) {
        report(link);
        hardware::report(link, physical.adapter.properties());
        if let Some(features) = link.get_mut::<BFloat16Features>() {
            features.words =
                [vk::TRUE, vk::TRUE, hardware::has_bfloat16(physical.adapter.properties()).into()];
        }
        if let Some(features) = link.get_mut::<Float8Features>() {
            features.words = [vk::TRUE, vk::FALSE];
        }
        report_newer::<LONG_VECTOR>(link);
        report_newer::<MAINTENANCE_9>(link);
        report_newer::<RELAXED_EXTENDED_INSTRUCTION>(link);
        report_newer::<REPLICATED_COMPOSITES>(link);
        report_newer::<UNTYPED_POINTERS>(link);
    }
}

/// The Vulkan 1.0 features that a device asks for, unless something it asks for is not on offer.
pub unsafe fn requested(
    info: &vk::DeviceCreateInfo<'_>,
    physical: &PhysicalDevice,
) -> Result<vk::PhysicalDeviceFeatures> {
    let refused = |link| refused(link).or(hardware::refused(link, physical.adapter.properties()));
    let chained = find::<vk::PhysicalDeviceFeatures2<'_>>(info.p_next).map(|all| &all.features);
    let requested = chained.or(info.p_enabled_features.as_ref()).copied().unwrap_or_default();
    let switches = |features: &vk::PhysicalDeviceFeatures| {
        let count = size_of_val(features) / size_of::<Bool32>();
        slice(std::ptr::from_ref(features).cast::<Bool32>(), count).to_vec()
    };
    let mut pairs = switches(&requested).into_iter().zip(switches(&core(physical.config.compat)));
    let core_refused = pairs.position(|(asked, offered)| asked > offered);
    let name = core_refused.map(|index| format!("member {index} of VkPhysicalDeviceFeatures"));
    match name.or_else(|| chain(info.p_next).find_map(refused).map(String::from)) {
        Some(name) => Err(Error::new(vk::Result::ERROR_FEATURE_NOT_PRESENT, name)),
        None => Ok(requested),
    }
}
