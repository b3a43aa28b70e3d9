//! The extensions on offer. Those that became core are listed too, since programs look for them.

use super::ffi::{c_text, enumerate, slice};
use crate::error::{Error, Result};
use ash::vk;
use std::ffi::{CStr, c_char};

/// A name and a revision.
type Extension = (&'static CStr, u32);

macro_rules! extensions {
    ($($vendor:ident::$name:ident,)*) => {
        &[$((ash::$vendor::$name::NAME, ash::$vendor::$name::SPEC_VERSION)),*]
    };
}

const INSTANCE: &[Extension] = extensions! {
    khr::device_group_creation,
    khr::external_fence_capabilities,
    khr::external_memory_capabilities,
    khr::external_semaphore_capabilities,
    khr::get_physical_device_properties2,
};

const DEVICE: &[Extension] = extensions! {
    ext::descriptor_indexing,
    ext::external_memory_host,
    ext::host_query_reset,
    ext::image_robustness,
    ext::inline_uniform_block,
    ext::memory_budget,
    ext::pipeline_creation_cache_control,
    ext::pipeline_creation_feedback,
    ext::pipeline_robustness,
    ext::private_data,
    ext::robustness2,
    ext::scalar_block_layout,
    ext::shader_atomic_float,
    ext::shader_atomic_float2,
    ext::shader_image_atomic_int64,
    ext::shader_subgroup_ballot,
    ext::shader_subgroup_vote,
    ext::subgroup_size_control,
    ext::texel_buffer_alignment,
    ext::tooling_info,
    khr::_16bit_storage,
    khr::_8bit_storage,
    khr::bind_memory2,
    khr::buffer_device_address,
    khr::copy_commands2,
    khr::dedicated_allocation,
    khr::descriptor_update_template,
    khr::device_group,
    khr::driver_properties,
    khr::external_fence,
    khr::external_memory,
    khr::external_semaphore,
    khr::format_feature_flags2,
    khr::get_memory_requirements2,
    khr::image_format_list,
    khr::maintenance1,
    khr::maintenance2,
    khr::maintenance3,
    khr::maintenance4,
    khr::pipeline_executable_properties,
    khr::push_descriptor,
    khr::relaxed_block_layout,
    khr::sampler_mirror_clamp_to_edge,
    khr::shader_atomic_int64,
    khr::shader_clock,
    khr::shader_expect_assume,
    khr::shader_float16_int8,
    khr::shader_float_controls,
    khr::shader_float_controls2,
    khr::shader_integer_dot_product,
    khr::shader_maximal_reconvergence,
    khr::shader_non_semantic_info,
    khr::shader_subgroup_extended_types,
    khr::shader_subgroup_rotate,
    khr::shader_subgroup_uniform_control_flow,
    khr::spirv_1_4,
    khr::storage_buffer_storage_class,
    khr::synchronization2,
    khr::timeline_semaphore,
    khr::uniform_buffer_standard_layout,
    khr::variable_pointers,
    khr::vulkan_memory_model,
    khr::workgroup_memory_explicit_layout,
    khr::zero_initialize_workgroup_memory,
};

/// Device extensions that are newer than ash.
const NEWER: &[Extension] = &[
    (c"VK_EXT_shader_replicated_composites", 1),
    (c"VK_KHR_maintenance9", 1),
    (c"VK_KHR_shader_relaxed_extended_instruction", 1),
    (c"VK_KHR_shader_untyped_pointers", 1),
];

/// Window-system names that `LLPC_COMPAT` adds. No surface can be presented to.
const COMPAT_INSTANCE: &[Extension] = extensions! {
    khr::surface,
    khr::xlib_surface,
};

const COMPAT_DEVICE: &[Extension] = extensions! {
    khr::swapchain,
};

pub fn of_instance(compat: bool) -> Vec<Extension> {
    [INSTANCE, if compat { COMPAT_INSTANCE } else { &[] }].concat()
}

pub fn of_device(compat: bool) -> Vec<Extension> {
    [DEVICE, NEWER, if compat { COMPAT_DEVICE } else { &[] }].concat()
}

pub unsafe fn list(
    offered: &[Extension],
    count: &mut u32,
    out: *mut vk::ExtensionProperties,
) -> vk::Result {
    enumerate(offered, count, out, |out, &(name, spec_version)| {
        *out = vk::ExtensionProperties {
            extension_name: c_text(&name.to_string_lossy()),
            spec_version,
        };
    })
}

/// Fails unless all that an application asks for is on offer.
pub unsafe fn check(offered: &[Extension], names: *const *const c_char, count: u32) -> Result {
    let mut names = slice(names, count).iter().map(|&name| CStr::from_ptr(name));
    match names.find(|&name| offered.iter().all(|extension| extension.0 != name)) {
        Some(name) => {
            Err(Error::new(vk::Result::ERROR_EXTENSION_NOT_PRESENT, name.to_string_lossy()))
        }
        None => Ok(()),
    }
}
