//! Computes a value again at an earlier place, from what is known there.

use crate::ir::{self, Builder, Cfg, Effects, Opcode, Value};
use rustc_hash::{FxHashMap, FxHashSet};

/// The longest chain of instructions that is followed.
const MOST_DEPTH: u32 = 48;

/// Tells what can be computed at the start of a block.
pub struct Reach<'a, 'c> {
    cfg: &'a Cfg<'c>,
    /// For each value, the first block at whose start it can be computed.
    earliest: FxHashMap<Value<'c>, usize>,
}

impl<'a, 'c> Reach<'a, 'c> {
    pub fn new(cfg: &'a Cfg<'c>) -> Self {
        Self { cfg, earliest: FxHashMap::default() }
    }

    /// `block` must dominate a use of `value`.
    pub fn has(&mut self, value: Value<'c>, block: usize) -> bool {
        self.earliest(value, MOST_DEPTH) <= block
    }

    /// The phis of a loop's header whose next values are known as a round starts.
    pub fn counters(&mut self, header: usize) -> Vec<Value<'c>> {
        let mut phis = self.cfg.blocks[header].phis();
        phis.retain(|phi| phi.operands().into_iter().all(|value| self.has(value, header)));
        phis
    }

    /// Whether a value of a loop follows from its [counters](Self::counters) alone, so that it is known
    /// for the next round too.
    pub fn follows_counters(&mut self, value: Value<'c>, header: usize) -> bool {
        if !self.has(value, header) {
            return false;
        }
        let (cfg, counters, mut seen) = (self.cfg, self.counters(header), FxHashSet::default());
        let is_inside = |value| cfg.block_of(value).is_some_and(|block| block >= header);
        let mut pending = vec![value];
        while let Some(value) = pending.pop() {
            if is_inside(value) && seen.insert(value) && !counters.contains(&value) {
                if value.is(Opcode::Phi) {
                    return false;
                }
                pending.extend(value.operands());
            }
        }
        true
    }

    /// Blocks on one chain of dominators are numbered in order, so a number says enough.
    fn earliest(&mut self, value: Value<'c>, depth: u32) -> usize {
        let Some(block) = self.cfg.block_of(value) else { return 0 };
        if let Some(&known) = self.earliest.get(&value) {
            return known;
        }
        let earliest = match value.is(Opcode::Phi) {
            true => block,
            false if depth == 0 || !is_repeatable(value) => block + 1,
            false => value
                .operands()
                .into_iter()
                .map(|it| self.earliest(it, depth - 1))
                .max()
                .unwrap_or(0),
        };
        self.earliest.insert(value, earliest);
        earliest
    }
}

/// Whether it may also run where the shader would not run it.
pub fn is_repeatable(instruction: Value<'_>) -> bool {
    use Opcode::*;
    let (Some(opcode), call) = (instruction.opcode(), ir::Call::of(instruction)) else {
        return false;
    };
    match call.map(ir::Call::effects) {
        Some(Effects::Speculatable) => true,
        Some(Effects::Pure) => {
            instruction.operands().iter().all(|operand| operand.is_constant())
                && !call.is_some_and(ir::Call::loads_buffer)
        }
        Some(_) => false,
        None if opcode == Call => {
            instruction.callee().is_some_and(|it| it.has_attribute("speculatable"))
        }
        None => {
            opcode.is_binary()
                || opcode.is_cast()
                || matches!(
                    opcode,
                    ICmp | FCmp
                        | FNeg
                        | Select
                        | Freeze
                        | Gep
                        | ExtractElement
                        | InsertElement
                        | ShuffleVector
                )
        }
    }
}

/// Copies instructions to the builder's place.
pub struct Copier<'a, 'c> {
    b: &'a Builder<'c>,
    /// Whether a value can be used there as it is.
    is_known: &'a dyn Fn(Value<'c>) -> bool,
    pub copies: FxHashMap<Value<'c>, Value<'c>>,
}

impl<'a, 'c> Copier<'a, 'c> {
    pub fn new(b: &'a Builder<'c>, is_known: &'a dyn Fn(Value<'c>) -> bool) -> Self {
        Self { b, is_known, copies: FxHashMap::default() }
    }

    pub fn get(&mut self, value: Value<'c>) -> Value<'c> {
        match self.copies.get(&value) {
            Some(&copy) => copy,
            None if (self.is_known)(value) => value,
            None => {
                let copy = self.copy(value);
                self.copies.insert(value, copy);
                copy
            }
        }
    }

    /// Makes a new copy, which is not remembered.
    pub fn copy(&mut self, instruction: Value<'c>) -> Value<'c> {
        let copy = instruction.duplicate();
        for (index, operand) in (0..).zip(instruction.operands()) {
            copy.set_operand(index, self.get(operand));
        }
        self.b.insert(copy)
    }
}
