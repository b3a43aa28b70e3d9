//! Sampling and gathering, as in Vulkan's "Image Operations".
//!
//! The texels of a footprint, and its two mip levels, are visited in loops. So the IR holds one
//! copy of the code that decodes any format, and a nearest filter costs one texel.

use super::blend::Blend;
use super::cube::Face;
use super::expression::Expr;
use super::format::Texel;
use super::view::{Descriptor, Level, View};
use crate::abi::{ImageDescriptor, Numeric};
use crate::ir::{Call, Dimension, ImageOperands, Type};
use crate::model::SamplerState;
use ash::vk::SamplerAddressMode;
use std::mem::offset_of;

/// The least weight that can be told from none beside a weight of 1.
const LEAST_WEIGHT: f64 = f32::EPSILON as f64 / 2.0;

/// The fields of an [`abi::SamplerDescriptor`](crate::abi::SamplerDescriptor).
struct Sampler<'a> {
    magnifies_linearly: Expr<'a>,
    minifies_linearly: Expr<'a>,
    blends_levels: Expr<'a>,
    unnormalized: Expr<'a>,
    address_modes: [Expr<'a>; 3],
    lod_bias: Expr<'a>,
    min_lod: Expr<'a>,
    max_lod: Expr<'a>,
    compare_op: Expr<'a>,
    border_color: Expr<'a>,
    border_alpha: Expr<'a>,
}

impl<'a> Sampler<'a> {
    fn new(descriptor: Descriptor<'a>) -> Self {
        macro_rules! at {
            ($field:ident) => {
                offset_of!(ImageDescriptor, sampler.$field)
            };
        }
        let float = |offset| descriptor.load(descriptor.b.f32(), offset);
        let state = descriptor.word(at!(state));
        Self {
            magnifies_linearly: state.has_bit(SamplerState::MAGNIFIES_LINEARLY),
            minifies_linearly: state.has_bit(SamplerState::MINIFIES_LINEARLY),
            blends_levels: state.has_bit(SamplerState::BLENDS_LEVELS),
            unnormalized: state.has_bit(SamplerState::UNNORMALIZED),
            address_modes: SamplerState::ADDRESS_MODES.map(|position| state >> position & 7),
            lod_bias: float(at!(lod_bias)),
            min_lod: float(at!(min_lod)),
            max_lod: float(at!(max_lod)),
            compare_op: state >> SamplerState::COMPARE_OP,
            border_color: descriptor.word(at!(border_color)),
            border_alpha: descriptor.word(at!(border_alpha)),
        }
    }
}

/// One sample or gather operation.
pub struct Sampling<'v, 'a> {
    view: &'v View<'a>,
    sampler: Sampler<'a>,
    operands: ImageOperands<'a>,
    /// The type of a channel.
    ty: Type<'a>,
    /// The coordinates as the shader gave them.
    given: Vec<Expr<'a>>,
    face: Option<Face<'a>>,
}

/// The texels of one level around the coordinates.
struct Footprint<'a> {
    level: Level<'a>,
    /// The first and the next index along each axis. They are wrapped integers, except on a cube,
    /// where they are whole floats that may lie beyond the face.
    indices: Vec<[Expr<'a>; 2]>,
    /// The weight of the next index along each axis.
    fractions: Vec<Expr<'a>>,
}

/// Which texels a footprint is to hold.
#[derive(Clone, Copy)]
enum Reach<'a> {
    /// Those that have weight.
    Filter { linear: Expr<'a> },
    /// All that surround the coordinates.
    Gather,
}

impl<'v, 'a> Sampling<'v, 'a> {
    pub fn new(
        view: &'v View<'a>,
        sampler: Descriptor<'a>,
        operands: ImageOperands<'a>,
        given: Vec<Expr<'a>>,
        ty: Type<'a>,
    ) -> Self {
        let face = (view.shape.dimension == Dimension::Cube).then(|| Face::toward(&given));
        Self { view, sampler: Sampler::new(sampler), operands, ty, given, face }
    }

    /// The filtered texel.
    pub fn sample(&self) -> Texel<'a> {
        let (sampler, zero) = (&self.sampler, self.view.int(0));
        let lod = self.level_of_detail();
        let depth = lod.clamp(0.0, (self.view.levels - 1).max(0).to_float());
        let nearest = (depth + 0.5).math("ceil") - 1.0;
        if !self.ty.is_float() {
            let reach = Reach::Filter { linear: zero.equals(1) };
            return self.tap(&self.footprint(nearest.to_int(), reach), zero);
        }
        let linear = lod.greater(0.0).select(sampler.minifies_linearly, sampler.magnifies_linearly);
        let first = sampler.blends_levels.select(depth.math("floor"), nearest);
        let next_level = sampler.blends_levels.select(depth - first, 0.0);
        let has_next_level = next_level.greater(LEAST_WEIGHT / 2.0);
        let last_corner = linear.select(zero.like((1 << self.view.shape.axes()) - 1), 0);
        let blend = zero.count_up(Blend::empty(lod).into(), |step, blend| {
            let footprint = self.footprint(first.to_int() + step, Reach::Filter { linear });
            let level_weight = step.equals(0).select(-next_level + 1.0, next_level);
            let blend = zero.count_up(blend, |corner, blend| {
                let (texel, weight) =
                    (self.tap(&footprint, corner), footprint.weigh(corner, level_weight));
                (Blend::from(blend).with(texel, weight).into(), corner.less(last_corner))
            });
            (blend, step.equals(0) & has_next_level)
        });
        let blend = Blend::from(blend);
        (linear | has_next_level).branch(|| blend.texel(), || blend.sum)
    }

    /// One channel of the four texels that a linear filter would read in the first level.
    pub fn gather(&self, channel: u32) -> Texel<'a> {
        const CORNER_OF_RESULT: [i32; 4] = [0b10, 0b11, 0b01, 0b00];
        let zero = self.view.int(0);
        let footprint = self.footprint(zero, Reach::Gather);
        zero.count_up([zero.with(self.ty.zero()); 4], |corner, so_far| {
            let value = self.tap(&footprint, corner)[channel as usize];
            let place =
                |index: usize| corner.equals(CORNER_OF_RESULT[index]).select(value, so_far[index]);
            (std::array::from_fn(place), corner.less(3))
        })
    }

    fn level_of_detail(&self) -> Expr<'a> {
        let Sampler { lod_bias, min_lod, max_lod, .. } = self.sampler;
        let base = match self.operands.gradients {
            Some([x, y]) => {
                let [x, y] =
                    [x, y].map(|gradient| self.squared_length(&Expr::lanes(min_lod.b, gradient)));
                x.max(y).max(f64::from(f32::MIN_POSITIVE)).call(Call::Log2) * 0.5
            }
            None => self.operands.lod.map_or(min_lod.like(0.0), |lod| min_lod.with(lod)),
        };
        let least = self.operands.min_lod.map_or(min_lod, |least| min_lod.max(min_lod.with(least)));
        (base + lod_bias).clamp(least, max_lod)
    }

    /// The square of a gradient's length, in texels of the first level.
    fn squared_length(&self, gradient: &[Expr<'a>]) -> Expr<'a> {
        let on_face = self.face.map(|face| face.gradient(&self.given, gradient));
        let steps = on_face.as_deref().unwrap_or(gradient).iter().zip(&self.view.extent);
        steps.fold(gradient[0].like(-0.0), |sum, (&change, size)| {
            let texels = change * size.to_float();
            sum + texels * texels
        })
    }

    fn footprint(&self, lod: Expr<'a>, reach: Reach<'a>) -> Footprint<'a> {
        let linear = match reach {
            Reach::Filter { linear } => linear,
            Reach::Gather => self.view.int(0).equals(0),
        };
        let level = self.view.level(lod);
        let coordinates =
            self.face.map_or(self.given.clone(), |face| face.coordinates(&self.given));
        let offsets = self.operands.offset.map(|offset| Expr::lanes(lod.b, offset));
        let along = |(axis, size): (usize, &Expr<'a>)| {
            let size = size.to_float();
            let scaled =
                self.sampler.unnormalized.select(coordinates[axis], coordinates[axis] * size);
            let position = scaled - linear.select(size.like(0.5), 0.0);
            let mut origin = position.math("floor");
            let fraction = position - origin;
            if self.face.is_some() {
                // Only a linear filter crosses to another face.
                origin = origin.min(size - 1.0);
            }
            let origin =
                offsets.as_ref().map_or(origin, |offsets| origin + offsets[axis].to_float());
            let index = |at| match self.face {
                Some(_) => at,
                None => wrap(at, size, self.sampler.address_modes[axis]),
            };
            let first = index(origin);
            let beyond = || match reach {
                Reach::Gather => [index(origin + 1.0), fraction],
                // No weight may be zero, which would turn an infinite texel into NaN. So at the
                // centre of a texel both indices are that texel's.
                Reach::Filter { .. } => {
                    let between = fraction.greater(0.0);
                    let next = index(between.select(origin + 1.0, origin));
                    [next, between.select(fraction.min(1.0 - LEAST_WEIGHT), 0.5)]
                }
            };
            let [next, fraction] = linear.branch(beyond, || [first, size.like(0.0)]);
            ([first, next], fraction)
        };
        let (indices, fractions) = level.extent.iter().enumerate().map(along).unzip();
        Footprint { level, indices, fractions }
    }

    /// The texel at a corner of the footprint, whose bit for each axis picks the next index.
    fn tap(&self, footprint: &Footprint<'a>, corner: Expr<'a>) -> Texel<'a> {
        let at =
            self.view.locate(&footprint.level, &self.texel_coordinates(footprint, corner), None);
        let format = self.view.format;
        let mut texel = format.decode(self.view.read(at, false), self.ty);
        for (value, field) in texel.iter_mut().zip(format.channels) {
            let border =
                field.is_alpha.select(self.sampler.border_alpha, self.sampler.border_color);
            let border = border.resize(self.ty.as_int()).bitcast(self.ty);
            *value = (!at.inside & field.is_stored()).select(border, *value);
        }
        if let Some(reference) = self.operands.reference {
            let passed = self.compare(corner.with(reference), texel[0]);
            texel[0] = format.channels[0].is_stored().select(passed, texel[0]);
        }
        texel
    }

    fn texel_coordinates(&self, footprint: &Footprint<'a>, corner: Expr<'a>) -> Vec<Expr<'a>> {
        let pick = |(axis, &[first, next]): (_, &[_; 2])| corner.has_bit(axis).select(next, first);
        let indices: Vec<_> = (0..).zip(&footprint.indices).map(pick).collect();
        let layer = self.view.shape.arrayed.then(|| {
            let given = self.given[self.view.shape.sampling_axes() as usize];
            given.math("roundeven").clamp(0.0, (self.view.array_length() - 1).to_float()).to_int()
        });
        if let Some(face) = self.face {
            let size = footprint.level.extent[0].to_float();
            let [column, row, face] = face.fold(indices[0], indices[1], size);
            return vec![column, row, layer.map_or(face, |cube| cube * 6 + face)];
        }
        indices.into_iter().chain(layer).collect()
    }

    fn compare(&self, reference: Expr<'a>, depth: Expr<'a>) -> Expr<'a> {
        let reference =
            self.view.format.is(Numeric::Unorm).select(reference.clamp(0.0, 1.0), reference);
        // The bits of a `VkCompareOp` are the outcomes that pass: less, equal and greater.
        let op = self.sampler.compare_op;
        let passes = reference.less(depth) & op.has_bit(0)
            | reference.equals(depth) & op.has_bit(1)
            | reference.greater(depth) & op.has_bit(2);
        passes.select(depth.like(1.0), 0.0)
    }
}

impl<'a> Footprint<'a> {
    /// The share of `total` that falls to a corner.
    fn weigh(&self, corner: Expr<'a>, total: Expr<'a>) -> Expr<'a> {
        (0..).zip(&self.fractions).fold(total, |weight, (axis, &fraction)| {
            weight * corner.has_bit(axis).select(fraction, -fraction + 1.0)
        })
    }
}

/// Applies an address mode. Floats spare the integer division that no vector unit has.
fn wrap<'a>(index: Expr<'a>, size: Expr<'a>, mode: Expr<'a>) -> Expr<'a> {
    let is = |wanted: SamplerAddressMode| mode.equals(wanted.as_raw());
    let repeated = || {
        let period = is(SamplerAddressMode::REPEAT).select(size, size * 2.0);
        let phase = index - ((index + 0.5) / period).math("floor") * period;
        [phase.min(size * 2.0 - 1.0 - phase)]
    };
    let once =
        || [is(SamplerAddressMode::MIRROR_CLAMP_TO_EDGE).select(index.max(-index - 1.0), index)];
    let [index] = (is(SamplerAddressMode::REPEAT) | is(SamplerAddressMode::MIRRORED_REPEAT))
        .branch(repeated, once);
    let margin = is(SamplerAddressMode::CLAMP_TO_BORDER).select(size.like(1.0), 0.0);
    index.clamp(-margin, size - 1.0 + margin).to_int()
}
