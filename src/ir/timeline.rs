//! When each private array is live.

use super::{Cfg, PrivateArray, Value};
use rustc_hash::FxHashMap;
use std::ops::Range;

/// Numbers the instructions, so that an invocation goes back in number only by repeating a loop.
pub struct Timeline<'c> {
    cfg: Cfg<'c>,
    times: FxHashMap<Value<'c>, usize>,
    /// The time at which each block starts, and then the end.
    starts: Vec<usize>,
}

impl<'c> Timeline<'c> {
    pub fn new(cfg: Cfg<'c>) -> Self {
        let (mut times, mut starts) = (FxHashMap::default(), vec![0]);
        for block in &cfg.blocks {
            times.extend(block.instructions().zip(times.len()..));
            starts.push(times.len());
        }
        Self { cfg, times, starts }
    }

    /// Without markers, an array that a loop uses may carry values from each round to the next.
    pub fn life_of(&self, array: &PrivateArray<'c>) -> Option<Range<usize>> {
        let during = |&instruction: &Value<'c>| {
            let outermost = self.cfg.loops_around(self.cfg.block_of(instruction)?).last();
            Some(match outermost.filter(|_| array.lifetime_markers.is_empty()) {
                Some(id) => {
                    let blocks = &self.cfg.loops[id].blocks;
                    self.starts[blocks.start]..self.starts[blocks.end]
                }
                None => self.times[&instruction]..self.times[&instruction] + 1,
            })
        };
        let uses = array.accesses.iter().chain(&array.lifetime_markers).filter_map(during);
        uses.reduce(|a, b| a.start.min(b.start)..a.end.max(b.end))
    }
}
