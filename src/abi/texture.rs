//! A view and a sampler as a GPU's runtime makes a texture of linear memory.

use super::{Numeric, SamplerDescriptor, TexelFormat, ViewDescriptor};
use crate::model::SamplerState;
use ash::vk::{self, SamplerAddressMode};

/// All that decides what a [`Texture`](crate::Texture) gives. Its channels are those in memory, in
/// their order there: the code swizzles them.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct TextureDescription {
    /// The address of the first texel. Rows follow with no padding.
    pub address: u64,
    /// The width and the height.
    pub extent: [u32; 2],
    /// 1, 2 or 4.
    pub channels: u32,
    /// The bits of each: 8, 16 or 32.
    pub bits: u32,
    /// How they are read. It is never an integer.
    pub numeric: Numeric,
    /// Whether it filters linearly.
    pub is_linear: bool,
    /// Whether coordinates go from 0 to 1.
    pub is_normalized: bool,
    /// Along u and v. Neither mirrors once and then clamps.
    pub address_modes: [SamplerAddressMode; 2],
    /// The bits of the border's floats.
    pub border: [u32; 4],
}

impl TextureDescription {
    /// `None` where the level of detail matters, or where texels are packed or are integers.
    pub fn new(view: &ViewDescriptor, sampler: &SamplerDescriptor) -> Option<Self> {
        let format = TexelFormat::of(view.state.format()?)?;
        let stored = || format.channels.into_iter().filter(|channel| channel.bits != 0);
        let (channels, bits) = (stored().count() as u32, u32::from(stored().next()?.bits));
        let is_plain = stored().all(|channel| u32::from(channel.bits) == bits)
            && bits >= 8
            && channels * bits == 8 * format.bytes
            && !format.is_integer();
        // The hardware would decode a second channel of sRGB only beside a third.
        let is_decoded = format.numeric != Numeric::Srgb || channels == 4;
        let field = |position: i32, mask| sampler.state.0 >> position & mask;
        let is_linear = field(SamplerState::MAGNIFIES_LINEARLY, 1) != 0;
        let has_one_filter = is_linear == (field(SamplerState::MINIFIES_LINEARLY, 1) != 0);
        let mode = |axis: usize| {
            SamplerAddressMode::from_raw(field(SamplerState::ADDRESS_MODES[axis], 7) as i32)
        };
        let address_modes = [mode(0), mode(1)];
        let wraps = !address_modes.contains(&SamplerAddressMode::MIRROR_CLAMP_TO_EDGE);
        if !(is_plain && is_decoded && has_one_filter && wraps && view.levels == 1) {
            return None;
        }
        let mut border = [sampler.border_color; 4];
        for alpha in stored().filter(|channel| channel.is_alpha != 0) {
            border[usize::from(alpha.position / alpha.bits)] = sampler.border_alpha;
        }
        Some(Self {
            address: view.address,
            extent: [view.extent[0], view.extent[1]],
            channels,
            bits,
            numeric: format.numeric,
            is_linear,
            is_normalized: field(SamplerState::UNNORMALIZED, 1) == 0,
            address_modes,
            border,
        })
    }

    /// For a [`Texture`](crate::Texture) with no sampler. `None` also where a plain load is faster,
    /// as it has nothing to convert.
    pub fn for_fetches(view: &ViewDescriptor) -> Option<Self> {
        let sampler = vk::SamplerCreateInfo::default()
            .address_mode_u(SamplerAddressMode::CLAMP_TO_BORDER)
            .address_mode_v(SamplerAddressMode::CLAMP_TO_BORDER)
            .unnormalized_coordinates(true);
        Self::new(view, &SamplerDescriptor::new(&sampler)).filter(|it| it.bits < 32)
    }

    /// The bytes of a row.
    pub fn pitch(&self) -> u32 {
        self.extent[0] * self.channels * self.bits / 8
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_format_is_described_or_left_to_software() {
        let describe = |format| {
            let view = ViewDescriptor::texel_buffer(512, 1536, format).unwrap();
            TextureDescription::new(&view, &SamplerDescriptor::new(&Default::default()))
        };
        for description in TexelFormat::all().filter_map(describe) {
            assert_eq!(description.pitch(), 1536);
        }
        assert!(describe(vk::Format::B8G8R8A8_SRGB).is_some());
        assert!(describe(vk::Format::A1R5G5B5_UNORM_PACK16).is_none());
    }
}
