//! Picks the sets of blocks that become functions.
//!
//! A region grows from its root by blocks whose predecessors it has all, so it has one entry. It
//! takes first what dominates least, which leaves it few exits. A loop that fits a region is never
//! cut, so no call is made in each round of a small loop.

use crate::ir::{Cfg, Opcode, Value};
use rustc_hash::FxHashMap;
use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::ops::Range;

/// Less than this part of a full region is a scrap, which is not worth a call of its own.
const SCRAPS_IN_A_REGION: usize = 8;

/// Disjoint regions of about `size` instructions, each with its root first.
pub fn choose(cfg: &Cfg<'_>, size: usize) -> Vec<Vec<usize>> {
    let chooser = Chooser::new(cfg, size);
    let (mut regions, mut taken) = (Vec::new(), vec![false; cfg.blocks.len()]);
    for root in 1..cfg.blocks.len() {
        let in_small_loop = cfg.loop_of[root].is_some_and(|id| chooser.fits(id));
        if !taken[root] && !in_small_loop && chooser.is_movable(root) {
            let (region, size) = chooser.grow(root);
            if size >= chooser.scrap {
                region.iter().for_each(|&block| taken[block] = true);
                regions.push(region);
            }
        }
    }
    regions
}

struct Chooser<'a, 'c> {
    cfg: &'a Cfg<'c>,
    size: usize,
    scrap: usize,
    /// The instructions before each block, and then all.
    starts: Vec<usize>,
    /// The instructions that each block dominates.
    dominated: Vec<usize>,
}

impl<'a, 'c> Chooser<'a, 'c> {
    fn new(cfg: &'a Cfg<'c>, size: usize) -> Self {
        let mut dominated: Vec<_> = cfg.blocks.iter().map(|b| b.instructions().count()).collect();
        let mut starts = vec![0];
        dominated.iter().for_each(|length| starts.push(starts[starts.len() - 1] + length));
        for block in (1..cfg.blocks.len()).rev() {
            dominated[cfg.dominator[block]] += dominated[block];
        }
        Self { cfg, size, scrap: size / SCRAPS_IN_A_REGION, starts, dominated }
    }

    fn size_of(&self, blocks: &Range<usize>) -> usize {
        self.starts[blocks.end] - self.starts[blocks.start]
    }

    fn fits(&self, id: usize) -> bool {
        self.size_of(&self.cfg.loops[id].blocks) <= self.size
    }

    fn is_movable(&self, block: usize) -> bool {
        let stays = |i: Value<'c>| matches!(i.opcode(), Some(Opcode::Alloca | Opcode::Ret));
        !self.cfg.blocks[block].instructions().any(stays)
    }

    /// The blocks that join a region together with `block`: itself, or the loop that it heads.
    fn unit(&self, block: usize) -> Range<usize> {
        let small = self.cfg.headed_by(block).filter(|&id| self.fits(id));
        small.map_or(block..block + 1, |id| self.cfg.loops[id].blocks.clone())
    }

    /// Whether a block that the region of `root` has all ways to may join it.
    fn admits(&self, root: usize, block: usize) -> bool {
        let cfg = self.cfg;
        // What follows the root's loop would run as each invocation leaves, not once all have.
        let is_outside = cfg.loop_of[root].is_some_and(|id| !cfg.loops[id].blocks.contains(&block));
        let may_run_early = || {
            let mut all = cfg.blocks[self.unit(block)].iter().flat_map(|at| at.instructions());
            self.dominated[block] <= self.scrap && !all.any(is_convergent)
        };
        cfg.headed_by(block).is_none_or(|id| self.fits(id))
            && self.is_movable(block)
            && (!is_outside || may_run_early())
    }

    /// The blocks of a region, and its size.
    fn grow(&self, root: usize) -> (Vec<usize>, usize) {
        let cfg = self.cfg;
        let (mut region, mut size) = (Vec::new(), 0);
        let mut ready = BinaryHeap::from([Reverse((0, root))]);
        let mut missing_edges = FxHashMap::default();
        while let Some(Reverse((weight, block))) = ready.pop() {
            // A full region still takes scraps, and a loop whose preheader it has.
            if weight != 0 && size >= if weight > self.scrap { self.size } else { 2 * self.size } {
                break;
            }
            let unit = self.unit(block);
            size += self.size_of(&unit);
            region.extend(unit.clone());
            let targets = unit.clone().flat_map(|from| &cfg.successors[from]);
            for &to in targets.filter(|&&to| to >= unit.end) {
                let forward = || cfg.predecessors[to].partition_point(|&from| from < to);
                let missing = missing_edges.entry(to).or_insert_with(forward);
                *missing -= 1;
                if *missing == 0 && self.admits(root, to) {
                    let weight = if cfg.headed_by(to).is_some() { 0 } else { self.dominated[to] };
                    ready.push(Reverse((weight, to)));
                }
            }
        }
        (region, size)
    }
}

/// Whether it may matter which invocations run the instruction together.
fn is_convergent(instruction: Value<'_>) -> bool {
    instruction.is(Opcode::Call)
        && instruction.callee().is_none_or(|callee| callee.has_attribute("convergent"))
}
