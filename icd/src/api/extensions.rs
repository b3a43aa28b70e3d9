//! The extensions on offer. Those that became core are listed too, since programs look for them.
//! Four for graphics are among them, because a program for Vulkan 1.2 needs them for maintenance 5.

use super::ffi::{c_text, enumerate, slice};
use crate::error::{Error, Result};
use crate::instance::PhysicalDevice;
use ash::vk;
use rustc_hash::FxHashSet;
use std::ffi::{CStr, CString, c_char, c_void};

#[derive(Clone, Copy)]
pub struct Extension {
    name: &'static CStr,
    revision: u32,
    /// Has ash look up each of the extension's device functions, which is how their names are known.
    load: fn(&mut Lookup<'_>),
}

type Lookup<'a> = dyn FnMut(&CStr) -> *const c_void + 'a;

impl Extension {
    const fn new(name: &'static CStr, revision: u32) -> Self {
        Self { name, revision, load: |_| () }
    }
}

/// `+ DeviceFn` marks an extension that has device functions.
macro_rules! extensions {
    ($($vendor:ident::$name:ident $(+ $functions:ident)?,)*) => {
        &[$(Extension {
            $(load: |lookup| _ = ash::$vendor::$name::$functions::load(lookup),)?
            ..Extension::new(ash::$vendor::$name::NAME, ash::$vendor::$name::SPEC_VERSION)
        }),*]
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
    ext::external_memory_host + DeviceFn,
    ext::host_image_copy + DeviceFn,
    ext::host_query_reset + DeviceFn,
    ext::image_robustness,
    ext::inline_uniform_block,
    ext::memory_budget,
    ext::mutable_descriptor_type,
    ext::pipeline_creation_cache_control,
    ext::pipeline_creation_feedback,
    ext::pipeline_robustness,
    ext::private_data + DeviceFn,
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
    khr::bind_memory2 + DeviceFn,
    khr::buffer_device_address + DeviceFn,
    khr::copy_commands2 + DeviceFn,
    khr::create_renderpass2 + DeviceFn,
    khr::dedicated_allocation,
    khr::depth_stencil_resolve,
    khr::descriptor_update_template + DeviceFn,
    khr::device_group + DeviceFn,
    khr::driver_properties,
    khr::dynamic_rendering + DeviceFn,
    khr::external_fence,
    khr::external_memory,
    khr::external_semaphore,
    khr::format_feature_flags2,
    khr::get_memory_requirements2 + DeviceFn,
    khr::image_format_list,
    khr::maintenance1 + DeviceFn,
    khr::maintenance2,
    khr::maintenance3 + DeviceFn,
    khr::maintenance4 + DeviceFn,
    khr::maintenance5 + DeviceFn,
    khr::maintenance6 + DeviceFn,
    khr::map_memory2 + DeviceFn,
    khr::multiview,
    khr::pipeline_executable_properties + DeviceFn,
    khr::push_descriptor + DeviceFn,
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
    khr::synchronization2 + DeviceFn,
    khr::timeline_semaphore + DeviceFn,
    khr::uniform_buffer_standard_layout,
    khr::variable_pointers,
    khr::vulkan_memory_model,
    khr::workgroup_memory_explicit_layout,
    khr::zero_initialize_workgroup_memory,
    nv::raw_access_chains,
};

/// Device extensions that are newer than ash.
const NEWER: &[Extension] = &[
    Extension::new(c"VK_EXT_shader_float8", 1),
    Extension::new(c"VK_EXT_shader_long_vector", 1),
    Extension::new(c"VK_EXT_shader_replicated_composites", 1),
    Extension::new(c"VK_KHR_compute_shader_derivatives", 1),
    Extension::new(c"VK_KHR_maintenance9", 1),
    Extension::new(c"VK_KHR_shader_bfloat16", 1),
    Extension::new(c"VK_KHR_shader_relaxed_extended_instruction", 1),
    Extension::new(c"VK_KHR_shader_untyped_pointers", 1),
];

const MATRICES: &[Extension] = extensions! { khr::cooperative_matrix, };
const WORKGROUP_MATRICES: &[Extension] = &[Extension::new(c"VK_NV_cooperative_matrix2", 1)];
const MULTIPROCESSORS: &[Extension] = extensions! { nv::shader_sm_builtins, };

/// Window-system names that `LLPC_COMPAT` adds. No surface can be presented to.
const COMPAT_INSTANCE: &[Extension] = extensions! {
    khr::surface,
    khr::xlib_surface,
};

const COMPAT_DEVICE: &[Extension] = extensions! {
    khr::swapchain + DeviceFn,
};

pub fn of_instance(compat: bool) -> Vec<Extension> {
    [INSTANCE, if compat { COMPAT_INSTANCE } else { &[] }].concat()
}

pub fn of_device(physical: &PhysicalDevice) -> Vec<Extension> {
    let device = physical.adapter.properties();
    let lists = [
        (true, DEVICE),
        (true, NEWER),
        (!device.matrices.is_empty(), MATRICES),
        (device.has_workgroup_matrices, WORKGROUP_MATRICES),
        (device.multiprocessors.is_some(), MULTIPROCESSORS),
        (physical.config.compat, COMPAT_DEVICE),
    ];
    lists.into_iter().filter(|list| list.0).flat_map(|list| list.1).copied().collect()
}

pub unsafe fn list(
    offered: &[Extension],
    count: &mut u32,
    out: *mut vk::ExtensionProperties,
) -> vk::Result {
    enumerate(offered, count, out, |out, extension| {
        out.extension_name = c_text(&extension.name.to_string_lossy());
        out.spec_version = extension.revision;
    })
}

/// The extensions that an application asks for, unless one is not on offer.
pub unsafe fn requested(
    offered: &[Extension],
    names: *const *const c_char,
    count: u32,
) -> Result<Vec<Extension>> {
    let find = |&name| {
        let name = CStr::from_ptr(name);
        let missing =
            || Error::new(vk::Result::ERROR_EXTENSION_NOT_PRESENT, name.to_string_lossy());
        offered.iter().find(|extension| extension.name == name).copied().ok_or_else(missing)
    };
    slice(names, count).iter().map(find).collect()
}

/// The names that `vkGetDeviceProcAddr` knows on a device of this version with these extensions.
pub fn device_functions(version: u32, enabled: &[Extension]) -> FxHashSet<CString> {
    let mut names = FxHashSet::from_iter([c"vkGetDeviceProcAddr".to_owned()]);
    let mut note = |name: &CStr| {
        names.insert(name.to_owned());
        std::ptr::null()
    };
    let cores: [fn(&mut Lookup<'_>); 4] = [
        |lookup| _ = ash::DeviceFnV1_0::load(lookup),
        |lookup| _ = ash::DeviceFnV1_1::load(lookup),
        |lookup| _ = ash::DeviceFnV1_2::load(lookup),
        |lookup| _ = ash::DeviceFnV1_3::load(lookup),
    ];
    let minor = vk::api_version_minor(version) as usize;
    cores.iter().take(minor + 1).for_each(|load| load(&mut note));
    enabled.iter().for_each(|extension| (extension.load)(&mut note));
    names
}
