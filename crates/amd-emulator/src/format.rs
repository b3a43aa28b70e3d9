//! The hardware's texel formats.

use crate::Generation;
use crate::float::{Rounding, Unrounded, widen};
use Numeric::*;

/// How the bits of a channel are read.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[allow(missing_docs, reason = "the names are Vulkan's numeric formats")]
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

const FIXED: &[Numeric] = &[Unorm, Snorm, Uscaled, Sscaled, Uint, Sint];
const ALL: &[Numeric] = &[Unorm, Snorm, Uscaled, Sscaled, Uint, Sint, Float];
const WIDE: &[Numeric] = &[Uint, Sint, Float];

/// Channel widths from the lowest bit up, in the order of the format numbers, which start at 1.
const LAYOUTS: &[(&[u32], &[Numeric])] = &[
    (&[8], FIXED),
    (&[16], ALL),
    (&[8, 8], FIXED),
    (&[32], WIDE),
    (&[16, 16], ALL),
    (&[11, 11, 10], &[Float]),
    (&[10, 11, 11], &[Float]),
    (&[2, 10, 10, 10], &[Unorm, Snorm, Uint, Sint]),
    (&[10, 10, 10, 2], FIXED),
    (&[8, 8, 8, 8], FIXED),
    (&[32, 32], WIDE),
    (&[16, 16, 16, 16], ALL),
    (&[32, 32, 32], WIDE),
    (&[32, 32, 32, 32], WIDE),
];

/// The layouts of which gfx10 has more formats, so that all later ones have other numbers.
const MORE_ON_GFX10: &[(&[u32], &[Numeric])] =
    &[(&[11, 11, 10], ALL), (&[10, 11, 11], ALL), (&[2, 10, 10, 10], FIXED)];

/// The formats that only images have: their widths, and their numbers on gfx10 and later.
const IMAGE_ONLY: &[(&[u32], Numeric, [u64; 2])] = &[
    (&[8], Srgb, [0x80, 0x40]),
    (&[8, 8], Srgb, [0x81, 0x41]),
    (&[8, 8, 8, 8], Srgb, [0x82, 0x42]),
    (&[5, 6, 5], Unorm, [0x85, 0x44]),
    (&[5, 5, 5, 1], Unorm, [0x86, 0x45]),
    (&[1, 5, 5, 5], Unorm, [0x87, 0x46]),
    (&[4, 4, 4, 4], Unorm, [0x88, 0x47]),
    (&[24, 8], Unorm, [0x8d, 0x4c]),
];

/// A texel format.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Format {
    pub(crate) widths: &'static [u32],
    pub(crate) numeric: Numeric,
}

impl Format {
    /// The format with channels of these widths, lowest first, if the hardware has one.
    pub fn new(widths: &[u32], numeric: Numeric) -> Option<Self> {
        let mut all = Self::all(Generation::Rdna3).map(|(_, format)| format);
        all.find(|format| format.widths == widths && format.numeric == numeric)
    }

    /// From the disassembler's name, such as `2_10_10_10_UNORM`, which has the highest bits first.
    pub(crate) fn from_name(name: &str) -> Option<Self> {
        let (widths, numeric) = name.rsplit_once('_')?;
        let numeric =
            ALL.iter().find(|known| format!("{known:?}").eq_ignore_ascii_case(numeric))?;
        Self::new(&widths.rsplit('_').flat_map(str::parse).collect::<Vec<_>>(), *numeric)
    }

    /// Whether a buffer can have it.
    pub(crate) fn suits_buffers(self) -> bool {
        !IMAGE_ONLY.iter().any(|only| (only.0, only.1) == (self.widths, self.numeric))
    }

    /// The size of a texel.
    pub fn bytes(self) -> usize {
        self.widths.iter().sum::<u32>() as usize / 8
    }

    pub(crate) fn from_number(generation: Generation, number: u64) -> Option<Self> {
        Self::all(generation).find(|known| known.0 == number).map(|known| known.1)
    }

    pub(crate) fn number(self, generation: Generation) -> u64 {
        Self::all(generation).find(|known| known.1 == self).map_or(0, |known| known.0)
    }

    /// Each format with its number.
    fn all(generation: Generation) -> impl Iterator<Item = (u64, Self)> {
        let is_gfx10 = generation == Generation::Rdna2;
        let more = if is_gfx10 { MORE_ON_GFX10 } else { &[] };
        let common = LAYOUTS.iter().flat_map(move |layout| {
            let &(widths, kinds) = more.iter().find(|other| other.0 == layout.0).unwrap_or(layout);
            kinds.iter().map(move |&numeric| Self { widths, numeric })
        });
        (1..).zip(common).chain(IMAGE_ONLY.iter().map(move |&(widths, numeric, numbers)| {
            (numbers[usize::from(!is_gfx10)], Self { widths, numeric })
        }))
    }

    pub(crate) fn is_integer(self) -> bool {
        matches!(self.numeric, Uint | Sint)
    }

    /// A register value in the 16 bits of a `d16` load. Floats are cut short, whatever the mode.
    pub(crate) fn narrow(self, value: u32) -> u16 {
        match self.numeric {
            Uint => value.min(u16::MAX.into()) as u16,
            Sint => (value as i32).clamp(i16::MIN.into(), i16::MAX.into()) as u16,
            _ => Unrounded::from(widen(value.into(), 32)).round(16, Rounding::TowardZero) as u16,
        }
    }

    /// The register value of the 16 bits of a `d16` store.
    pub(crate) fn widen(self, half: u16) -> u32 {
        match self.numeric {
            Uint => half.into(),
            Sint => half as i16 as u32,
            _ => (widen(half.into(), 16) as f32).to_bits(),
        }
    }

    /// The register value of 1 in this format.
    pub(crate) fn one(self) -> u32 {
        if self.is_integer() { 1 } else { 1_f32.to_bits() }
    }

    /// A texel's channels as register values.
    pub(crate) fn unpack(self, texel: &[u8]) -> [u32; 4] {
        let mut bits = texel.iter().rev().fold(0, |bits, &byte| bits << 8 | u128::from(byte));
        let mut channels = [0; 4];
        for (channel, &width) in channels.iter_mut().zip(self.widths) {
            *channel = self.decode(bits as u32 & ones(width), width);
            bits >>= width;
        }
        self.map_srgb(channels, |it| {
            if it <= 0.04045 { it / 12.92 } else { ((it + 0.055) / 1.055).powf(2.4) }
        })
    }

    pub(crate) fn pack(self, channels: [u32; 4], texel: &mut [u8]) {
        let channels = self.map_srgb(channels, |it| {
            if it <= 0.003_130_8 { it * 12.92 } else { 1.055 * it.powf(2.4_f64.recip()) - 0.055 }
        });
        let fields = channels.into_iter().zip(self.widths).rev();
        let bits = fields.fold(0, |bits, (channel, &width)| {
            bits << width | u128::from(self.encode(channel, width) & ones(width))
        });
        texel.copy_from_slice(&bits.to_le_bytes()[..texel.len()]);
    }

    /// Applies a transfer function to the colours of an sRGB texel. Its alpha is linear.
    fn map_srgb(self, mut channels: [u32; 4], transfer: fn(f64) -> f64) -> [u32; 4] {
        if self.numeric == Srgb {
            for colour in &mut channels[..3] {
                *colour = (transfer(widen((*colour).into(), 32)) as f32).to_bits();
            }
        }
        channels
    }

    fn decode(self, field: u32, width: u32) -> u32 {
        let signed = ((field << (32 - width)) as i32) >> (32 - width);
        let value = match self.numeric {
            Uint => return field,
            Sint => return signed as u32,
            Float if width == 32 => return field,
            Float => widen((field << small_float_shift(width)).into(), 16) as f32,
            Unorm | Srgb => field as f32 / ones(width) as f32,
            Snorm => (signed as f32 / ones(width - 1) as f32).max(-1.0),
            Uscaled => field as f32,
            Sscaled => signed as f32,
        };
        value.to_bits()
    }

    fn encode(self, channel: u32, width: u32) -> u32 {
        let value = widen(channel.into(), 32);
        let (unsigned_max, signed_max) = (ones(width), ones(width - 1) as i32);
        let saturate = |signed: i32| signed.clamp(-signed_max - 1, signed_max) as u32;
        let half = |value: f64| Unrounded::from(value).round(16, Rounding::NearestEven) as u32;
        match self.numeric {
            Uint => channel.min(unsigned_max),
            Sint => saturate(channel as i32),
            Float if width == 32 => channel,
            Float if width == 16 => half(value),
            Float if value < 0.0 => 0,
            Float => half(value) >> small_float_shift(width),
            Unorm | Srgb => {
                (value.clamp(0.0, 1.0) * f64::from(unsigned_max)).round_ties_even() as u32
            }
            Snorm => {
                saturate((value.clamp(-1.0, 1.0) * f64::from(signed_max)).round_ties_even() as i32)
            }
            Uscaled => (value as u32).min(unsigned_max),
            Sscaled => saturate(value as i32),
        }
    }
}

fn ones(width: u32) -> u32 {
    u32::MAX >> (32 - width)
}

/// The 10- and 11-bit floats are halves without the sign and the last mantissa bits.
fn small_float_shift(width: u32) -> u32 {
    15_u32.saturating_sub(width)
}
