//! The features that scripts can name. A device opens with all of them that it has.

use super::{Adapter, structures};
use ash::{ext, khr, vk};
use std::ffi::CStr;

/// Extensions that add instructions to SPIR-V and have no feature to switch on.
const PLAIN_EXTENSIONS: &[&CStr] = &[
    ext::shader_subgroup_ballot::NAME,
    ext::shader_subgroup_vote::NAME,
    ext::shader_stencil_export::NAME,
    ext::post_depth_coverage::NAME,
];

/// The spelling that Vulkan's `shaderInt8` and ash's `shader_int8` share.
pub fn key(name: &str) -> String {
    name.replace('_', "").to_lowercase()
}

/// The keys of those members of a structure that are true.
macro_rules! keys {
    ($structure:expr; $($member:ident)*) => {
        [$((stringify!($member), $structure.$member)),*]
            .into_iter()
            .filter_map(|(name, value)| (value == vk::TRUE).then(|| key(name)))
    };
}

macro_rules! features {
    ($($field:ident: $structure:ident, $extension:expr, [$($member:ident)*];)*) => {
        /// The feature structures that matter to scripts.
        #[derive(Default)]
        pub struct Features {
            core: vk::PhysicalDeviceFeatures,
            $($field: structures::$structure<'static>,)*
        }

        impl Features {
            /// Links the structures that `adapter` knows, and lists their extensions.
            pub fn chain(
                &mut self,
                adapter: &Adapter,
            ) -> (vk::PhysicalDeviceFeatures2<'_>, Vec<&'static CStr>) {
                let mut chain = vk::PhysicalDeviceFeatures2::default().features(self.core);
                let mut extensions = PLAIN_EXTENSIONS.to_vec();
                extensions.retain(|name| adapter.has_extension(name));
                $(
                    let extension: Option<&CStr> = $extension;
                    if extension.is_none_or(|name| adapter.has_extension(name)) {
                        self.$field.p_next = std::ptr::null_mut();
                        chain = chain.push_next(&mut self.$field);
                        extensions.extend(extension);
                    }
                )*
                (chain, extensions)
            }

            /// The keys of the features that are on.
            pub fn keys(&self) -> Vec<String> {
                let mut keys = core_keys(&self.core);
                $(keys.extend(keys!(self.$field; $($member)*));)*
                keys
            }
        }
    };
}

features! {
    v11: PhysicalDeviceVulkan11Features, None, [
        storage_buffer16_bit_access uniform_and_storage_buffer16_bit_access storage_push_constant16
        storage_input_output16 variable_pointers variable_pointers_storage_buffer
        shader_draw_parameters
    ];
    v12: PhysicalDeviceVulkan12Features, None, [
        storage_buffer8_bit_access uniform_and_storage_buffer8_bit_access storage_push_constant8
        shader_buffer_int64_atomics shader_shared_int64_atomics shader_float16 shader_int8
        descriptor_indexing runtime_descriptor_array scalar_block_layout
        shader_uniform_buffer_array_non_uniform_indexing
        shader_storage_buffer_array_non_uniform_indexing
        shader_sampled_image_array_non_uniform_indexing
        shader_storage_image_array_non_uniform_indexing
        uniform_buffer_standard_layout shader_subgroup_extended_types buffer_device_address
        vulkan_memory_model vulkan_memory_model_device_scope subgroup_broadcast_dynamic_id
        shader_output_layer shader_output_viewport_index
    ];
    v13: PhysicalDeviceVulkan13Features, None, [
        robust_image_access subgroup_size_control compute_full_subgroups maintenance4
        shader_zero_initialize_workgroup_memory shader_integer_dot_product
        shader_demote_to_helper_invocation shader_terminate_invocation
    ];
    robustness: PhysicalDeviceRobustness2FeaturesEXT, Some(ext::robustness2::NAME), [
        robust_buffer_access2 robust_image_access2 null_descriptor
    ];
    workgroup_layout: PhysicalDeviceWorkgroupMemoryExplicitLayoutFeaturesKHR,
        Some(khr::workgroup_memory_explicit_layout::NAME), [workgroup_memory_explicit_layout];
    uniform_flow: PhysicalDeviceShaderSubgroupUniformControlFlowFeaturesKHR,
        Some(khr::shader_subgroup_uniform_control_flow::NAME),
        [shader_subgroup_uniform_control_flow];
    reconvergence: PhysicalDeviceShaderMaximalReconvergenceFeaturesKHR,
        Some(khr::shader_maximal_reconvergence::NAME), [shader_maximal_reconvergence];
    rotate: PhysicalDeviceShaderSubgroupRotateFeaturesKHR,
        Some(khr::shader_subgroup_rotate::NAME), [shader_subgroup_rotate];
    float_controls: PhysicalDeviceShaderFloatControls2FeaturesKHR,
        Some(khr::shader_float_controls2::NAME), [shader_float_controls2];
    float_atomics: PhysicalDeviceShaderAtomicFloatFeaturesEXT,
        Some(ext::shader_atomic_float::NAME),
        [shader_buffer_float32_atomics shader_buffer_float32_atomic_add];
    more_float_atomics: PhysicalDeviceShaderAtomicFloat2FeaturesEXT,
        Some(ext::shader_atomic_float2::NAME), [shader_buffer_float32_atomic_min_max];
    matrices: PhysicalDeviceCooperativeMatrixFeaturesKHR,
        Some(khr::cooperative_matrix::NAME), [cooperative_matrix];
    derivatives: PhysicalDeviceComputeShaderDerivativesFeaturesNV,
        Some(c"VK_KHR_compute_shader_derivatives"),
        [compute_derivative_group_quads compute_derivative_group_linear];
    long_vectors: PhysicalDeviceShaderLongVectorFeaturesEXT, Some(c"VK_EXT_shader_long_vector"),
        [long_vector];
    statistics: PhysicalDevicePipelineExecutablePropertiesFeaturesKHR,
        Some(khr::pipeline_executable_properties::NAME), [pipeline_executable_info];
    image_atomics: PhysicalDeviceShaderImageAtomicInt64FeaturesEXT,
        Some(ext::shader_image_atomic_int64::NAME), [shader_image_int64_atomics];
    list_restart: PhysicalDevicePrimitiveTopologyListRestartFeaturesEXT,
        Some(ext::primitive_topology_list_restart::NAME), [primitive_topology_list_restart];
    byte_indices: PhysicalDeviceIndexTypeUint8FeaturesKHR, Some(ext::index_type_uint8::NAME),
        [index_type_uint8];
    barycentrics: PhysicalDeviceFragmentShaderBarycentricFeaturesKHR,
        Some(khr::fragment_shader_barycentric::NAME), [fragment_shader_barycentric];
    quads: PhysicalDeviceShaderQuadControlFeaturesKHR, Some(khr::shader_quad_control::NAME),
        [shader_quad_control];
}

fn core_keys(core: &vk::PhysicalDeviceFeatures) -> Vec<String> {
    keys!(core;
        robust_buffer_access shader_float64 shader_int64 shader_int16 image_cube_array
        shader_image_gather_extended shader_storage_image_extended_formats
        shader_storage_image_multisample shader_storage_image_read_without_format
        shader_storage_image_write_without_format shader_uniform_buffer_array_dynamic_indexing
        shader_sampled_image_array_dynamic_indexing shader_storage_buffer_array_dynamic_indexing
        shader_storage_image_array_dynamic_indexing shader_resource_min_lod
        shader_resource_residency shader_clip_distance shader_cull_distance
        vertex_pipeline_stores_and_atomics fragment_stores_and_atomics full_draw_index_uint32
        independent_blend dual_src_blend logic_op sample_rate_shading alpha_to_one depth_clamp
        depth_bias_clamp depth_bounds fill_mode_non_solid wide_lines large_points multi_viewport
        geometry_shader tessellation_shader sampler_anisotropy
    )
    .collect()
}

impl Features {
    /// All that `adapter` has.
    pub fn query(adapter: &Adapter) -> Self {
        let mut features = Self::default();
        let (mut chain, _) = features.chain(adapter);
        // SAFETY: the chain holds only structures that the device knows.
        unsafe { adapter.instance().get_physical_device_features2(adapter.physical, &mut chain) };
        features.core = chain.features;
        features
    }

    /// Switches off every bounds check, so that the usual code is what gets tested.
    pub fn forgo_robustness(&mut self) {
        self.core.robust_buffer_access = vk::FALSE;
        self.v13.robust_image_access = vk::FALSE;
        self.robustness = Default::default();
    }
}

/// The keys of the properties that scripts require as if they were features.
pub fn property_keys(
    v11: &vk::PhysicalDeviceVulkan11Properties<'_>,
    v12: &vk::PhysicalDeviceVulkan12Properties<'_>,
) -> Vec<String> {
    let subgroups =
        format!("{:?} | {:?}", v11.subgroup_supported_operations, v11.subgroup_supported_stages);
    keys!(v12;
        shader_signed_zero_inf_nan_preserve_float16 shader_signed_zero_inf_nan_preserve_float32
        shader_signed_zero_inf_nan_preserve_float64
        shader_denorm_preserve_float16 shader_denorm_preserve_float32 shader_denorm_preserve_float64
        shader_denorm_flush_to_zero_float16 shader_denorm_flush_to_zero_float32
        shader_denorm_flush_to_zero_float64
        shader_rounding_mode_rte_float16 shader_rounding_mode_rte_float32
        shader_rounding_mode_rte_float64
        shader_rounding_mode_rtz_float16 shader_rounding_mode_rtz_float32
        shader_rounding_mode_rtz_float64
    )
    .chain(subgroups.split(" | ").map(key))
    .collect()
}
