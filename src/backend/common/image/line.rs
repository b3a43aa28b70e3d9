//! A linear filter whose lanes all have the same y, in its two steps.
//!
//! Blending the two rows does not depend on x, so neighbouring lanes and taps can share that step.
//! The results are the bits of [`Sampling::sample`].

use super::expression::Expr;
use super::format::Texel;
use super::lanes::{Lanes, Spacing};
use super::sampling::{Footprint, Sampling};
use super::view::Coordinate;

/// The line that the lanes sample, which is a row of texels or a blend of two.
pub struct Line<'v, 'a> {
    sampling: &'v Sampling<'v, 'a>,
    footprint: Footprint<'a>,
}

impl<'v, 'a> Line<'v, 'a> {
    pub(super) fn new(sampling: &'v Sampling<'v, 'a>) -> Self {
        let zero = sampling.view.int(0);
        Self { sampling, footprint: sampling.footprint(zero, zero.flag(true), true) }
    }

    /// The number of its texels.
    pub fn length(&self) -> Expr<'a> {
        self.footprint.level.extent[0]
    }

    /// The two texels of it that each lane takes.
    pub fn columns(&self) -> ([Expr<'a>; 2], Spacing) {
        (self.footprint.indices[0].map(|it| it.at), self.footprint.spacing)
    }

    /// An `i64` that no other line of the view has. It is never -1.
    pub fn identity(&self) -> Expr<'a> {
        let [first, next] = self.footprint.indices[1].map(|it| it.at);
        let (int, long) = (first.ty(), first.b.i64());
        // The next row is this one, a neighbour or the top one, so its direction is enough. A share
        // is below 1, which leaves two bits for that.
        let direction = next.greater(first).resize(int) | next.less(first).resize(int) << 1;
        let share = self.footprint.weights[1].of_next().bitcast(int);
        first.resize(long) << 32 | (direction << 30 | share).resize(long)
    }

    /// Where it lies, in whole steps of which a row has `steps`.
    pub fn height(&self, steps: i32) -> Expr<'a> {
        let between = self.footprint.weights[1].of_next() * f64::from(steps);
        self.footprint.indices[1][0].at * steps + between.to_int()
    }

    /// Its texels at `x`, which are zeros beyond its end.
    pub fn texels(&self, lanes: &dyn Lanes<'a>, x: Expr<'a>) -> Texel<'a> {
        let (view, weight) = (self.sampling.view, self.footprint.weights[1]);
        let in_row = |row: usize| {
            let coordinates = [Coordinate::any(x), self.footprint.indices[1][row]];
            let place = view.locate(&self.footprint.level, &coordinates, None);
            self.sampling.tap(view.read(lanes, &[place], Spacing::Any)[0], place)
        };
        let (first, surely) = (in_row(0), weight.only_if(x.flag(true)));
        let blend = || self.sampling.blend().corners(&[first, in_row(1)], &[surely]);
        weight.has_next.branch(blend, || first)
    }

    /// The filtered texel, from those at the [`columns`](Self::columns). Shaders often sample on their
    /// centres, so that no lane needs the second. Of `stored`, only the channels that it has are read.
    pub fn sample(&self, stored: [Texel<'a>; 2]) -> Texel<'a> {
        let (format, weight) = (self.sampling.view.format, self.footprint.weights[0]);
        let missing = format.unpack([self.length().like(0); 4], self.sampling.ty);
        let both = stored.map(|texel| {
            std::array::from_fn(|at| format.channels[at].is_stored().select(texel[at], missing[at]))
        });
        let blend = || self.sampling.blend().corners(&both, &[weight]);
        format.scale(weight.has_next.any().branch(blend, || both[0]))
    }
}
