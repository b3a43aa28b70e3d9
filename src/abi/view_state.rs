//! A view's format and swizzle, in one word.

use super::{Channel, TexelFormat};
use crate::model::ViewState;
use ash::vk;

impl ViewState {
    /// The low byte counts through [`TexelFormat::all`] from 1. Each swizzle has three bits here.
    const SWIZZLES: [u32; 4] = [8, 11, 14, 17];
    const HAS_LEVELS: u32 = 1 << 20;
    const IS_SAMPLED_ONLY: u32 = 1 << 21;

    pub(super) fn new(format: vk::Format, mapping: vk::ComponentMapping, levels: u32) -> Self {
        let format = TexelFormat::all().position(|known| known == format).map_or(0, |at| at + 1);
        let swizzles = [mapping.r, mapping.g, mapping.b, mapping.a].into_iter().zip(Self::SWIZZLES);
        let swizzles =
            swizzles.map(|(swizzle, position)| (swizzle.as_raw() as u32 & 7) << position);
        let levels = if levels > 1 { Self::HAS_LEVELS } else { 0 };
        Self(format as u32 | swizzles.sum::<u32>() | levels)
    }

    /// The view's format, unless it is null.
    pub fn format(self) -> Option<vk::Format> {
        TexelFormat::all().nth((self.0 as u8 as usize).checked_sub(1)?)
    }

    /// Whether the view has more than one mip level.
    pub fn has_levels(self) -> bool {
        self.0 & Self::HAS_LEVELS != 0
    }

    /// Notes that only transfers write the view's image, so that a driver can keep a copy of it.
    pub fn sampled_only(self) -> Self {
        Self(self.0 | Self::IS_SAMPLED_ONLY)
    }

    /// Whether it is [`sampled_only`](Self::sampled_only).
    pub fn is_sampled_only(self) -> bool {
        self.0 & Self::IS_SAMPLED_ONLY != 0
    }

    /// The layout of a texel, with its channels swizzled.
    pub fn texel_format(self) -> TexelFormat {
        let Some(format) = self.format().and_then(TexelFormat::of) else {
            return TexelFormat::NULL;
        };
        let swizzle = |index: usize| (self.0 >> Self::SWIZZLES[index] & 7) as i32;
        let channel = |index| match vk::ComponentSwizzle::from_raw(swizzle(index)) {
            vk::ComponentSwizzle::ZERO => Channel::constant(0),
            vk::ComponentSwizzle::ONE => Channel::constant(1),
            vk::ComponentSwizzle::R => format.channels[0],
            vk::ComponentSwizzle::G => format.channels[1],
            vk::ComponentSwizzle::B => format.channels[2],
            vk::ComponentSwizzle::A => format.channels[3],
            _ => format.channels[index],
        };
        TexelFormat { channels: std::array::from_fn(channel), ..format }
    }
}
