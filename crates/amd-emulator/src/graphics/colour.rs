//! Blends colours, writes them to their targets, and resolves those.

use super::ColourTarget;
use super::state::Spot;
use crate::{Error, Memory, Numeric};
use ash::vk::{self, BlendFactor as Factor, BlendOp};

const ALPHA: usize = 3;

/// The colours that blending may read.
#[derive(Default)]
struct Terms {
    new: [f32; 4],
    second: [f32; 4],
    constant: [f32; 4],
    old: [f32; 4],
}

impl Terms {
    fn weight(&self, factor: Factor, channel: usize) -> Option<f32> {
        let Self { new, second, constant, old } = self;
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
            Factor::CONSTANT_COLOR => constant[channel],
            Factor::ONE_MINUS_CONSTANT_COLOR => 1.0 - constant[channel],
            Factor::CONSTANT_ALPHA => constant[ALPHA],
            Factor::ONE_MINUS_CONSTANT_ALPHA => 1.0 - constant[ALPHA],
            Factor::SRC_ALPHA_SATURATE if channel == ALPHA => 1.0,
            Factor::SRC_ALPHA_SATURATE => new[ALPHA].min(1.0 - old[ALPHA]),
            Factor::SRC1_COLOR => second[channel],
            Factor::ONE_MINUS_SRC1_COLOR => 1.0 - second[channel],
            Factor::SRC1_ALPHA => second[ALPHA],
            Factor::ONE_MINUS_SRC1_ALPHA => 1.0 - second[ALPHA],
            _ => return None,
        })
    }
}

impl ColourTarget {
    pub(super) fn blends(&self) -> bool {
        self.blend.blend_enable == vk::TRUE && !self.image.texels.format.is_integer()
    }

    /// Whether blending reads the shader's second source.
    pub(super) fn has_second_source(&self) -> bool {
        let factors = [0, ALPHA].map(|channel| self.equation(channel).1);
        self.blends() && factors.as_flattened().iter().any(|&factor| factor >= Factor::SRC1_COLOR)
    }

    pub(super) fn check(&self) -> Result<(), Error> {
        let mut channels = [0, ALPHA].into_iter().filter(|_| self.blends());
        channels.try_for_each(|channel| self.blended(channel, &Terms::default()).map(drop))
    }

    /// The operation for a channel, and the factors of its new and its old value.
    fn equation(&self, channel: usize) -> (BlendOp, [Factor; 2]) {
        let it = &self.blend;
        match channel {
            ALPHA => (it.alpha_blend_op, [it.src_alpha_blend_factor, it.dst_alpha_blend_factor]),
            _ => (it.color_blend_op, [it.src_color_blend_factor, it.dst_color_blend_factor]),
        }
    }

    fn blended(&self, channel: usize, terms: &Terms) -> Result<f32, Error> {
        let (operation, [new_factor, old_factor]) = self.equation(channel);
        let Terms { new, old, .. } = terms;
        let weigh = |factor| {
            terms
                .weight(factor, channel)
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
        [mut value, second]: [[u32; 4]; 2],
    ) -> Result<(), Error> {
        let (texels, stored) = (self.image.texels, self.image.texel(memory, spot)?);
        let written = self.blend.color_write_mask;
        if self.blends() || written != vk::ColorComponentFlags::RGBA {
            let old = texels.read(Some(stored));
            let limit = |value: f32| match texels.format.numeric {
                Numeric::Unorm | Numeric::Srgb => value.clamp(0.0, 1.0),
                Numeric::Snorm => value.clamp(-1.0, 1.0),
                _ => value,
            };
            let [new, second] = [value, second].map(|source| source.map(f32::from_bits).map(limit));
            let terms = Terms {
                new,
                second,
                constant: self.constant.map(limit),
                old: old.map(f32::from_bits),
            };
            for (channel, value) in value.iter_mut().enumerate() {
                if written.as_raw() >> channel & 1 == 0 {
                    *value = old[channel];
                } else if self.blends() {
                    *value = self.blended(channel, &terms)?.to_bits();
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
