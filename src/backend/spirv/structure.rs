//! Turns a reducible control-flow graph into nested selections and loops.
//!
//! A variable, `next`, names the block that an invocation runs next. A block is written in the
//! innermost construct that holds all edges into it, under a test of `next` unless every invocation
//! goes there. So nothing breaks out of a construct, each block is written once, and invocations
//! meet as early as the graph allows, which is the lowered IR's rule for reconvergence.

use super::emitter::Emitter;
use super::scalar::{Scalar, U32};
use super::writer::{Writer, ids};
use crate::Result;
use crate::ir::{Cfg, Opcode, Value};
use spirv::{LoopControl, Op, StorageClass, Word};
use std::collections::BTreeMap;

/// Deeper selections leave their blocks to an outer one. SPIR-V allows 1023 levels with loops.
const MAX_DEPTH: usize = 100;

/// Where the invocations that have come this far will go.
#[derive(Default)]
struct Frontier {
    /// The number of edges written so far into each of those blocks.
    edges: BTreeMap<usize, usize>,
    /// The block that all go to, if `next` does not say so yet.
    unrecorded: Option<usize>,
}

impl Frontier {
    fn at(block: usize) -> Self {
        Self { edges: [(block, 1)].into(), unrecorded: Some(block) }
    }

    fn join(mut self, other: Self) -> Self {
        for (block, edges) in other.edges {
            *self.edges.entry(block).or_default() += edges;
        }
        Self { edges: self.edges, unrecorded: other.unrecorded }
    }
}

/// Writes the start of one arm of a selection.
type Arm<'a, S> = &'a dyn Fn(&mut S) -> Result<Frontier>;

struct Structurer<'s, 'w, 'c> {
    emitter: &'s mut Emitter<'w, 'c>,
    w: &'w Writer,
    cfg: &'s Cfg<'c>,
    next: Word,
    /// The loop that is being written.
    current_loop: Option<usize>,
}

pub fn write<'c>(emitter: &mut Emitter<'_, 'c>, cfg: &Cfg<'c>) -> Result<()> {
    let w = emitter.w;
    let next = w.variable(StorageClass::Function, w.ty(U32), None);
    let mut structurer = Structurer { emitter, w, cfg, next, current_loop: None };
    let frontier = structurer.block(0)?;
    structurer.sequence(frontier).map(drop)
}

impl Structurer<'_, '_, '_> {
    /// The number that stands for the end of the function.
    fn end(&self) -> usize {
        self.cfg.blocks.len()
    }

    /// The first block of the current loop that has all its forward edges written.
    fn ready(&self, frontier: &Frontier) -> Option<usize> {
        let blocks =
            self.current_loop.map_or(0..self.end(), |id| self.cfg.loops[id].blocks.clone());
        let complete = |&(&block, &edges): &(&usize, &usize)| {
            edges == self.cfg.predecessors[block].iter().filter(|&&from| from < block).count()
        };
        frontier.edges.range(blocks.start + 1..blocks.end).find(complete).map(|(&block, _)| block)
    }

    /// Writes blocks for as long as one is ready.
    fn sequence(&mut self, mut frontier: Frontier) -> Result<Frontier> {
        while let Some(block) = self.ready(&frontier) {
            frontier.edges.remove(&block);
            let reached = if frontier.edges.is_empty() {
                self.enter(block)?
            } else {
                let chosen = self.goes_to(block);
                self.selection(chosen, &[&|this| this.enter(block)])?
            };
            frontier = frontier.join(reached);
        }
        Ok(frontier)
    }

    fn goes_to(&self, block: usize) -> Scalar {
        self.w.test(Op::IEqual, self.w.load_variable(U32, self.next), self.w.u32(block as u32))
    }

    fn record(&self, frontier: &mut Frontier) {
        if let Some(block) = frontier.unrecorded.take() {
            self.w.perform(Op::Store, ids(&[self.next, self.w.u32(block as u32).id]));
        }
    }

    /// Writes an `if`, with an `else` when there are two arms.
    fn selection(&mut self, condition: Scalar, arms: &[Arm<'_, Self>]) -> Result<Frontier> {
        let w = self.w;
        let labels = [w.id(), w.id(), w.id()];
        let merge = labels[arms.len()];
        w.begin_selection(condition.id, [labels[0], labels[1]], merge);
        let mut all = Frontier::default();
        for (arm, label) in arms.iter().zip(labels) {
            w.begin_block(label);
            let depth = self.emitter.open_scope(label);
            let mut frontier = arm(self)?;
            if depth < MAX_DEPTH {
                frontier = self.sequence(frontier)?;
            }
            self.record(&mut frontier);
            self.emitter.close_scope();
            w.perform(Op::Branch, ids(&[merge]));
            all = all.join(frontier);
        }
        w.begin_block(merge);
        Ok(all)
    }

    /// Writes a block, or the whole loop that it heads.
    fn enter(&mut self, block: usize) -> Result<Frontier> {
        let Some(id) = self.cfg.headed_by(block) else { return self.block(block) };
        let w = self.w;
        let [header, body, latch, merge] = [(); 4].map(|()| w.id());
        let jump = |label| {
            w.perform(Op::Branch, ids(&[label]));
            w.begin_block(label);
        };
        jump(header);
        w.perform(Op::LoopMerge, [ids(&[merge, latch]), vec![LoopControl::NONE.into()]].concat());
        jump(body);
        let outer = self.current_loop.replace(id);
        let frontier = self.block(block)?;
        let mut frontier = self.sequence(frontier)?;
        self.current_loop = outer;
        self.record(&mut frontier);
        jump(latch);
        w.perform(Op::BranchConditional, ids(&[self.goes_to(block).id, header, merge]));
        w.begin_block(merge);
        frontier.edges.remove(&block);
        Ok(frontier)
    }

    fn block(&mut self, index: usize) -> Result<Frontier> {
        let (cfg, block) = (self.cfg, self.cfg.blocks[index]);
        self.emitter.block(block)?;
        let targets = &cfg.successors[index];
        for &target in targets {
            self.emitter.feed_phis(block, cfg.blocks[target])?;
        }
        let Some(branch) = block.terminator().filter(|_| targets.len() > 1) else {
            return Ok(Frontier::at(targets.first().copied().unwrap_or(self.end())));
        };
        let condition = self.emitter.scalar(branch.condition().unwrap_or(branch))?;
        let number = |target| cfg.index(target).unwrap_or(cfg.blocks.len());
        let targets: Vec<_> = branch.successors().into_iter().map(number).collect();
        if branch.is(Opcode::Switch) {
            return Ok(self.switch(branch, condition, &targets));
        }
        self.selection(
            condition,
            &[&|_| Ok(Frontier::at(targets[0])), &|_| Ok(Frontier::at(targets[1]))],
        )
    }

    /// Only computes `next`: `OpSwitch` would part invocations that reach one case by two values.
    fn switch(&self, switch: Value<'_>, selector: Scalar, targets: &[usize]) -> Frontier {
        let w = self.w;
        let selector = w.bits_of(selector);
        let cases = switch.cases().into_iter().zip(&targets[1..]);
        let chosen = cases.fold(w.u32(targets[0] as u32), |otherwise, ((value, _), &target)| {
            let value = w.constant(selector.kind, value.as_u64().unwrap_or(0));
            w.select(w.test(Op::IEqual, selector, value), w.u32(target as u32), otherwise)
        });
        w.perform(Op::Store, ids(&[self.next, chosen.id]));
        Frontier { edges: targets.iter().map(|&target| (target, 1)).collect(), unrecorded: None }
    }
}
