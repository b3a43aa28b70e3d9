//! Vulkan's structures: ash's, and those that are newer than it.

pub use ash::vk::*;
use std::ffi::c_void;
use std::marker::PhantomData;

#[repr(C)]
pub struct PhysicalDeviceShaderLongVectorFeaturesEXT<'a> {
    s_type: StructureType,
    pub p_next: *mut c_void,
    pub long_vector: Bool32,
    chain: PhantomData<&'a ()>,
}

impl Default for PhysicalDeviceShaderLongVectorFeaturesEXT<'_> {
    fn default() -> Self {
        let (s_type, p_next) = (StructureType::from_raw(1_000_635_000), std::ptr::null_mut());
        Self { s_type, p_next, long_vector: FALSE, chain: PhantomData }
    }
}

// SAFETY: the registry gives the structure this layout, and lets it extend that one.
unsafe impl ExtendsPhysicalDeviceFeatures2 for PhysicalDeviceShaderLongVectorFeaturesEXT<'_> {}
