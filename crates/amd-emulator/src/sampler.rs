//! The sampler descriptor.

use crate::Generation;
use crate::descriptor::{Bits, Field};
use crate::error::{Fault, Result};

const WRAPS: [Field; 3] = [(0, 3), (3, 3), (6, 3)];
const COMPARISON: Field = (12, 3);
const UNNORMALIZED: Field = (15, 1);
const TRUNCATE: Field = (27, 1);
const LOD_BIAS: Field = (64, 14);
const MAGNIFY: Field = (84, 2);
const MINIFY: Field = (86, 2);
const MIP_FILTER: Field = (90, 2);
const BORDER: Field = (126, 2);

fn lod_range(generation: Generation) -> [Field; 2] {
    let width = if generation == Generation::Rdna4 { 13 } else { 12 };
    [(32, width), (32 + width, width)]
}

/// Levels of detail have eight fraction bits.
const LOD_UNIT: f32 = 256.0;

/// What lies beyond an image's edge, numbered as in the descriptor.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[allow(missing_docs, reason = "the names are Vulkan's address modes")]
pub enum Wrap {
    Repeat = 0,
    MirroredRepeat = 1,
    ClampToEdge = 2,
    MirrorClampToEdge = 3,
    ClampToBorder = 6,
}

impl Wrap {
    /// The texel that `index` stands for, or `None` for the border.
    pub(crate) fn apply(self, index: i64, size: u32) -> Option<u32> {
        let (size, mirrored) = (i64::from(size), !index);
        let index = match self {
            Self::Repeat => index.rem_euclid(size),
            Self::MirroredRepeat => index.rem_euclid(2 * size).min(mirrored.rem_euclid(2 * size)),
            Self::ClampToEdge => index.clamp(0, size - 1),
            Self::MirrorClampToEdge => index.max(mirrored).min(size - 1),
            Self::ClampToBorder => index,
        };
        (0..size).contains(&index).then_some(index as u32)
    }
}

/// How an image is sampled.
#[derive(Debug, Clone, Copy)]
pub struct Sampler {
    /// The address mode of each axis.
    pub wraps: [Wrap; 3],
    /// The relations of a reference to a texel that pass: 1 less, 2 equal and 4 greater.
    pub comparison: u32,
    /// Whether coordinates count texels.
    pub unnormalized: bool,
    /// Whether positions are cut down to whole texels, with no shift by half of one. Drivers set
    /// this where both filters are nearest.
    pub truncate: bool,
    /// The lowest and the highest level of detail.
    pub lod_range: [f32; 2],
    /// What is added to the level of detail.
    pub lod_bias: f32,
    /// Whether magnification is linear, and not nearest.
    pub magnify_linearly: bool,
    /// The same for minification.
    pub minify_linearly: bool,
    /// Whether two levels are blended.
    pub blend_levels: bool,
    /// The border: 0 for transparent black, 1 for opaque black and 2 for white.
    pub border: u32,
}

impl Sampler {
    /// The sampler's descriptor.
    pub fn descriptor(&self, generation: Generation) -> [u32; 4] {
        let fixed =
            |lod: f32, (_, width): Field| (lod * LOD_UNIT) as i64 as u64 & ((1 << width) - 1);
        let mut fields = vec![
            (COMPARISON, self.comparison.into()),
            (UNNORMALIZED, self.unnormalized.into()),
            (TRUNCATE, self.truncate.into()),
            (LOD_BIAS, fixed(self.lod_bias.clamp(-16.0, 16.0), LOD_BIAS)),
            (MAGNIFY, self.magnify_linearly.into()),
            (MINIFY, self.minify_linearly.into()),
            (MIP_FILTER, 1 + u64::from(self.blend_levels)),
            (BORDER, self.border.into()),
        ];
        fields.extend(WRAPS.into_iter().zip(self.wraps.map(|wrap| wrap as u64)));
        let limits = lod_range(generation).into_iter().zip(self.lod_range);
        fields.extend(limits.map(|(field, lod)| (field, fixed(lod.clamp(0.0, 15.0), field))));
        Bits::pack(&fields)
    }

    pub(crate) fn from_descriptor(generation: Generation, dwords: [u32; 4]) -> Result<Self> {
        use Wrap::*;
        let bits = Bits::from_dwords(&dwords);
        let wrap = |axis: usize| {
            let mut all =
                [Repeat, MirroredRepeat, ClampToEdge, MirrorClampToEdge, ClampToBorder].into_iter();
            all.find(|&wrap| wrap as u64 == bits.get(WRAPS[axis]))
                .ok_or(Fault::Descriptor("unknown address mode"))
        };
        Ok(Self {
            wraps: [wrap(0)?, wrap(1)?, wrap(2)?],
            comparison: bits.get(COMPARISON) as u32,
            unnormalized: bits.get(UNNORMALIZED) == 1,
            truncate: bits.get(TRUNCATE) == 1,
            lod_range: lod_range(generation).map(|field| bits.get(field) as f32 / LOD_UNIT),
            lod_bias: f32::from(((bits.get(LOD_BIAS) << 2) as i16) >> 2) / LOD_UNIT,
            magnify_linearly: bits.get(MAGNIFY) & 1 == 1,
            minify_linearly: bits.get(MINIFY) & 1 == 1,
            blend_levels: bits.get(MIP_FILTER) == 2,
            border: bits.get(BORDER) as u32,
        })
    }
}
