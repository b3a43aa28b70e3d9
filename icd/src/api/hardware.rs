//! What a device says of cooperative matrices and multiprocessors, which not all have.

use super::entry::entry_points;
use super::ffi::{Link, Newer, enumerate};
use crate::device::Properties;
use crate::instance::PhysicalDevice;
use ash::vk::{self, ComponentTypeKHR as Vulkan};
use llpc::{Component, MatrixKind};

entry_points! {
    PFN_vkGetPhysicalDeviceCooperativeMatrixPropertiesKHR(physical, count, out) => list,
    PFN_vkGetPhysicalDeviceCooperativeMatrixFlexibleDimensionsPropertiesNV(physical, count, out) => list_flexible,
}

/// The structures of `VK_NV_cooperative_matrix2`.
type WorkgroupFeatures = Newer<1_000_593_000, 7>;
pub type FlexibleKind = Newer<1_000_593_001, 10>;
type WorkgroupProperties = Newer<1_000_593_002, 3>;

/// The invocations that may share a matrix, each with what M, N and K are multiples of.
const GRANULARITIES: [(u32, [u32; 3]); 2] = [(128, [32, 16, 16]), (256, [32, 32, 16])];
const LONGEST_SIDE: u32 = 1024;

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

unsafe fn list_flexible(
    physical: &PhysicalDevice,
    count: &mut u32,
    out: *mut FlexibleKind,
) -> vk::Result {
    use Component::*;
    let types = [(F16, F16), (F16, F32), (BFloat16, F32)];
    let offered =
        GRANULARITIES.into_iter().filter(|_| physical.adapter.properties().has_workgroup_matrices);
    let all: Vec<_> = offered.flat_map(|sizes| types.map(|types| (sizes, types))).collect();
    enumerate(&all, count, out, |out, &((invocations, [m, n, k]), (factor, sum))| {
        let [factor, sum] = [factor, sum].map(|it| component_type(it).as_raw() as u32);
        let scope = vk::ScopeKHR::WORKGROUP.as_raw() as u32;
        out.words = [m, n, k, factor, factor, sum, sum, vk::FALSE, scope, invocations];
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
    } else if let Some(features) = link.get_mut::<WorkgroupFeatures>() {
        features.words.fill(device.has_workgroup_matrices.into());
    } else if let Some(it) = link.get_mut::<WorkgroupProperties>() {
        // Their stages lie beyond the workgroup memory that a shader may declare.
        it.words = [GRANULARITIES[1].0, LONGEST_SIDE, 0];
    } else if let Some(it) = link.get_mut::<vk::PhysicalDeviceShaderSMBuiltinsFeaturesNV<'_>>() {
        it.shader_sm_builtins = device.multiprocessors.is_some().into();
    } else if let Some(it) = link.get_mut::<vk::PhysicalDeviceShaderSMBuiltinsPropertiesNV<'_>>() {
        let multiprocessors = device.multiprocessors.unwrap_or_default();
        it.shader_sm_count = multiprocessors.count;
        it.shader_warps_per_sm = multiprocessors.subgroups_each;
    }
}

/// The name of such a feature that `link` asks for in vain.
pub unsafe fn refused(link: Link, device: &Properties) -> Option<&'static str> {
    let matrices = link.get::<vk::PhysicalDeviceCooperativeMatrixFeaturesKHR<'_>>();
    let built_ins = link.get::<vk::PhysicalDeviceShaderSMBuiltinsFeaturesNV<'_>>();
    let robustness = matrices.map(|it| it.cooperative_matrix_robust_buffer_access);
    let requests = [
        (
            "cooperative_matrix",
            matrices.map(|it| it.cooperative_matrix),
            !device.matrices.is_empty(),
        ),
        (
            "cooperative_matrix2",
            link.get::<WorkgroupFeatures>().and_then(|it| it.words.into_iter().max()),
            device.has_workgroup_matrices,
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
