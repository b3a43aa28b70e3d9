//! The formats of vertex attributes and colour attachments, as far as code depends on them.

use crate::abi::{self, TexelFormat};
use crate::backend::amdgpu::Gpu;
use ash::vk::Format;

/// How a channel's bits stand for a number, in the order of Vulkan's formats and of the hardware's.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Numeric {
    Unorm,
    Snorm,
    Uscaled,
    Sscaled,
    Uint,
    Sint,
    Float,
    Srgb,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Layout {
    pub channels: u32,
    /// The width of the widest channel.
    pub bits: u32,
    pub numeric: Numeric,
    /// Whether blue lies before red.
    pub is_swapped: bool,
}

/// Runs of Vulkan's formats that differ only in their numbers: the first, its channels and their
/// width, and whether blue comes first.
const RUNS: &[(Format, u32, u32, bool)] = &[
    (Format::R8_UNORM, 1, 8, false),
    (Format::R8G8_UNORM, 2, 8, false),
    (Format::R8G8B8_UNORM, 3, 8, false),
    (Format::B8G8R8_UNORM, 3, 8, true),
    (Format::R8G8B8A8_UNORM, 4, 8, false),
    (Format::B8G8R8A8_UNORM, 4, 8, true),
    (Format::A8B8G8R8_UNORM_PACK32, 4, 8, false),
    (Format::A2R10G10B10_UNORM_PACK32, 4, 10, true),
    (Format::A2B10G10R10_UNORM_PACK32, 4, 10, false),
    (Format::R16_UNORM, 1, 16, false),
    (Format::R16G16_UNORM, 2, 16, false),
    (Format::R16G16B16_UNORM, 3, 16, false),
    (Format::R16G16B16A16_UNORM, 4, 16, false),
    (Format::R32_UINT, 1, 32, false),
    (Format::R32G32_UINT, 2, 32, false),
    (Format::R32G32B32_UINT, 3, 32, false),
    (Format::R32G32B32A32_UINT, 4, 32, false),
    (Format::R64_UINT, 1, 64, false),
    (Format::R64G64_UINT, 2, 64, false),
    (Format::R64G64B64_UINT, 3, 64, false),
    (Format::R64G64B64A64_UINT, 4, 64, false),
    (Format::B10G11R11_UFLOAT_PACK32, 3, 11, false),
];

impl Layout {
    pub fn of(format: Format) -> Option<Self> {
        use Numeric::*;
        RUNS.iter().find_map(|&(first, channels, bits, is_swapped)| {
            let run: &[Numeric] = match bits {
                8 => &[Unorm, Snorm, Uscaled, Sscaled, Uint, Sint, Srgb],
                10 => &[Unorm, Snorm, Uscaled, Sscaled, Uint, Sint],
                11 => &[Float],
                16 => &[Unorm, Snorm, Uscaled, Sscaled, Uint, Sint, Float],
                _ => &[Uint, Sint, Float],
            };
            let place = usize::try_from(format.as_raw().checked_sub(first.as_raw())?).ok()?;
            Some(Self { channels, bits, numeric: *run.get(place)?, is_swapped })
        })
    }

    /// The same with the small packed formats, which only images have.
    pub fn of_attachment(format: Format) -> Option<Self> {
        Self::of(format).or_else(|| {
            let texel = TexelFormat::of(format)?;
            let numeric = match texel.numeric {
                abi::Numeric::Unorm => Numeric::Unorm,
                _ => Numeric::Float,
            };
            let channels = texel.channels.iter().rposition(|channel| channel.bits > 0)? as u32 + 1;
            let bits = texel.channels.iter().map(|channel| channel.bits).max()?.into();
            Some(Self { channels, bits, numeric, is_swapped: false })
        })
    }

    /// Whether all channels share one dword.
    pub fn is_packed(self) -> bool {
        matches!(self.bits, 10 | 11)
    }

    /// The hardware's number for one channel of this, or for all if they are packed.
    pub fn buffer_format(self, gpu: Gpu) -> Option<u32> {
        let (numeric, is_short_list) = (self.numeric as u32, gpu.has_fewer_buffer_formats());
        match self.bits {
            _ if self.numeric == Numeric::Srgb => None,
            8 => Some(1 + numeric),
            16 => Some(7 + numeric),
            10 => Some(numeric + if is_short_list { 36 } else { 50 }),
            11 => Some(if is_short_list { 30 } else { 36 }),
            _ => None,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn layouts_agree_with_the_names_of_the_formats() {
        let known = (0..200).map(Format::from_raw).filter_map(|it| Some((it, Layout::of(it)?)));
        assert_eq!(known.clone().count(), 114);
        for (format, layout) in known {
            let name = format!("{format:?}");
            let (channels, number) = name.split_once('_').unwrap();
            let number = number.replace("SFLOAT", "FLOAT").replace("UFLOAT", "FLOAT");
            assert!(number.starts_with(&format!("{:?}", layout.numeric).to_uppercase()), "{name}");
            assert_eq!(channels.matches(char::is_alphabetic).count() as u32, layout.channels);
            assert!(channels.contains(&format!("R{}", layout.bits)), "{name}");
            let is_reversed = name.contains("PACK");
            let blue_is_first = channels.find('B').is_some_and(|at| Some(at) < channels.find('R'));
            assert_eq!(layout.is_swapped, blue_is_first != is_reversed, "{name}");
        }
    }
}
