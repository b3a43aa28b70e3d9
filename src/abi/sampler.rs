//! Sampler state, as the software image path reads it.

use ash::vk;
use bytemuck::{Pod, Zeroable};

/// A sampler. Enumerations keep Vulkan's values.
#[derive(Debug, Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub struct SamplerDescriptor {
    /// The `VkFilter` for magnification.
    pub mag_filter: u32,
    /// The `VkFilter` for minification.
    pub min_filter: u32,
    /// The `VkSamplerMipmapMode`.
    pub mipmap_mode: u32,
    /// The `VkSamplerAddressMode` along u, v and w.
    pub address_modes: [u32; 3],
    /// What is added to the level of detail.
    pub lod_bias: f32,
    /// The least level of detail.
    pub min_lod: f32,
    /// The greatest level of detail.
    pub max_lod: f32,
    /// The `VkCompareOp` of depth comparisons.
    pub compare_op: u32,
    /// 1 if coordinates count texels.
    pub unnormalized: u32,
    /// The bits of the border's red, green and blue, as a float or an integer.
    pub border_color: u32,
    /// The bits of the border's alpha.
    pub border_alpha: u32,
    /// Zero.
    pub reserved: [u32; 3],
}

impl SamplerDescriptor {
    /// Describes a sampler. Anisotropy and the structures on `p_next` are not read.
    pub fn new(info: &vk::SamplerCreateInfo<'_>) -> Self {
        const ONE: u32 = 1f32.to_bits();
        let (border_color, border_alpha) = match info.border_color {
            vk::BorderColor::FLOAT_OPAQUE_BLACK => (0, ONE),
            vk::BorderColor::FLOAT_OPAQUE_WHITE => (ONE, ONE),
            vk::BorderColor::INT_OPAQUE_BLACK => (0, 1),
            vk::BorderColor::INT_OPAQUE_WHITE => (1, 1),
            _ => (0, 0),
        };
        let address_modes = [info.address_mode_u, info.address_mode_v, info.address_mode_w];
        Self {
            mag_filter: info.mag_filter.as_raw() as u32,
            min_filter: info.min_filter.as_raw() as u32,
            mipmap_mode: info.mipmap_mode.as_raw() as u32,
            address_modes: address_modes.map(|mode| mode.as_raw() as u32),
            lod_bias: info.mip_lod_bias,
            min_lod: info.min_lod,
            max_lod: info.max_lod,
            compare_op: info.compare_op.as_raw() as u32,
            unnormalized: info.unnormalized_coordinates,
            border_color,
            border_alpha,
            reserved: [0; 3],
        }
    }
}
