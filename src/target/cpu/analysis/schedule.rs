//! The order in which a vector runs the blocks of a reducible graph.
//!
//! Blocks nest as in the dominator tree, with the exits of a loop placed after it. A block that may
//! be skipped is guarded, so the result has only two constructs, `if` and `do while`, and every
//! definition still dominates its uses.

use crate::ir::{Call, Cfg};
use std::collections::BTreeSet;

pub enum Step {
    /// These blocks, which are guarded later in this sequence, have not been reached yet.
    Expect(Vec<usize>),
    /// The instructions of a block, without its terminator.
    Body(usize),
    /// The terminator of a block.
    Leave(usize),
    /// Runs if any lane has reached the block.
    Guarded(usize, Sequence),
    /// Repeats while any lane goes back to the header.
    Loop(usize, Sequence),
}

#[derive(Default)]
pub struct Sequence {
    pub steps: Vec<Step>,
    pub has_barrier: bool,
}

pub struct Schedule {
    pub root: Sequence,
    /// The guard of each block that has one.
    pub guards: Vec<Option<Guard>>,
    /// Whether each block heads a loop with a barrier in it.
    pub loops_over_barrier: Vec<bool>,
}

#[derive(Clone, Copy)]
pub struct Guard {
    /// The block or loop header whose lanes the guarded block gets some or all of.
    pub under: usize,
    pub has_barrier: bool,
}

/// The target that stands for returning.
const RETURN: usize = usize::MAX;

struct Scheduler<'a, 'c> {
    cfg: &'a Cfg<'c>,
    may_wait: bool,
    /// The blocks to place after each block, and after the loop that each block heads.
    after_block: Vec<Vec<usize>>,
    after_loop: Vec<Vec<usize>>,
    guards: Vec<Option<Guard>>,
    loops_over_barrier: Vec<bool>,
}

impl Schedule {
    pub fn new(cfg: &Cfg<'_>, may_wait: bool) -> Self {
        let count = cfg.blocks.len();
        let mut scheduler = Scheduler {
            cfg,
            may_wait,
            after_block: vec![Vec::new(); count],
            after_loop: vec![Vec::new(); count],
            guards: vec![None; count],
            loops_over_barrier: vec![false; count],
        };
        for block in 1..count {
            let dominator = cfg.dominator[block];
            let left = cfg.loops_around(dominator).map(|id| &cfg.loops[id].blocks);
            match left.take_while(|blocks| !blocks.contains(&block)).last() {
                Some(blocks) => scheduler.after_loop[blocks.start].push(block),
                None => scheduler.after_block[dominator].push(block),
            }
        }
        let (root, _) = scheduler.sequence(0, false);
        Self { root, guards: scheduler.guards, loops_over_barrier: scheduler.loops_over_barrier }
    }
}

impl Scheduler<'_, '_> {
    /// The steps from `first` on, and the targets outside them that lanes may go to.
    /// `entered` says that the loop which `first` heads is open already.
    fn sequence(&mut self, first: usize, mut entered: bool) -> (Sequence, BTreeSet<usize>) {
        let mut sequence = Sequence::default();
        let mut next = Some(first);
        let mut targets = BTreeSet::new();
        while let Some(block) = next.take() {
            let opens_loop = !std::mem::take(&mut entered) && self.cfg.headed_by(block).is_some();
            let children;
            (children, targets) = match opens_loop {
                true => self.place_loop(block, &mut sequence),
                false => self.place_block(block, &mut sequence),
            };
            for child in children {
                targets.remove(&child);
                if targets.is_empty() {
                    // Every lane comes here, so this is the last child, and needs no guard.
                    next = Some(child);
                    break;
                }
                let (body, beyond) = self.sequence(child, false);
                targets.extend(beyond);
                self.guards[child] = Some(Guard { under: block, has_barrier: body.has_barrier });
                sequence.has_barrier |= body.has_barrier;
                sequence.steps.push(Step::Guarded(child, body));
            }
        }
        (sequence, targets)
    }

    fn place_block(
        &mut self,
        block: usize,
        sequence: &mut Sequence,
    ) -> (Vec<usize>, BTreeSet<usize>) {
        let children = std::mem::take(&mut self.after_block[block]);
        let mut instructions = self.cfg.blocks[block].instructions();
        sequence.has_barrier |= instructions.any(|i| Call::of(i) == Some(Call::Barrier));
        sequence.steps.extend([
            Step::Body(block),
            Step::Expect(children.clone()),
            Step::Leave(block),
        ]);
        match self.cfg.successors[block].as_slice() {
            [] => (children, BTreeSet::from([RETURN])),
            targets => (children, targets.iter().copied().collect()),
        }
    }

    fn place_loop(
        &mut self,
        header: usize,
        sequence: &mut Sequence,
    ) -> (Vec<usize>, BTreeSet<usize>) {
        let children = std::mem::take(&mut self.after_loop[header]);
        let (mut body, mut targets) = self.sequence(header, true);
        // Subgroups take turns in a loop that waits, since one may wait for another.
        let cycle = self.cfg.headed_by(header).map(|id| &self.cfg.loops[id]);
        body.has_barrier |=
            self.may_wait && cycle.is_some_and(|c| !self.cfg.steady_polls(c).is_empty());
        targets.remove(&header);
        self.loops_over_barrier[header] = body.has_barrier;
        sequence.has_barrier |= body.has_barrier;
        sequence.steps.extend([Step::Expect(children.clone()), Step::Loop(header, body)]);
        (children, targets)
    }
}
