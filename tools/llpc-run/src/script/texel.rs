//! Reads and writes the texels of any uncompressed format, which its name describes.

use super::DataType;
use ash::vk;

/// How the bits of a channel stand for a number.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Encoding {
    /// From 0 to 1.
    Unorm,
    /// From -1 to 1.
    Snorm,
    /// From 0 to 1, with sRGB's curve on all but alpha.
    Srgb,
    /// An unsigned integer.
    Uint,
    /// A signed integer.
    Sint,
    /// A float. One of fewer than 16 bits has no sign.
    Float,
}

/// A part of a texel.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Channel {
    /// 0 to 3 for red, green, blue and alpha. Depth counts as red.
    pub component: usize,
    /// Its lowest bit, counted from the texel's first byte.
    pub first_bit: usize,
    /// Its width.
    pub bits: usize,
}

/// The texels of a format. Of one for depth and stencil, only the depth.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Texels {
    /// The channels, from the lowest bit up.
    pub channels: Vec<Channel>,
    /// What their bits mean.
    pub encoding: Encoding,
    /// The bytes of one.
    pub size: usize,
}

impl Texels {
    /// `None` for a format whose channels share an exponent.
    pub fn of(format: vk::Format) -> Option<Self> {
        let name = format!("{format:?}");
        let size = DataType::of_format(&name)?.size();
        let mut words = name.trim_start_matches("X8_").split('_');
        let (layout, encoding) = (words.next()?, words.next()?);
        let encoding = match encoding {
            "UNORM" => Encoding::Unorm,
            "SNORM" => Encoding::Snorm,
            "SRGB" => Encoding::Srgb,
            "UINT" | "USCALED" => Encoding::Uint,
            "SINT" | "SSCALED" => Encoding::Sint,
            _ => Encoding::Float,
        };
        let widths = layout.split(char::is_alphabetic).flat_map(str::parse::<usize>);
        let mut parts: Vec<_> = layout.matches(char::is_alphabetic).zip(widths).collect();
        if name.contains("_PACK") {
            parts.reverse();
        }
        let mut first_bit = 0;
        let channels = parts.into_iter().map(|(letter, bits)| {
            let component = "RGBADS".find(letter).map(|place| if place < 4 { place } else { 0 })?;
            first_bit += bits;
            Some(Channel { component, first_bit: first_bit - bits, bits })
        });
        Some(Self { channels: channels.collect::<Option<_>>()?, encoding, size })
    }

    /// Whether the channels are integers.
    pub fn is_integer(&self) -> bool {
        matches!(self.encoding, Encoding::Uint | Encoding::Sint)
    }

    /// What a channel is multiplied by in a script in which `unit` stands for 1.0.
    pub fn scale(&self, unit: f64) -> f64 {
        if self.is_integer() { 1.0 } else { unit }
    }

    /// The component and value of each channel of `texel`.
    pub fn decode<'a>(&'a self, texel: &'a [u8]) -> impl Iterator<Item = (usize, f64)> + 'a {
        self.channels.iter().map(move |&Channel { component, first_bit, bits }| {
            let bytes = texel[first_bit / 8..(first_bit + bits).div_ceil(8)].iter().rev();
            let word = bytes.fold(0, |word, &byte| word << 8 | u64::from(byte)) >> (first_bit % 8);
            let largest = u64::MAX >> (64 - bits);
            let (unsigned, signed) =
                (word & largest, ((word << (64 - bits)) as i64) >> (64 - bits));
            let fraction = unsigned as f64 / largest as f64;
            let value = match (self.encoding, bits) {
                (Encoding::Srgb, _) if component < 3 => from_srgb(fraction),
                (Encoding::Unorm | Encoding::Srgb, _) => fraction,
                (Encoding::Snorm, _) => (signed as f64 / (largest / 2) as f64).max(-1.0),
                (Encoding::Uint, _) => unsigned as f64,
                (Encoding::Sint, _) => signed as f64,
                (Encoding::Float, 64) => f64::from_bits(unsigned),
                (Encoding::Float, 32) => f32::from_bits(unsigned as u32).into(),
                // The smaller floats are halves without their sign and last bits.
                (Encoding::Float, _) => {
                    half::f16::from_bits((unsigned << 15_usize.saturating_sub(bits)) as u16).into()
                }
            };
            (component, value)
        })
    }

    /// Red, green, blue and alpha, as a shader would read them.
    pub fn colour(&self, texel: &[u8]) -> [f64; 4] {
        let mut colour = [0.0, 0.0, 0.0, 1.0];
        self.decode(texel).for_each(|(component, value)| colour[component] = value);
        colour
    }

    /// The texel that is nearest to `colour`.
    pub fn encode(&self, colour: [f64; 4]) -> Vec<u8> {
        let mut texel = vec![0; self.size];
        for &Channel { component, first_bit, bits } in &self.channels {
            let (value, largest) = (colour[component], u64::MAX >> (64 - bits));
            let positive = (largest / 2) as f64;
            let normalised = |value: f64| (value.clamp(0.0, 1.0) * largest as f64).round() as u64;
            let word = match (self.encoding, bits) {
                (Encoding::Srgb, _) if component < 3 => normalised(to_srgb(value)),
                (Encoding::Unorm | Encoding::Srgb, _) => normalised(value),
                (Encoding::Snorm, _) => (value.clamp(-1.0, 1.0) * positive).round() as i64 as u64,
                (Encoding::Uint, _) => (value as u64).min(largest),
                (Encoding::Sint, _) => value.clamp(-positive - 1.0, positive) as i64 as u64,
                (Encoding::Float, 64) => value.to_bits(),
                (Encoding::Float, 32) => (value as f32).to_bits().into(),
                (Encoding::Float, 16) => half::f16::from_f64(value).to_bits().into(),
                (Encoding::Float, _) => {
                    let half = u64::from(half::f16::from_f64(value.max(0.0)).to_bits());
                    (half + (1 << (14 - bits))) >> (15 - bits)
                }
            };
            let bytes = ((word & largest) << (first_bit % 8)).to_le_bytes();
            texel[first_bit / 8..].iter_mut().zip(bytes).for_each(|(byte, new)| *byte |= new);
        }
        texel
    }
}

fn from_srgb(value: f64) -> f64 {
    if value <= 0.04045 { value / 12.92 } else { ((value + 0.055) / 1.055).powf(2.4) }
}

/// sRGB's curve.
pub fn to_srgb(value: f64) -> f64 {
    if value <= 0.003_130_8 { value * 12.92 } else { 1.055 * value.powf(1.0 / 2.4) - 0.055 }
}
