//! The control-flow graph of a function, with its dominators and natural loops.
//!
//! Reachable blocks are numbered in a reverse post-order in which each loop is one run of numbers
//! that starts at its header. So in a reducible graph, only an edge to a header goes backward.

use super::{Block, Function, Value};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;
use std::ops::Range;

type Edges = SmallVec<[usize; 2]>;

/// A natural loop.
#[derive(Debug, Clone)]
pub struct Loop {
    /// Its blocks, nested loops included. The first is the header.
    pub blocks: Range<usize>,
    /// The loop around it, as an index into [`Cfg::loops`].
    pub parent: Option<usize>,
}

/// A snapshot of a function's control flow. Block 0 is the entry.
pub struct Cfg<'c> {
    pub blocks: Vec<Block<'c>>,
    /// The distinct targets of each block.
    pub successors: Vec<Edges>,
    /// The distinct sources of each block.
    pub predecessors: Vec<Edges>,
    /// The immediate dominator of each block. The entry is its own.
    pub dominator: Vec<usize>,
    /// The loops, in the order of their headers, so outer before inner.
    pub loops: Vec<Loop>,
    /// The innermost loop of each block.
    pub loop_of: Vec<Option<usize>>,
    index: FxHashMap<Block<'c>, usize>,
}

impl<'c> Cfg<'c> {
    pub fn new(function: Function<'c>) -> Self {
        let mut cfg = Self::with_order(reverse_post_order(function));
        let order = keep_loops_together(&cfg.innermost_headers());
        if !order.is_sorted() {
            cfg = Self::with_order(order.into_iter().map(|block| cfg.blocks[block]).collect());
        }
        cfg.find_dominators();
        cfg.find_loops();
        cfg
    }

    /// The number of a block, if it is reachable.
    pub fn index(&self, block: Block<'c>) -> Option<usize> {
        self.index.get(&block).copied()
    }

    /// The number of an instruction's block, if it is reachable.
    pub fn block_of(&self, instruction: Value<'c>) -> Option<usize> {
        self.index(instruction.block()?)
    }

    /// Every reachable instruction, in the order of the blocks.
    pub fn instructions(&self) -> impl Iterator<Item = Value<'c>> {
        self.blocks.iter().flat_map(|block| block.instructions())
    }

    pub fn instructions_in(&self, cycle: &Loop) -> impl Iterator<Item = Value<'c>> + use<'_, 'c> {
        self.blocks[cycle.blocks.clone()].iter().flat_map(|block| block.instructions())
    }

    /// Whether `value` is an instruction of the loop.
    pub fn holds(&self, cycle: &Loop, value: Value<'c>) -> bool {
        self.block_of(value).is_some_and(|block| cycle.blocks.contains(&block))
    }

    /// For each block, whether it is a goal or has a way to one.
    pub fn reaching(&self, is_goal: impl Fn(usize) -> bool) -> Vec<bool> {
        flood(&self.predecessors, (0..self.blocks.len()).filter(|&block| is_goal(block)).collect())
    }

    /// For each block, whether a way of at least one edge leads to it from a source.
    pub fn reached_from(&self, is_source: impl Fn(usize) -> bool) -> Vec<bool> {
        let sources = (0..self.blocks.len()).filter(|&block| is_source(block));
        flood(&self.successors, sources.flat_map(|block| self.successors[block].clone()).collect())
    }

    pub fn dominates(&self, above: usize, mut below: usize) -> bool {
        while below > above {
            below = self.dominator[below];
        }
        above == below
    }

    /// The last block that dominates both.
    pub fn common_dominator(&self, mut one: usize, mut other: usize) -> usize {
        while one != other {
            (one, other) = (self.dominator[one.max(other)], one.min(other));
        }
        one
    }

    /// For each block, the first later one that every way to the end passes. The end itself has the
    /// number after the last block's. A back edge counts as a way to each exit of its loop.
    pub fn post_dominators(&self) -> Vec<usize> {
        let end = self.blocks.len();
        let mut nearest = vec![end; end];
        for block in (0..end).rev() {
            let mut targets = self.successors[block].to_vec();
            while let Some(back) = targets.iter().position(|&to| to <= block) {
                let left = self.headed_by(targets.swap_remove(back));
                let exits = left.into_iter().flat_map(|id| self.exits(id).map(|(_, to)| to));
                targets.extend(exits);
            }
            let common = targets.into_iter().reduce(|mut a, mut b| {
                while a != b {
                    if a < b { a = nearest[a] } else { b = nearest[b] }
                }
                a
            });
            nearest[block] = common.unwrap_or(end);
        }
        nearest
    }

    /// The blocks from `first` on that run once whenever it does, and only then.
    pub fn run_once_with(&self, first: usize) -> FxHashSet<usize> {
        let post_dominators = self.post_dominators();
        std::iter::successors(Some(first), |&at| post_dominators.get(at).copied())
            .take_while(|&at| at < self.blocks.len() && self.dominates(first, at))
            .filter(|&at| self.loop_of[at].is_none())
            .collect()
    }

    /// Whether every cycle is entered through one block only.
    pub fn is_reducible(&self) -> bool {
        let mut blocks = self.successors.iter().enumerate();
        blocks
            .all(|(from, targets)| targets.iter().all(|&to| to > from || self.dominates(to, from)))
    }

    /// The loop that `block` is the header of.
    pub fn headed_by(&self, block: usize) -> Option<usize> {
        self.loop_of[block].filter(|&id| self.loops[id].blocks.start == block)
    }

    /// The loops around `block`, innermost first.
    pub fn loops_around(&self, block: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(self.loop_of[block], |&id| self.loops[id].parent)
    }

    /// Whether each round of a loop that ends at `latch` passes `block`, and in no inner loop.
    pub fn runs_once_a_round(&self, block: usize, id: usize, latch: usize) -> bool {
        self.loop_of[block] == Some(id) && self.dominates(block, latch)
    }

    /// The edges that leave a loop.
    pub fn exits(&self, id: usize) -> impl Iterator<Item = (usize, usize)> {
        let blocks = &self.loops[id].blocks;
        let edges =
            blocks.clone().flat_map(|from| self.successors[from].iter().map(move |&to| (from, to)));
        edges.filter(|(_, to)| !blocks.contains(to))
    }

    fn with_order(blocks: Vec<Block<'c>>) -> Self {
        let index: FxHashMap<_, _> = blocks.iter().copied().zip(0..).collect();
        let mut successors = Vec::with_capacity(blocks.len());
        let mut predecessors = vec![Edges::new(); blocks.len()];
        for (from, block) in blocks.iter().enumerate() {
            let mut targets: Edges = block.successors().iter().map(|to| index[to]).collect();
            targets.sort_unstable();
            targets.dedup();
            targets.iter().for_each(|&to| predecessors[to].push(from));
            successors.push(targets);
        }
        let (dominator, loops, loop_of) = Default::default();
        Self { blocks, successors, predecessors, dominator, loops, loop_of, index }
    }

    /// One pass suffices: back edges of a reducible graph do not change dominance.
    fn find_dominators(&mut self) {
        self.dominator = vec![0; self.blocks.len()];
        for block in 1..self.blocks.len() {
            let forward = self.predecessors[block].iter().copied().filter(|&from| from < block);
            let common = forward.rev().reduce(|one, other| self.common_dominator(one, other));
            self.dominator[block] = common.unwrap_or(0);
        }
    }

    /// For each block: whether it heads a loop, and the header of the nearest other loop it is in.
    fn innermost_headers(&self) -> Vec<Nesting> {
        let mut nesting = vec![Nesting::default(); self.blocks.len()];
        for header in (0..self.blocks.len()).rev() {
            let latches = self.predecessors[header].iter().copied().filter(|&from| from >= header);
            let mut pending: Vec<_> = latches.collect();
            nesting[header].is_header = !pending.is_empty();
            while let Some(mut block) = pending.pop() {
                while let Some(outer) = nesting[block].inside {
                    block = outer;
                }
                if block > header {
                    nesting[block].inside = Some(header);
                    pending.extend(&self.predecessors[block]);
                }
            }
        }
        nesting
    }

    fn find_loops(&mut self) {
        for (block, nesting) in self.innermost_headers().into_iter().enumerate() {
            let mut innermost = nesting.inside.and_then(|header| self.loop_of[header]);
            if nesting.is_header {
                self.loops.push(Loop { blocks: block..block, parent: innermost });
                innermost = Some(self.loops.len() - 1);
            }
            self.loop_of.push(innermost);
            while let Some(id) = innermost {
                self.loops[id].blocks.end = block + 1;
                innermost = self.loops[id].parent;
            }
        }
    }
}

fn flood(edges: &[Edges], mut pending: Vec<usize>) -> Vec<bool> {
    let mut reached = vec![false; edges.len()];
    while let Some(block) = pending.pop() {
        if !std::mem::replace(&mut reached[block], true) {
            pending.extend(&edges[block]);
        }
    }
    reached
}

#[derive(Clone, Copy, Default)]
struct Nesting {
    is_header: bool,
    inside: Option<usize>,
}

/// Reorders a reverse post-order so that each header is followed by the blocks of its loop.
fn keep_loops_together(nesting: &[Nesting]) -> Vec<usize> {
    let mut members = vec![Vec::new(); nesting.len()];
    let mut pending = Vec::new();
    for (block, nesting) in nesting.iter().enumerate().rev() {
        nesting.inside.map_or(&mut pending, |header| &mut members[header]).push(block);
    }
    let mut order = Vec::with_capacity(nesting.len());
    while let Some(block) = pending.pop() {
        order.push(block);
        pending.append(&mut members[block]);
    }
    order
}

fn reverse_post_order(function: Function<'_>) -> Vec<Block<'_>> {
    let mut seen: rustc_hash::FxHashSet<_> = function.entry().into_iter().collect();
    let mut path: Vec<_> =
        function.entry().map(|entry| (entry, entry.successors())).into_iter().collect();
    let mut order = Vec::new();
    while let Some((block, unvisited)) = path.last_mut() {
        match unvisited.pop() {
            Some(next) if seen.insert(next) => path.push((next, next.successors())),
            Some(_) => {}
            None => {
                order.push(*block);
                path.pop();
            }
        }
    }
    order.reverse();
    order
}
