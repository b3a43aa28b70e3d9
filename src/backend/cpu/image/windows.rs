//! Reading texels that lie near each other, as whole vectors and a permutation.
//!
//! Lanes that share a line have a *window* of twice as many texels as there are lanes. That holds a
//! row at up to twice the step, and one that is clamped or enlarged. Otherwise each half of the
//! lanes has half of that, which also serves the two rows of a vector in a narrow workgroup.

use super::columns::{self, run_type, words};
use super::vectors::readable;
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

/// The places that are read from the same two runs of as many texels as there are lanes.
struct Line<'a> {
    /// The index at which each run starts.
    starts: [Expr<'a>; 2],
    /// Where in its window each lane finds each place.
    positions: Vec<Expr<'a>>,
    is_one_window: bool,
    /// Whether each lane's places lie in its window.
    holds: Expr<'a>,
    /// Whether the runs lie within the view.
    fits: Expr<'a>,
}

/// `None` if a load for each lane is about as quick.
pub fn find<'a>(
    isa: Isa,
    width: u32,
    texels: Texels<'a>,
    places: &[Place<'a>],
    spacing: Spacing,
) -> Option<Windows<'a>> {
    let is_one_gather = isa.gathers_quickly() && texels.bytes == 4 && spacing == Spacing::Any;
    let is_wide = texels.bytes > 8 && !isa.permutes_two_registers();
    if width < Isa::Avx2.lanes() || is_wide || (is_one_gather && places[0].line.is_vector()) {
        return None;
    }
    let together = places.chunks(if spacing == Spacing::Any { 1 } else { 2 });
    let lines: Vec<_> = together.map(|places| Line::new(width, texels, places, spacing)).collect();
    let holds = lines.iter().map(|line| line.holds).reduce(|all, next| all & next)?;
    let fit = lines.iter().fold(holds.all(), |all, line| all & line.fits);
    Some(Windows { fit, texels, width, lines })
}

impl<'a> Line<'a> {
    fn new(width: u32, texels: Texels<'a>, places: &[Place<'a>], spacing: Spacing) -> Self {
        let (line, b) = (places[0].line, texels.count.b);
        // What all lanes share stays scalar, and the rest is then the same for every line.
        let shared = if line.is_vector() { line.with(b.u32(0)) } else { line };
        let own = |at: &Place<'a>| if line.is_vector() { line + at.x } else { at.x.spread(width) };
        let is_one_window = !line.is_vector() && width == Isa::Avx512.lanes();
        let (lanes, span) = if is_one_window { (width, 2 * width) } else { (width / 2, width) };
        let first = own(&places[0]);
        let start = first.with(b.swizzle(first.value, (0..width).map(|at| at / lanes * lanes)));
        let distances: Vec<_> = places.iter().map(|place| own(place) - start).collect();
        let holds = match distances[..] {
            [first, _] if spacing == Spacing::Pairs => first.below(span as i32 - 1),
            _ => (distances[0] | distances[distances.len() - 1]).below(span as i32),
        };
        let mut fits = line.flag(true);
        let mut start_at = |lane| {
            let start = shared + first.with(b.lane(first.value, lane));
            let end = start.resize(b.i64()) + span as i32;
            fits = fits & !readable(texels, places[0]).resize(b.i64()).below(end);
            start
        };
        let low = start_at(0);
        let starts = [low, if is_one_window { low + width as i32 } else { start_at(lanes) }];
        Self { starts, positions: distances, is_one_window, holds, fits }
    }
}

impl<'a> Windows<'a> {
    /// Needs them to [`fit`](Self::fit).
    pub fn read(&self) -> Vec<Words<'a>> {
        let (b, bytes, mut all) = (self.fit.b, self.texels.bytes, Vec::new());
        for Line { starts, positions, is_one_window, .. } in &self.lines {
            let load =
                |start| b.load(run_type(b, bytes, self.width), self.texels.pointer(start), 1);
            let [low, high] = starts.map(|start| columns::of_run(b, load(start), bytes));
            for &position in positions {
                let pick = |(&low, &high)| self.pick([low, high], position, *is_one_window);
                all.push(words(b, &low.iter().zip(&high).map(pick).collect::<Vec<_>>()));
            }
        }
        all
    }

    /// For each lane, the word at `position` in its window.
    fn pick(&self, columns: [Value<'a>; 2], position: Expr<'a>, is_one_window: bool) -> Value<'a> {
        let (b, width) = (position.b, self.width);
        let second = |lane: u32| if is_one_window { 0 } else { lane / (width / 2) * width };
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
