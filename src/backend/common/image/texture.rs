//! The first steps of software sampling, for code that leaves the rest to a texture.

use super::expression::Expr;
use super::sampler::Sampler;
use super::sampling::{depth_in, nearest_level};
use super::view::{Descriptor, Known, View};
use crate::ir::{Builder, Handle, ImageCall, Value};

/// The level of detail of a sample, with the sampler's bias and limits.
pub fn lod<'a>(b: &'a Builder<'a>, call: &ImageCall<'a>, sampler: Handle<'a>) -> Value<'a> {
    let [given, least] =
        [call.operands.lod, call.operands.min_lod].map(|it| Some(Expr { b, value: it? }));
    Sampler::described(Descriptor::Named(b, sampler)).level_of_detail(given, least).value
}

/// Moves normalised coordinates, and the level of detail if there are levels, to the centre of the
/// texel that a nearest filter takes.
pub fn centre_on_texel<'a>(
    b: &'a Builder<'a>,
    call: &ImageCall<'a>,
    coordinates: &mut [Value<'a>],
    lod: &mut Option<Value<'a>>,
) {
    let view = View::new(Descriptor::Named(b, call.image), call.shape, Known::NOTHING);
    let level = lod.map(|value| nearest_level(depth_in(&view, Expr { b, value })));
    let extent = level.map_or(view.extent.clone(), |level| view.extent_at(level.to_int()));
    for (value, size) in coordinates.iter_mut().zip(extent.into_iter().map(Expr::to_float)) {
        let (texel, step) =
            ((size * Expr { b, value: *value }).math("floor"), size.like(1.0) / size);
        *value = texel.mul_add(step, step * 0.5).value;
    }
    *lod = level.map(|level| level.value);
}
