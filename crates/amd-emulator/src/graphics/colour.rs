//! Blends colours, writes them to their targets, and resolves those.

use super::ColourTarget;
use super::state::Spot;
use crate::{Error, Memory, Numeric};
use ash::vk::{self, BlendFactor as Factor, BlendOp};

const ALPHA: usize = 3;

/// `None` for the factors of a constant or of a second source.
fn weight(factor: Factor, channel: usize, new: [f32; 4], old: [f32; 4]) -> Option<f32> {
    Some(match factor {
        Factor::ZERO => 0.0,
        Factor::ONE => 1.0,
        Factor::SRC_COLOR => new[channel],
        Factor::ONE_MINUS_SRC_COLOR => 1.0 - new[channel],
        Factor::DST_COLOR => old[channel],
        Factor::ONE_MINUS_DST_COLOR => 1.0 - old[channel],
        Factor::SRC_ALPHA => new[ALPHA],
        Factor::ONE_MINUS_SRC_ALPHA => 1.0 - new[ALPHA],
        Factor::DST_ALPHA => old[ALPHA],
        Factor::ONE_MINUS_DST_ALPHA => 1.0 - old[ALPHA],
        Factor::SRC_ALPHA_SATURATE if channel == ALPHA => 1.0,
        Factor::SRC_ALPHA_SATURATE => new[ALPHA].min(1.0 - old[ALPHA]),
        _ => return None,
    })
}

impl ColourTarget {
    pub(super) fn blends(&self) -> bool {
        self.blend.blend_enable == vk::TRUE && !self.image.texels.format.is_integer()
    }

    pub(super) fn check(&self) -> Result<(), Error> {
        let mut channels = [0, ALPHA].into_iter().filter(|_| self.blends());
        channels.try_for_each(|channel| self.blended(channel, [0.0; 4], [0.0; 4]).map(drop))
    }

    fn blended(&self, channel: usize, new: [f32; 4], old: [f32; 4]) -> Result<f32, Error> {
        let rules = &self.blend;
        let (operation, new_factor, old_factor) = match channel {
            ALPHA => {
                (rules.alpha_blend_op, rules.src_alpha_blend_factor, rules.dst_alpha_blend_factor)
            }
            _ => (rules.color_blend_op, rules.src_color_blend_factor, rules.dst_color_blend_factor),
        };
        let weigh = |factor| {
            weight(factor, channel, new, old)
                .ok_or_else(|| Error::State(format!("the blend factor {factor:?}")))
        };
        let (source, target) =
            (new[channel] * weigh(new_factor)?, old[channel] * weigh(old_factor)?);
        Ok(match operation {
            BlendOp::ADD => source + target,
            BlendOp::SUBTRACT => source - target,
            BlendOp::REVERSE_SUBTRACT => target - source,
            BlendOp::MIN => new[channel].min(old[channel]),
            BlendOp::MAX => new[channel].max(old[channel]),
            _ => return Err(Error::State(format!("the blend operation {operation:?}"))),
        })
    }

    pub(super) fn write(
        &self,
        memory: &mut Memory,
        spot: Spot,
        mut value: [u32; 4],
    ) -> Result<(), Error> {
        let (texels, stored) = (self.image.texels, self.image.texel(memory, spot)?);
        let written = self.blend.color_write_mask;
        if self.blends() || written != vk::ColorComponentFlags::RGBA {
            let old = texels.read(Some(stored));
            let new = value.map(f32::from_bits).map(|new| match texels.format.numeric {
                Numeric::Unorm | Numeric::Srgb => new.clamp(0.0, 1.0),
                Numeric::Snorm => new.clamp(-1.0, 1.0),
                _ => new,
            });
            for (channel, value) in value.iter_mut().enumerate() {
                if written.as_raw() >> channel & 1 == 0 {
                    *value = old[channel];
                } else if self.blends() {
                    *value = self.blended(channel, new, old.map(f32::from_bits))?.to_bits();
                }
            }
        }
        texels.write(value, stored);
        Ok(())
    }

    /// Integers have no mean, so the first sample stands for them.
    pub(super) fn resolve(
        &self,
        memory: &mut Memory,
        [width, height]: [u32; 2],
    ) -> Result<(), Error> {
        let (Some(resolved), image) = (self.resolved, self.image) else { return Ok(()) };
        for pixel in (0..height).flat_map(|y| (0..width).map(move |x| [x, y])) {
            let read =
                |sample| Ok(image.texels.read(Some(image.texel(memory, Spot { pixel, sample })?)));
            let samples = (0..image.samples).map(read).collect::<Result<Vec<_>, Error>>()?;
            let mean = |channel: usize| {
                let sum: f32 = samples.iter().map(|sample| f32::from_bits(sample[channel])).sum();
                (sum / image.samples as f32).to_bits()
            };
            let value =
                if image.texels.format.is_integer() { samples[0] } else { [0, 1, 2, 3].map(mean) };
            resolved.texels.write(value, resolved.texel(memory, Spot { pixel, sample: 0 })?);
        }
        Ok(())
    }
}
