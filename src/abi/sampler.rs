//! Sampler state, as the software image path reads it.

use crate::model::SamplerState;
use ash::vk;
use bytemuck::{Pod, Zeroable};

/// A sampler.
#[derive(Debug, Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub struct SamplerDescriptor {
    /// Its filters and modes.
    pub state: SamplerState,
    /// What is added to the level of detail.
    pub lod_bias: f32,
    /// The least level of detail.
    pub min_lod: f32,
    /// The greatest level of detail.
    pub max_lod: f32,
    /// The bits of the border's red, green and blue, as a float or an integer.
    pub border_color: u32,
    /// The bits of the border's alpha.
    pub border_alpha: u32,
    /// Zero.
    pub reserved: [u32; 10],
}

/// The lowest bit of each field. Enumerations keep Vulkan's values.
impl SamplerState {
    pub(crate) const MAGNIFIES_LINEARLY: i32 = 0;
    pub(crate) const MINIFIES_LINEARLY: i32 = 1;
    pub(crate) const BLENDS_LEVELS: i32 = 2;
    pub(crate) const UNNORMALIZED: i32 = 3;
    /// Three bits for each of u, v and w.
    pub(crate) const ADDRESS_MODES: [i32; 3] = [4, 7, 10];
    /// Three bits.
    pub(crate) const COMPARE_OP: i32 = 13;

    pub(crate) fn takes_nearest_of_normalized(self) -> bool {
        self.0 & (1 << Self::MAGNIFIES_LINEARLY | 1 << Self::UNNORMALIZED) == 0
    }

    fn new(info: &vk::SamplerCreateInfo<'_>) -> Self {
        let fields = [
            (Self::MAGNIFIES_LINEARLY, (info.mag_filter == vk::Filter::LINEAR).into()),
            (Self::MINIFIES_LINEARLY, (info.min_filter == vk::Filter::LINEAR).into()),
            (Self::BLENDS_LEVELS, (info.mipmap_mode == vk::SamplerMipmapMode::LINEAR).into()),
            (Self::UNNORMALIZED, (info.unnormalized_coordinates != 0).into()),
            (Self::ADDRESS_MODES[0], info.address_mode_u.as_raw()),
            (Self::ADDRESS_MODES[1], info.address_mode_v.as_raw()),
            (Self::ADDRESS_MODES[2], info.address_mode_w.as_raw()),
            (Self::COMPARE_OP, info.compare_op.as_raw()),
        ];
        Self(fields.into_iter().map(|(position, value)| (value as u32 & 7) << position).sum())
    }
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
        Self {
            state: SamplerState::new(info),
            lod_bias: info.mip_lod_bias,
            min_lod: info.min_lod,
            max_lod: info.max_lod,
            border_color,
            border_alpha,
            reserved: [0; 10],
        }
    }
}
