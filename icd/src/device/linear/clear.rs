//! Filling an image with one colour.

use super::{Mover, Texels};
use crate::error::{Error, Result};
use crate::image::Subresources;
use half::f16;
use llpc::abi::{Channel, Numeric, TexelFormat};

impl Texels {
    /// `color` holds the bits of four floats or integers.
    pub fn clear(&self, color: [u32; 4], parts: &Subresources, mover: &mut dyn Mover) -> Result {
        let format = TexelFormat::of(self.format)
            .ok_or_else(|| Error::usage("a compressed image is cleared"))?;
        let texel = &encode(format, color).to_le_bytes()[..format.bytes as usize];
        let pattern = std::array::from_fn(|byte| texel[byte % texel.len()]);
        let (layout, memory) = (self.layout, self.memory()?);
        for layer in parts.layers.clone() {
            for place in parts.levels.clone().map(|level| layout.subresource(level, layer)) {
                mover.fill(memory.part(place.offset, place.size), pattern)?;
            }
        }
        Ok(())
    }
}

fn encode(format: TexelFormat, color: [u32; 4]) -> u128 {
    if format.numeric == Numeric::SharedExponent {
        return encode_shared_exponent(color.map(f32::from_bits)).into();
    }
    if format.channels[0].bits == 64 {
        return u128::from(color[1]) << 32 | u128::from(color[0]);
    }
    let stored = format.channels.into_iter().zip(color).filter(|(channel, _)| channel.bits != 0);
    stored
        .map(|(channel, bits)| {
            u128::from(encode_channel(format.numeric, channel, bits)) << channel.position
        })
        .sum()
}

fn encode_channel(numeric: Numeric, channel: Channel, bits: u32) -> u32 {
    let (value, mask) = (f32::from_bits(bits), u32::MAX >> (32 - channel.bits));
    let scaled = |fraction: f32, max: u32| (fraction * max as f32).round() as i32 as u32;
    let half = |value| u32::from(f16::from_f32(value).to_bits());
    mask & match numeric {
        Numeric::Srgb if channel.is_alpha == 0 => {
            scaled(linear_to_srgb(value.clamp(0.0, 1.0)), mask)
        }
        Numeric::Unorm | Numeric::Srgb => scaled(value.clamp(0.0, 1.0), mask),
        Numeric::Snorm => scaled(value.clamp(-1.0, 1.0), mask >> 1),
        Numeric::SmallFloat if channel.bits == 16 => half(value),
        Numeric::SmallFloat if value.is_infinite() => half(value.max(0.0)) >> (15 - channel.bits),
        Numeric::SmallFloat => half(value.clamp(0.0, f16::MAX.into())) >> (15 - channel.bits),
        Numeric::Uint | Numeric::Sint | Numeric::Float | Numeric::SharedExponent => bits,
    }
}

fn linear_to_srgb(linear: f32) -> f32 {
    if linear <= 0.003_130_8 { linear * 12.92 } else { 1.055 * linear.powf(1.0 / 2.4) - 0.055 }
}

/// Takes the least exponent under which all three mantissas fit nine bits.
fn encode_shared_exponent([red, green, blue, _]: [f32; 4]) -> u32 {
    let mantissas = |exponent: u32| {
        [red, green, blue].map(|value| (value * 2f32.powi(24 - exponent as i32)).round() as u32)
    };
    let exponent =
        (0..31).find(|&exponent| mantissas(exponent).iter().all(|&bits| bits < 512)).unwrap_or(31);
    mantissas(exponent).iter().rev().fold(exponent, |packed, &bits| packed << 9 | bits.min(511))
}
