//! The cells in the host's memory where the GPU writes timestamps.
#![allow(unsafe_code, reason = "reads memory that the GPU has written")]

use super::Context;
use crate::error::Result;
use crate::memory::{Memory, Span};
use std::sync::Arc;

const CELLS: u64 = 4096;
const CELL_BYTES: u64 = size_of::<u64>() as u64;

#[derive(Default)]
pub struct Clock {
    cells: Option<Arc<Memory>>,
    used: u64,
}

/// A cell that will hold a time.
pub struct Reading {
    cells: Arc<Memory>,
    offset: u64,
    tick_nanoseconds: u64,
}

impl Clock {
    /// Starts at the first cell again if nothing is unread, so that a chain repeats exactly.
    pub(super) fn reserve(&mut self, Context { runtime, facts, .. }: &Context) -> Result<Reading> {
        if self.cells.as_ref().is_some_and(|cells| Arc::strong_count(cells) == 1) {
            self.used = 0;
        }
        let cells = match self.cells.clone().filter(|_| self.used < CELLS) {
            Some(cells) => cells,
            None => {
                let bytes = CELLS * CELL_BYTES;
                self.used = 0;
                Arc::new(Memory::new(runtime.allocate_on_host(bytes)?, bytes))
            }
        };
        self.cells = Some(cells.clone());
        self.used += 1;
        let offset = (self.used - 1) * CELL_BYTES;
        Ok(Reading { cells, offset, tick_nanoseconds: facts.tick_nanoseconds })
    }
}

impl Reading {
    pub fn cell(&self) -> Span {
        self.cells.span(self.offset, CELL_BYTES)
    }

    /// Is asked once the launch that writes the cell is over.
    pub fn nanoseconds(&self) -> u64 {
        // SAFETY: the cell lies in the allocation, is aligned, and is written by nothing now.
        let ticks =
            self.cells.map(self.offset).map(|cell| unsafe { cell.0.cast::<u64>().read_volatile() });
        ticks.unwrap_or(0).wrapping_mul(self.tick_nanoseconds)
    }
}
