//! Keeps pieces of the lines that a linear filter reads, decoded and blended.
//!
//! A *strip* is a few hundred texels of a [`Line`], as a plane of floats for each channel. A tap that
//! finds its lanes in one only picks and blends along x. So each texel is decoded once for all the
//! taps of a row of invocations, whatever loops they are in. A thread has its own strips, and
//! forgets them between calls of the kernel.

use super::vectors::Vectors;
use super::windows::{Kind, Windows};
use crate::Result;
use crate::backend::common::image::{Expr, Line, Place, Texels};
use crate::backend::cpu::costs::{CACHE_LINE, STRIP_MARGIN, STRIP_TEXELS, STRIPS, USES_OF_A_STRIP};
use crate::backend::cpu::{Isa, costs, scratch};
use crate::ir::{Function, Type, Value};
use std::mem::offset_of;

/// What a strip holds. All ones is nothing.
#[repr(C)]
struct Tag {
    line: u64,
    /// The x of its first texel.
    start: u32,
    /// How many more taps must ask for it before it may be filled again. It counts on past zero.
    due: u32,
}

const TAGS_BYTES: u32 = (STRIPS * size_of::<Tag>() as u32).next_power_of_two();
const PLANE_BYTES: u32 = 4 * STRIP_TEXELS;
/// An odd number of cache lines keeps strips out of each other's cache sets.
const STRIP_BYTES: u32 = 4 * PLANE_BYTES + CACHE_LINE;

/// Gives the kernel empty strips for one pair of a view and a sampler, and returns their address.
pub fn reserve(kernel: Function<'_>) -> Result<Value<'_>> {
    let (b, start) = scratch::grow(kernel, (TAGS_BYTES + STRIPS * STRIP_BYTES).into())?;
    b.store(b.i32().vector(TAGS_BYTES / 4).ones(), start, CACHE_LINE);
    Ok(b.ptr_to_int(start, b.i64()))
}

/// The one strip that a line may be in.
pub struct Strip<'l, 'a> {
    line: &'l Line<'l, 'a>,
    isa: Isa,
    /// A bit for each channel that is kept.
    wanted: u32,
    tag: Expr<'a>,
    planes: Expr<'a>,
}

impl<'l, 'a> Strip<'l, 'a> {
    /// `all` is what [`reserve`] gave.
    pub fn of(line: &'l Line<'l, 'a>, all: Expr<'a>, isa: Isa, wanted: u32) -> Self {
        let height = line.height(costs::STRIPS_IN_A_ROW);
        // Lines that lie a power of two apart get different strips.
        let index =
            ((height + (height >> STRIPS.ilog2() as i32)) & (STRIPS as i32 - 1)).resize(all.ty());
        let tag = all + index * size_of::<Tag>() as i32;
        Self {
            line,
            isa,
            wanted,
            tag,
            planes: all + TAGS_BYTES as i32 + index * STRIP_BYTES as i32,
        }
    }

    /// The filtered texel if the strip holds what the lanes need, and else that of `otherwise`.
    pub fn sample(&self, otherwise: impl FnOnce() -> Vec<Expr<'a>>) -> Vec<Expr<'a>> {
        let b = self.tag.b;
        self.set(offset_of!(Tag, due), self.get(b.i32(), offset_of!(Tag, due)) - 1);
        let windows = self.windows(self.get(b.i32(), offset_of!(Tag, start)));
        let is_own = self.get(b.i64(), offset_of!(Tag, line)).equals(self.line.identity());
        (windows.fit & is_own).usually_on_lists(|| self.pick(&windows), otherwise)
    }

    fn pick(&self, windows: &Windows<'a>) -> Vec<Expr<'a>> {
        let planes = [0, 1, 2, 3].map(|channel| windows.read_beyond(channel * PLANE_BYTES));
        let texel =
            |at: usize| planes.each_ref().map(|plane| plane[at][0].bitcast(self.tag.b.f32()));
        self.line.sample([0, 1].map(texel)).into()
    }

    /// The same after filling it from a little before the lanes on, if they lie near each other. Two
    /// lines that fight for it would take far longer than with none, so it is filled only every few taps.
    pub fn refill_or(
        &self,
        otherwise: impl FnOnce() -> Result<Vec<Expr<'a>>>,
    ) -> Result<Vec<Expr<'a>>> {
        let (b, width) = (self.tag.b, self.isa.lanes());
        let first = self.line.columns().0[0].spread(width);
        let start = (first.with(b.lane(first.value, 0)) - STRIP_MARGIN).max(0);
        let due = self.get(b.i32(), offset_of!(Tag, due));
        let (is_due, windows) = (!due.below(USES_OF_A_STRIP + 1), self.windows(start));
        let fill = || {
            // The last texel's neighbour has no weight, but has to be finite.
            let last = (self.line.length() - start).min(STRIP_TEXELS as i32 - 1);
            start.like(0).count_up([], |round, []| {
                let done = round * width as i32;
                self.fill_register(start + done, done);
                ([], !(done + width as i32).greater(last))
            });
            self.set(offset_of!(Tag, line), self.line.identity());
            self.set(offset_of!(Tag, start), start);
            self.set(offset_of!(Tag, due), start.like(USES_OF_A_STRIP));
            self.pick(&windows)
        };
        let mut outcome = Ok(());
        let otherwise = || otherwise().map_err(|error| outcome = Err(error)).unwrap_or_default();
        let channels = (windows.fit & is_due).branch_on_lists(fill, otherwise);
        outcome.map(|()| channels)
    }

    fn fill_register(&self, x: Expr<'a>, place: Expr<'a>) {
        let (b, width) = (x.b, self.isa.lanes());
        let row = Vectors::row(self.isa, width, x);
        let texel = self.line.texels(&row, row.numbered_from(x));
        for (channel, values) in (0..).zip(texel) {
            if self.wanted >> channel & 1 != 0 && values.is_vector() {
                let bytes = (place * 4).resize(b.i64()) + (channel * PLANE_BYTES) as i32;
                b.store(values.value, b.global_pointer((self.planes + bytes).value), 4 * width);
            }
        }
    }

    /// Those of the first plane, if that begins with the texel at `start`.
    fn windows(&self, start: Expr<'a>) -> Windows<'a> {
        let ((columns, spacing), yes) = (self.line.columns(), start.flag(true));
        let (count, width) = (start.like(STRIP_TEXELS as i32), self.isa.lanes());
        let plane = Texels {
            address: self.planes,
            bytes: 4,
            count,
            is_whole: yes,
            is_only_size: true,
            in_halves: false,
            pitch: count,
        };
        let line = start.like(0) - start;
        let places = columns.map(|x| Place { line, x, has_line: yes, has_x: yes });
        Windows::new(Kind::widest(width), width, plane, &places, spacing)
    }

    fn get(&self, ty: Type<'a>, field: usize) -> Expr<'a> {
        self.tag.with(self.tag.b.load(ty, self.pointer(field), 4))
    }

    fn set(&self, field: usize, value: Expr<'a>) {
        value.b.store(value.value, self.pointer(field), 4);
    }

    fn pointer(&self, field: usize) -> Value<'a> {
        let b = self.tag.b;
        b.offset(b.global_pointer(self.tag.value), b.u64(field as u64))
    }
}
