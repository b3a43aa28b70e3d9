//! A weighted mean of texels that never leaves their range.
//!
//! Rounded weights and products do not add up to exactly 1. A plain sum would change equal texels,
//! pass the ends of a normalized format, and overflow beside the greatest float.

use super::expression::Expr;
use super::format::Texel;
use crate::ir::FastMath;

/// The texels that a filter has read so far.
#[derive(Clone, Copy)]
pub struct Blend<'a> {
    pub sum: Texel<'a>,
    least: Texel<'a>,
    greatest: Texel<'a>,
}

impl<'a> Blend<'a> {
    /// `like` is any float.
    pub fn empty(like: Expr<'a>) -> Self {
        // Adding to -0 changes nothing, so a lone texel comes through bit for bit.
        let [sum, least, greatest] =
            [-0.0, f64::INFINITY, f64::NEG_INFINITY].map(|start| [like.like(start); 4]);
        Self { sum, least, greatest }
    }

    pub fn with(self, texel: Texel<'a>, weight: Expr<'a>) -> Self {
        // One instruction each, on every target. What they make of a NaN does not matter.
        let extreme = |name, so_far: Texel<'a>, index: usize| {
            let extreme = weight.b.math(name, &[texel[index].value, so_far[index].value]);
            weight.with(extreme.with_fast_math(FastMath::APPROXIMATE))
        };
        Self {
            sum: std::array::from_fn(|index| self.sum[index] + texel[index] * weight),
            least: std::array::from_fn(|index| extreme("minnum", self.least, index)),
            greatest: std::array::from_fn(|index| extreme("maxnum", self.greatest, index)),
        }
    }

    /// The mean. The sum is the limit of each comparison, so that a NaN in it stays.
    pub fn texel(self) -> Texel<'a> {
        std::array::from_fn(|index| {
            self.greatest[index].min(self.least[index].max(self.sum[index]))
        })
    }
}

/// The form that a loop carries.
type Scalars<'a> = [Expr<'a>; 12];

impl<'a> From<Blend<'a>> for Scalars<'a> {
    fn from(Blend { sum, least, greatest }: Blend<'a>) -> Self {
        std::array::from_fn(|index| [sum, least, greatest][index / 4][index % 4])
    }
}

impl<'a> From<Scalars<'a>> for Blend<'a> {
    fn from(scalars: Scalars<'a>) -> Self {
        let [sum, least, greatest] =
            [0, 4, 8].map(|start| std::array::from_fn(|index| scalars[start + index]));
        Self { sum, least, greatest }
    }
}
