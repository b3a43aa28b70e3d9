//! Windows: one range test for all the loads that lie close together.
//!
//! If the bytes that the loads span are in range, they read the buffer. If not, they read a copy
//! with zeros in place of what is missing. Either way they need no mask and no test of their own.

use super::Vectorizer;
use super::range::BufferRange;
use crate::backend::cpu::analysis::groups::Window;
use crate::backend::cpu::costs::WINDOW_BYTES;
use crate::ir::{IntPredicate, Opcode, Value};

/// A place for a copy, and the window that uses it.
#[derive(Clone, Copy)]
pub struct Pane<'c> {
    memory: Value<'c>,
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
        let free = self.panes.iter().position(|pane| pane.open.is_none()).unwrap_or_else(|| {
            let memory = b.alloca(b.i8().array_of(WINDOW_BYTES as u64), 8);
            self.panes.push(Pane { memory, open: None });
            self.panes.len() - 1
        });
        let (term, copy) = (range.first_term(b)?, self.panes[free].memory);
        let in_copy = b.offset(copy, b.u64(window.reach.start.wrapping_neg() as u64));
        let (unit, end) = (b.int(8 * window.unit), b.u64(window.reach.end as u64));
        let copy_unit = |carried: &[Value<'c>]| {
            let (distance, offset) = (carried[0], b.add(term, carried[0]));
            let is_there = range.holds_offset(b, offset, 0..window.unit.into());
            let source = b.select(is_there, b.offset(base, offset), self.frame.zeros());
            b.store(b.load(unit, source, 1), b.offset(in_copy, distance), 1);
            let next = b.with_constant(Opcode::Add, distance, window.unit.into());
            (vec![next], b.icmp(IntPredicate::SLT, next, end))
        };
        let fill_copy = || {
            b.do_while(&[b.u64(window.reach.start as u64)], copy_unit);
            vec![in_copy]
        };
        let is_whole = range.holds(b, window.reach.clone())?;
        let origin = b.usually(is_whole, || vec![b.offset(base, term)], fill_copy)[0];
        self.panes[free].open = Some(OpenWindow { last: window.last, origin });
        Some(origin)
    }

    /// Frees the pane of the window that `load` is the last of, if any.
    pub(super) fn close_window(&mut self, load: Value<'c>) {
        self.panes.iter_mut().for_each(|pane| _ = pane.open.take_if(|open| open.last == load));
    }
}
