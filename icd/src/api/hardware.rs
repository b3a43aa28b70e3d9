//! What a device says of cooperative matrices, multiprocessors and host copies, which not all have.

use super::entry::entry_points;
use super::ffi::{Link, enumerate};
use crate::device::Properties;
use crate::instance::PhysicalDevice;
use ash::vk::{self, ComponentTypeKHR as Vulkan};
use llpc::{Component, MatrixKind};

entry_points! {
    PFN_vkGetPhysicalDeviceCooperativeMatrixPropertiesKHR(physical, count, out) => list,
}

const BFLOAT16: Vulkan = Vulkan::from_raw(1_000_141_000);

unsafe fn list(
    physical: &PhysicalDevice,
    count: &mut u32,
    out: *mut vk::CooperativeMatrixPropertiesKHR<'_>,
) -> vk::Result {
    let kinds = physical.adapter.properties().matrices.iter();
    let plain = kinds.clone().map(|&kind| (kind, false));
    let of_integers = kinds.filter(|kind| matches!(kind.sum, Component::I32 | Component::U32));
    let all: Vec<_> = plain.chain(of_integers.map(|&kind| (kind, true))).collect();
    enumerate(&all, count, out, |out, &(MatrixKind { size: [m, n, k], factor, sum }, saturates)| {
        (out.m_size, out.n_size, out.k_size) = (m, n, k);
        [out.a_type, out.b_type, out.c_type, out.result_type] =
            [factor, factor, sum, sum].map(component_type);
        out.saturating_accumulation = saturates.into();
        out.scope = vk::ScopeKHR::SUBGROUP;
    })
}

fn component_type(component: Component) -> Vulkan {
    match component {
        Component::F16 => Vulkan::FLOAT16,
        Component::BFloat16 => BFLOAT16,
        Component::F32 => Vulkan::FLOAT32,
        Component::I8 => Vulkan::SINT8,
        Component::U8 => Vulkan::UINT8,
        Component::I32 => Vulkan::SINT32,
        Component::U32 => Vulkan::UINT32,
    }
}

pub fn has_bfloat16(device: &Properties) -> bool {
    device.matrices.iter().any(|kind| kind.factor == Component::BFloat16)
}

/// Fills in `link` if it asks for such features or properties.
pub unsafe fn report(link: Link, device: &Properties) {
    if let Some(features) = link.get_mut::<vk::PhysicalDeviceCooperativeMatrixFeaturesKHR<'_>>() {
        features.cooperative_matrix = (!device.matrices.is_empty()).into();
        features.cooperative_matrix_robust_buffer_access = vk::FALSE;
    } else if let Some(it) = link.get_mut::<vk::PhysicalDeviceCooperativeMatrixPropertiesKHR<'_>>()
    {
        it.cooperative_matrix_supported_stages = vk::ShaderStageFlags::COMPUTE;
    } else if let Some(it) = link.get_mut::<vk::PhysicalDeviceShaderSMBuiltinsFeaturesNV<'_>>() {
        it.shader_sm_builtins = device.multiprocessors.is_some().into();
    } else if let Some(it) = link.get_mut::<vk::PhysicalDeviceShaderSMBuiltinsPropertiesNV<'_>>() {
        let multiprocessors = device.multiprocessors.unwrap_or_default();
        it.shader_sm_count = multiprocessors.count;
        it.shader_warps_per_sm = multiprocessors.subgroups_each;
    } else if let Some(it) = link.get_mut::<vk::PhysicalDeviceHostImageCopyFeaturesEXT<'_>>() {
        it.host_image_copy = device.is_all_on_host().into();
    } else if let Some(copies) = link.get_mut().filter(|_| device.is_all_on_host()) {
        super::host_copy::report(copies);
    }
}

/// The name of such a feature that `link` asks for in vain.
pub unsafe fn refused(link: Link, device: &Properties) -> Option<&'static str> {
    let matrices = link.get::<vk::PhysicalDeviceCooperativeMatrixFeaturesKHR<'_>>();
    let built_ins = link.get::<vk::PhysicalDeviceShaderSMBuiltinsFeaturesNV<'_>>();
    let robustness = matrices.map(|it| it.cooperative_matrix_robust_buffer_access);
    let copies = link.get::<vk::PhysicalDeviceHostImageCopyFeaturesEXT<'_>>();
    let requests = [
        ("host_image_copy", copies.map(|it| it.host_image_copy), device.is_all_on_host()),
        (
            "cooperative_matrix",
            matrices.map(|it| it.cooperative_matrix),
            !device.matrices.is_empty(),
        ),
        ("cooperative_matrix_robust_buffer_access", robustness, false),
        (
            "shader_sm_builtins",
            built_ins.map(|it| it.shader_sm_builtins),
            device.multiprocessors.is_some(),
        ),
    ];
    let in_vain = requests.into_iter().find(|&(_, asked, has)| asked == Some(vk::TRUE) && !has);
    in_vain.map(|(name, ..)| name)
}
