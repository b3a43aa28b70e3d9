//! Windows: one range test for all the loads that lie close together.
//!
//! If the bytes that the loads span are in range, they read the buffer. If not, they read a copy
//! with zeros in place of what is missing. Either way they need no mask and no test of their own.

use super::Vectorizer;
use super::range::BufferRange;
use crate::backend::cpu::analysis::groups::Window;
use crate::ir::{IntPredicate, Opcode, Value};

/// A place for a copy, and the window that uses it.
#[derive(Clone, Copy)]
pub struct Pane<'c> {
    memory: Value<'c>,
    bytes: u64,
    open: Option<OpenWindow<'c>>,
}

#[derive(Clone, Copy)]
struct OpenWindow<'c> {
    /// The window's last load, which also names it.
    last: Value<'c>,
    /// Where the first lane's term points, in the buffer or in the copy.
    origin: Value<'c>,
}

impl<'c> Vectorizer<'_, 'c> {
    /// Where the first lane's term points for the loads of `window`. The first of them opens it.
    pub(super) fn look_through(
        &mut self,
        window: &Window<'c>,
        base: Value<'c>,
        range: &BufferRange<'c>,
    ) -> Option<Value<'c>> {
        let mut open = self.panes.iter().filter_map(|pane| pane.open);
        if let Some(known) = open.find(|open| open.last == window.last) {
            return Some(known.origin);
        }
        let b = self.simd;
        let length = window.reach.end.abs_diff(window.reach.start);
        let bytes = length.next_multiple_of((window.unit * b.isa.lanes()).into());
        let is_free = |pane: &Pane<'c>| pane.open.is_none() && pane.bytes >= bytes;
        let free = self.panes.iter().position(is_free).unwrap_or_else(|| {
            self.panes.push(Pane {
                memory: b.alloca(b.i8().array_of(bytes), 8),
                bytes,
                open: None,
            });
            self.panes.len() - 1
        });
        let (term, copy) = (range.first_term(b)?, self.panes[free].memory);
        let fill_copy = || {
            let start = b.with_constant(Opcode::Add, term, window.reach.start as u64);
            b.do_while(&[b.u64(0)], |carried| {
                let units = self.read_units(base, b.add(start, carried[0]), window.unit, range);
                b.store(units, b.offset(copy, carried[0]), 1);
                let step = units.ty().lanes() * window.unit;
                let next = b.with_constant(Opcode::Add, carried[0], step.into());
                (vec![next], b.icmp(IntPredicate::ULT, next, b.u64(length)))
            });
            vec![b.offset(copy, b.u64(window.reach.start.wrapping_neg() as u64))]
        };
        let is_whole = range.holds(b, window.reach.clone())?;
        let origin = b.usually(is_whole, || vec![b.offset(base, term)], fill_copy)[0];
        self.panes[free].open = Some(OpenWindow { last: window.last, origin });
        Some(origin)
    }

    /// One or more units from `offset` on, with zeros for those that are out of range.
    fn read_units(
        &self,
        base: Value<'c>,
        offset: Value<'c>,
        unit: u32,
        range: &BufferRange<'c>,
    ) -> Value<'c> {
        let b = self.simd;
        let (ty, pointer) = (b.int(8 * unit), b.offset(base, offset));
        if b.isa.masks_moves(unit) {
            let there = range.holds_units(b, offset, unit, b.isa.lanes());
            // A page that is not there is slow to skip.
            let pointer = b.select(b.any(there), pointer, self.frame.zeros());
            return b.load_masked(ty.vector(b.isa.lanes()), pointer, there);
        }
        let is_there = range.holds_offset(b, offset, 0..unit.into());
        b.load(ty, b.select(is_there, pointer, self.frame.zeros()), 1)
    }

    /// Frees the pane of the window that `load` is the last of, if any.
    pub(super) fn close_window(&mut self, load: Value<'c>) {
        self.panes.iter_mut().for_each(|pane| _ = pane.open.take_if(|open| open.last == load));
    }
}
