//! Private variables that stay in memory, and all that is done with them.

use super::{Cfg, Function, Opcode, Type, Value};
use rustc_hash::FxHashMap;
use std::ops::Range;

/// An `alloca` whose address goes nowhere but into loads, stores and lifetime markers.
pub struct PrivateArray<'c> {
    pub alloca: Value<'c>,
    pub bytes: u64,
    /// The `getelementptr i8` instructions that lead to the accesses.
    pub steps: Vec<Value<'c>>,
    /// The loads and stores. None moves a pointer.
    pub accesses: Vec<Value<'c>>,
    pub lifetime_markers: Vec<Value<'c>>,
}

impl<'c> PrivateArray<'c> {
    pub fn all_in(function: Function<'c>) -> Vec<Self> {
        let entry = function.entry().into_iter().flat_map(|entry| entry.instructions());
        entry.filter_map(Self::of).collect()
    }

    pub fn of(alloca: Value<'c>) -> Option<Self> {
        let ty = alloca.allocated_type()?;
        let bytes = alloca.block()?.function().module().size_of(ty);
        let (steps, accesses, lifetime_markers) = Default::default();
        let mut array = Self { alloca, bytes, steps, accesses, lifetime_markers };
        let mut pointers = vec![alloca];
        while let Some(pointer) = pointers.pop() {
            for user in pointer.users() {
                match user.opcode()? {
                    Opcode::Gep if user.as_byte_offset().is_some() => {
                        array.steps.push(user);
                        pointers.push(user);
                    }
                    Opcode::Load | Opcode::Store if !user.moved_type().is_pointer() => {
                        array.accesses.push(user)
                    }
                    Opcode::Call if user.is_lifetime_marker() => array.lifetime_markers.push(user),
                    _ => return None,
                }
            }
        }
        Some(array)
    }

    /// The scalar type of each access.
    pub fn elements(&self) -> impl Iterator<Item = Type<'c>> {
        self.accesses.iter().map(|access| access.moved_type().scalar())
    }
}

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
