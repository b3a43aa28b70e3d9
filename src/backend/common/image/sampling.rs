//! Sampling and gathering, as in Vulkan's "Image Operations".
//!
//! The arithmetic is the same whatever is known of the view and the sampler, and so are the results.
//! Texels of an unknown format are read in a loop, so that the IR holds one copy of the long code
//! that decodes them.

use super::blend::{Blend, SNAP, Weight};
use super::cube::Face;
use super::expression::Expr;
use super::format::{Texel, Words};
use super::lanes::{Lanes, Place, Spacing};
use super::sampler::Sampler;
use super::view::{Coordinate, Descriptor, Level, View};
use crate::abi::Numeric;
use crate::ir::{Call, Dimension, ImageOperands, Type};

/// One sample or gather operation.
pub struct Sampling<'v, 'a> {
    pub view: &'v View<'a>,
    pub sampler: Sampler<'a>,
    pub lanes: &'v dyn Lanes<'a>,
    /// It has no gradients.
    pub operands: &'v ImageOperands<'a, Vec<Expr<'a>>>,
    /// The coordinates as the shader gave them.
    pub given: &'v [Expr<'a>],
    /// The type of a channel.
    pub ty: Type<'a>,
}

/// The texels of one level around the coordinates.
pub struct Footprint<'a> {
    pub level: Level<'a>,
    face: Option<Face<'a>>,
    /// The first and the next index along each axis. They are wrapped integers, except on a cube,
    /// where they are whole floats that may lie beyond the face.
    pub indices: Vec<[Coordinate<'a>; 2]>,
    pub weights: Vec<Weight<'a>>,
    /// How the two along x lie.
    pub spacing: Spacing,
}

fn face_toward<'a>(view: &View<'a>, given: &[Expr<'a>]) -> Option<Face<'a>> {
    (view.shape.dimension == Dimension::Cube).then(|| Face::toward(given))
}

/// The level of detail that the gradients along x and y stand for.
pub fn lod_of_gradients<'a>(
    view: &View<'a>,
    given: &[Expr<'a>],
    gradients: [Vec<Expr<'a>>; 2],
) -> Expr<'a> {
    let [x, y] = gradients.map(|gradient| {
        let on_face = face_toward(view, given).map(|face| face.gradient(given, &gradient));
        let steps = on_face.unwrap_or(gradient).into_iter().zip(&view.extent);
        steps.fold(given[0].like(-0.0), |sum, (change, size)| {
            let texels = change * size.to_float();
            sum + texels * texels
        })
    });
    x.max(y).max(f64::from(f32::MIN_POSITIVE)).call(Call::Log2) * 0.5
}

/// The level that sampling at `lod` would read, and `lod` with the sampler's bias.
pub fn query<'a>(view: &View<'a>, sampler: Descriptor<'a>, lod: Expr<'a>) -> [Expr<'a>; 2] {
    let sampler = Sampler::described(sampler);
    let biased = lod + sampler.lod_bias;
    let depth = depth_in(view, biased.clamp(sampler.min_lod, sampler.max_lod));
    [sampler.blends_levels.select(depth, nearest_level(depth)), biased]
}

pub fn depth_in<'a>(view: &View<'a>, lod: Expr<'a>) -> Expr<'a> {
    lod.clamp(0.0, (view.levels - 1).max(0).to_float())
}

pub fn nearest_level(depth: Expr<'_>) -> Expr<'_> {
    (depth + 0.5).math("ceil") - 1.0
}

impl<'a> Sampling<'_, 'a> {
    /// The filtered texel.
    pub fn sample(&self) -> Texel<'a> {
        let (sampler, zero) = (&self.sampler, self.view.int(0));
        let (lod, is_float) = (self.level_of_detail(), zero.flag(self.ty.is_float()));
        let linear = lod.greater(0.0).select(sampler.minifies_linearly, sampler.magnifies_linearly);
        let filter = |level| self.filter(level, linear & is_float);
        if !self.view.known.may_have_levels {
            return self.finish(filter(zero));
        }
        let depth = depth_in(self.view, lod);
        let blends = sampler.blends_levels & is_float;
        let first = blends.select((depth + SNAP).math("floor"), nearest_level(depth));
        let (weight, first) = (Weight::new(depth + SNAP - first), first.to_int());
        let has_next = blends & weight.has_next;
        if has_next.known() == Some(false) {
            return self.finish(filter(first));
        }
        self.finish(zero.count_up(self.no_texel(), |step, larger| {
            let texel = filter(first + has_next.select(step, 0));
            let blend = || self.blend().corners(&[larger, texel], &[weight.only_if(has_next)]);
            let is_first = step.equals(0);
            (is_first.branch(|| texel, blend), is_first & has_next)
        }))
    }

    /// One channel of the four texels that a linear filter would read in the first level.
    pub fn gather(&self, channel: u32) -> Texel<'a> {
        const CORNERS: [usize; 4] = [0b10, 0b11, 0b01, 0b00];
        let (zero, linear) = (self.view.int(0), self.view.int(0).flag(true));
        let texels = self.taps(&self.footprint(zero, linear, false), linear);
        CORNERS.map(|corner| self.finish(texels[corner % texels.len()])[channel as usize])
    }

    fn level_of_detail(&self) -> Expr<'a> {
        let first = |operand: &Option<Vec<Expr<'a>>>| operand.as_ref().map(|list| list[0]);
        self.sampler.level_of_detail(first(&self.operands.lod), first(&self.operands.min_lod))
    }

    /// What a loop over texels starts with.
    fn no_texel(&self) -> Texel<'a> {
        [self.given[0].with(self.ty.zero()).spread(self.lanes.width()); 4]
    }

    /// Texels are scaled after they are filtered, or else before they are compared.
    fn finish(&self, texel: Texel<'a>) -> Texel<'a> {
        if self.operands.reference.is_some() { texel } else { self.view.format.scale(texel) }
    }

    pub fn blend(&self) -> Blend<'a> {
        Blend::new(self.view.format, self.operands.reference.is_some())
    }

    fn filter(&self, level: Expr<'a>, linear: Expr<'a>) -> Texel<'a> {
        let footprint = self.footprint(level, linear, true);
        let texels = self.taps(&footprint, linear);
        linear.branch(|| self.blend().corners(&texels, &footprint.weights), || texels[0])
    }

    /// If the texels will be weighed, one that has no weight may be any other.
    pub fn footprint(&self, lod: Expr<'a>, linear: Expr<'a>, is_weighed: bool) -> Footprint<'a> {
        let (level, face) = (self.view.level(lod), face_toward(self.view, self.given));
        let coordinates = face.map_or(self.given.to_vec(), |face| face.coordinates(self.given));
        let may_clamp_early = is_weighed && face.is_none() && self.operands.offset.is_none();
        let clamps_early = |axis: usize| {
            self.sampler.address_modes[axis].clamps_to_edge() & linear.flag(may_clamp_early)
        };
        let along = |(axis, &texels): (usize, &Expr<'a>)| {
            let (size, mode) = (texels.to_float(), self.sampler.address_modes[axis]);
            let (given, clamps_early) = (coordinates[axis], clamps_early(axis));
            let scale = self.sampler.unnormalized.select(size.like(1.0), size);
            let position = match linear.known() {
                Some(false) => given * scale,
                _ => given.mul_add(scale, linear.select(size.like(SNAP - 0.5), 0.0)),
            };
            let position = clamps_early.select(position.clamp(0.0, size - 1.0), position);
            let mut origin = position.math("floor");
            let weight = Weight::new(position - origin);
            if clamps_early.known() == Some(true) {
                // What the rest gives then, by a shorter way.
                let first = position.to_int();
                let indices = [first, (first + 1).min(texels - 1)];
                return (indices.map(|at| Coordinate { at, is_confined: true }), weight);
            }
            if face.is_some() {
                // Only a linear filter crosses to another face.
                origin = origin.min(size - 1.0);
            }
            if let Some(offsets) = &self.operands.offset {
                origin = origin + offsets[axis].to_float();
            }
            let index = |at| match face {
                Some(_) => Coordinate::any(at),
                None => mode.wrap(at, size),
            };
            ([origin, origin + 1.0].map(index), weight)
        };
        let (indices, weights) = level.extent.iter().enumerate().map(along).unzip();
        let spacing = match face {
            Some(_) => Spacing::Any,
            None if clamps_early(0).known() == Some(true) => Spacing::Weighed,
            None if self.sampler.address_modes[0].keeps_order() => Spacing::Pairs,
            None => Spacing::Twos,
        };
        Footprint { level, face, indices, weights, spacing }
    }

    /// The texels at the corners of the footprint. Unless `linear`, only the first is right.
    fn taps(&self, footprint: &Footprint<'a>, linear: Expr<'a>) -> Vec<Texel<'a>> {
        let (view, zero) = (self.view, self.view.int(0));
        let read = |places: &[Place<'a>], spacing| {
            let words = view.read(self.lanes, places, spacing);
            words
                .into_iter()
                .zip(places)
                .map(|(words, &at)| self.tap(words, at))
                .collect::<Vec<_>>()
        };
        let corners = 1 << view.shape.axes();
        if linear.known() == Some(false) {
            return read(&[self.place(footprint, zero)], Spacing::Any);
        } else if view.known.format.is_some() {
            let places: Vec<_> =
                (0..corners).map(|at| self.place(footprint, view.int(at))).collect();
            return read(&places, footprint.spacing);
        }
        // From the last corner to the first, each pushing the others back.
        let last = linear.any().select(view.int(corners - 1), 0);
        let none = self.no_texel().repeat(corners as usize);
        let all = zero.count_up_on_lists(none, |step, earlier| {
            let texel = read(&[self.place(footprint, last - step)], Spacing::Any)[0];
            ([&texel, &earlier[..earlier.len() - 4]].concat(), step.less(last))
        });
        all.as_chunks().0.to_vec()
    }

    /// What the filter takes for a texel: itself, the border, or the outcome of comparing either.
    pub fn tap(&self, words: Words<'a>, at: Place<'a>) -> Texel<'a> {
        let (format, sampler) = (self.view.format, &self.sampler);
        let mut texel = format.unpack(words, self.ty);
        let modes = sampler.address_modes[..self.view.shape.axes() as usize].iter();
        let has_border = modes.fold(at.x.flag(false), |any, mode| any | mode.has_border());
        for (value, field) in texel.iter_mut().zip(format.channels) {
            let border = field.is_alpha.select(sampler.border_alpha, sampler.border_color);
            let border = format.unscale(field, border.resize(self.ty.as_int()).bitcast(self.ty));
            *value =
                (has_border & field.is_stored() & !(at.has_line & at.has_x)).select(border, *value);
        }
        if let Some(reference) = &self.operands.reference {
            texel = format.scale(texel);
            let passed = self.compare(reference[0], texel[0]);
            texel[0] = format.channels[0].is_stored().select(passed, texel[0]);
        }
        texel
    }

    /// A corner of the footprint, whose bit for each axis picks the next index.
    fn place(&self, footprint: &Footprint<'a>, corner: Expr<'a>) -> Place<'a> {
        let pick = |(axis, &[first, next]): (_, &[Coordinate<'a>; 2])| Coordinate {
            at: corner.has_bit(axis).select(next.at, first.at),
            ..first
        };
        let mut coordinates: Vec<_> = (0..).zip(&footprint.indices).map(pick).collect();
        let layer = self.view.shape.arrayed.then(|| {
            let given = self.given[self.view.shape.sampling_axes() as usize];
            given.math("roundeven").clamp(0.0, (self.view.array_length() - 1).to_float()).to_int()
        });
        if let Some(face) = footprint.face {
            let size = footprint.level.extent[0].to_float();
            let [column, row, face] = face.fold(coordinates[0].at, coordinates[1].at, size);
            let layer = layer.map_or(face, |cube| cube * 6 + face);
            coordinates = [column, row, layer].map(Coordinate::any).into();
        } else {
            coordinates.extend(layer.map(Coordinate::any));
        }
        self.view.locate(&footprint.level, &coordinates, None)
    }

    fn compare(&self, reference: Expr<'a>, depth: Expr<'a>) -> Expr<'a> {
        let reference =
            self.view.format.is(Numeric::Unorm).select(reference.clamp(0.0, 1.0), reference);
        let op = self.sampler.compare_op;
        let passes = reference.less(depth) & op.has_bit(0)
            | reference.equals(depth) & op.has_bit(1)
            | reference.greater(depth) & op.has_bit(2);
        passes.select(depth.like(1.0), 0.0)
    }
}
