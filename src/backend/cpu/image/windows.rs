//! Reading texels that lie near each other, as whole vectors and a permutation.
//!
//! Each half of the lanes has a *window* of as many texels as there are lanes. That holds a row at
//! up to twice the step, a row that is clamped, mirrored or enlarged, and the two rows of a vector
//! in a narrow workgroup.

use super::columns::{self, run_type, words};
use crate::backend::common::image::{Expr, Place, Spacing, Texels, Words};
use crate::backend::cpu::Isa;
use crate::ir::Value;

pub struct Windows<'a> {
    /// Whether they lie within the view and hold every lane's texel.
    pub fit: Expr<'a>,
    texels: Texels<'a>,
    width: u32,
    lines: Vec<Line<'a>>,
}

/// The places that share two windows.
struct Line<'a> {
    /// The index at which each window starts.
    starts: [Expr<'a>; 2],
    /// Where in its window each lane finds each place.
    positions: Vec<Expr<'a>>,
}

/// `None` if the instructions would be slower than a load for each lane.
pub fn find<'a>(
    isa: Isa,
    width: u32,
    texels: Texels<'a>,
    places: &[Place<'a>],
    spacing: Spacing,
) -> Option<Windows<'a>> {
    if width < Isa::Avx2.lanes() || (texels.bytes > 8 && !isa.permutes_two_registers()) {
        return None;
    }
    let together = if spacing == Spacing::Any { 1 } else { 2 };
    let lines: Vec<_> = places.chunks(together).map(|places| Line::new(width, places)).collect();
    let b = texels.count.b;
    let count = texels.count.with(b.lane(texels.count.value, 0)).resize(b.i64());
    let ends =
        lines.iter().flat_map(|line| line.starts).map(|at| at.resize(b.i64()) + width as i32);
    let farthest = lines.iter().flat_map(|line| line.positions.clone()).reduce(|a, b| a | b)?;
    let fit = ends.fold(farthest.below(width as i32).all(), |fit, end| fit & !count.below(end));
    Some(Windows { fit, texels, width, lines })
}

impl<'a> Line<'a> {
    fn new(width: u32, places: &[Place<'a>]) -> Self {
        let (line, half) = (places[0].line, width / 2);
        // What all lanes share stays scalar, and the rest is then the same for every line.
        let shared = if line.is_vector() { line.with(line.b.u32(0)) } else { line };
        let own = |at: &Place<'a>| if line.is_vector() { line + at.x } else { at.x.spread(width) };
        let (b, first) = (line.b, own(&places[0]));
        let in_half = |lane| b.swizzle(first.value, (0..width).map(|at| at / half * half + lane));
        let start = first.with(b.math("smin", &[in_half(0), in_half(half - 1)]));
        Self {
            starts: [0, half].map(|lane| shared + start.with(b.lane(start.value, lane))),
            positions: places.iter().map(|place| own(place) - start).collect(),
        }
    }
}

impl<'a> Windows<'a> {
    /// Needs them to [`fit`](Self::fit).
    pub fn read(&self) -> Vec<Words<'a>> {
        let (b, bytes, mut all) = (self.fit.b, self.texels.bytes, Vec::new());
        for Line { starts, positions } in &self.lines {
            let load =
                |start| b.load(run_type(b, bytes, self.width), self.texels.pointer(start), 1);
            let [low, high] = starts.map(|start| columns::of_run(b, load(start), bytes));
            for &position in positions {
                let pick = |(&low, &high)| self.pick([low, high], position);
                all.push(words(b, &low.iter().zip(&high).map(pick).collect::<Vec<_>>()));
            }
        }
        all
    }

    /// For each lane, the word at `position` in the column of its half.
    fn pick(&self, columns: [Value<'a>; 2], position: Expr<'a>) -> Value<'a> {
        let (b, width) = (position.b, self.width);
        let second = |lane: u32| lane / (width / 2) * width;
        if width == Isa::Avx512.lanes() {
            let seconds: Vec<_> = (0..width).map(|lane| b.u32(second(lane))).collect();
            let index = position | position.with(Value::const_vector(&seconds));
            let arguments = [columns[0], index.value, columns[1]];
            return b.call_intrinsic("x86.avx512.vpermi2var.d.512", &[], &arguments);
        }
        let permute = |column| b.call_intrinsic("x86.avx2.permd", &[], &[column, position.value]);
        b.shuffle(permute(columns[0]), permute(columns[1]), (0..width).map(|at| at + second(at)))
    }
}
