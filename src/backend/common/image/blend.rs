//! Linear interpolation that never leaves the range of the texels that have weight.
//!
//! A weight is a multiple of 2^-13, so its complement is exact, and so is its product with a half.

use super::expression::Expr;
use super::format::{Format, Texel};
use crate::abi::Numeric;

/// A coordinate so near a texel's centre is on it. It would miss by less if only rounding moved it.
pub const SNAP: f64 = 1.0 / 2048.0;

/// The floats from this one to its double are the multiples of 2^-13.
const ROUNDER: f64 = 1024.0;

/// Where a coordinate lies between a texel and the next.
#[derive(Clone, Copy)]
pub struct Weight<'a> {
    /// Whether the next texel counts at all.
    pub has_next: Expr<'a>,
    /// How much it counts then, which is less than 1.
    share: Expr<'a>,
}

impl<'a> Weight<'a> {
    /// `past` is the coordinate plus [`SNAP`], less the floor of that.
    pub fn new(past: Expr<'a>) -> Self {
        Self { has_next: past.greater(2.0 * SNAP), share: past + (ROUNDER - SNAP) - ROUNDER }
    }

    pub fn only_if(self, has_next: Expr<'a>) -> Self {
        Self { has_next, ..self }
    }

    /// How much the next texel counts.
    pub fn of_next(self) -> Expr<'a> {
        self.has_next.select(self.share, 0.0)
    }

    /// For values that are finite and far from the greatest float.
    fn small(self, first: Expr<'a>, next: Expr<'a>) -> Expr<'a> {
        (next - first).mul_add(self.of_next(), first)
    }

    /// For any floats. Unless they `are_halves`, equal ones could round to another.
    fn any(self, first: Expr<'a>, next: Expr<'a>, are_halves: Expr<'a>) -> Expr<'a> {
        let mixes = self.has_next & (are_halves | !first.equals(next));
        let rest = self.share.like(1.0) - self.share;
        // Each choice is between an operation and its own operand, so it is only a mask.
        let part = match are_halves.known() {
            Some(true) => first * mixes.select(rest, 1.0),
            _ => mixes.select(first * rest, first),
        };
        mixes.select(next.mul_add(self.share, part), part)
    }
}

/// What is known of the values that are interpolated.
#[derive(Clone, Copy)]
pub struct Blend<'a> {
    may_be_huge: Expr<'a>,
    are_halves: Expr<'a>,
}

impl<'a> Blend<'a> {
    /// For the texels of `format`, or for the outcomes of comparing them.
    pub fn new(format: Format<'a>, is_compared: bool) -> Self {
        let are_halves = format.is(Numeric::SmallFloat);
        let are_floats = format.is(Numeric::Float) | are_halves;
        Self { may_be_huge: are_floats & are_floats.flag(!is_compared), are_halves }
    }

    /// Interpolates between the corners of a box, whose index has a bit for each axis. The last
    /// axis comes first, so that a [`Line`](super::Line) is a step on the way.
    pub fn corners(self, texels: &[Texel<'a>], weights: &[Weight<'a>]) -> Texel<'a> {
        let all = |between: &dyn Fn(Weight<'a>, Expr<'a>, Expr<'a>) -> Expr<'a>| {
            let halve = |corners: Vec<Expr<'a>>, &weight| {
                let (firsts, nexts) = corners.split_at(corners.len() / 2);
                let of_pair = |(&first, &next): (&Expr<'a>, &Expr<'a>)| {
                    if first.value == next.value { first } else { between(weight, first, next) }
                };
                firsts.iter().zip(nexts).map(of_pair).collect()
            };
            std::array::from_fn(|channel| {
                weights.iter().rfold(texels.iter().map(|texel| texel[channel]).collect(), halve)[0]
            })
        };
        let any = |weight: Weight<'a>, first, next| weight.any(first, next, self.are_halves);
        self.may_be_huge.branch(|| all(&any), || all(&Weight::small))
    }
}
