//! The order in which a vector runs the blocks of a reducible graph.
//!
//! Blocks nest as in the dominator tree, with the exits of a loop placed after it. A block that may
//! be skipped is guarded, so the result has only two constructs, `if` and `do while`, and every
//! definition still dominates its uses.

use crate::ir::{Call, Cfg};
use std::collections::BTreeSet;

/// A step's `followers` are the blocks that it dominates and that come later in its sequence.
pub enum Step {
    Block {
        block: usize,
        followers: Vec<usize>,
    },
    /// Repeats while any lane goes back to the header.
    Loop {
        header: usize,
        body: Sequence,
        followers: Vec<usize>,
    },
    /// Runs if any lane has reached the block.
    Guarded {
        block: usize,
        body: Sequence,
    },
}

#[derive(Default)]
pub struct Sequence {
    pub steps: Vec<Step>,
    /// Whether subgroups must take turns in it, at a barrier or in a loop that waits.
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
        let (root, _) = scheduler.sequence(0, None);
        Self { root, guards: scheduler.guards, loops_over_barrier: scheduler.loops_over_barrier }
    }
}

impl Scheduler<'_, '_> {
    /// The steps from `first` on, and the targets outside them that lanes may go to.
    /// `open_header` heads the loop whose body this is.
    fn sequence(
        &mut self,
        first: usize,
        open_header: Option<usize>,
    ) -> (Sequence, BTreeSet<usize>) {
        let mut sequence = Sequence::default();
        let mut next = Some(first);
        let mut targets = BTreeSet::new();
        while let Some(block) = next.take() {
            let opens_loop = Some(block) != open_header && self.cfg.headed_by(block).is_some();
            let followers;
            (followers, targets) = match opens_loop {
                true => self.place_loop(block, &mut sequence),
                false => self.place_block(block, &mut sequence),
            };
            for follower in followers {
                targets.remove(&follower);
                if targets.is_empty() {
                    // Every lane comes here, so this is the last follower, and needs no guard.
                    next = Some(follower);
                    break;
                }
                let (body, beyond) = self.sequence(follower, None);
                targets.extend(beyond);
                self.guards[follower] = Some(Guard { under: block, has_barrier: body.has_barrier });
                sequence.has_barrier |= body.has_barrier;
                sequence.steps.push(Step::Guarded { block: follower, body });
            }
        }
        (sequence, targets)
    }

    fn place_block(
        &mut self,
        block: usize,
        sequence: &mut Sequence,
    ) -> (Vec<usize>, BTreeSet<usize>) {
        let followers = std::mem::take(&mut self.after_block[block]);
        let mut instructions = self.cfg.blocks[block].instructions();
        sequence.has_barrier |= instructions.any(|i| Call::of(i) == Some(Call::Barrier));
        sequence.steps.push(Step::Block { block, followers: followers.clone() });
        match self.cfg.successors[block].as_slice() {
            [] => (followers, BTreeSet::from([RETURN])),
            targets => (followers, targets.iter().copied().collect()),
        }
    }

    fn place_loop(
        &mut self,
        header: usize,
        sequence: &mut Sequence,
    ) -> (Vec<usize>, BTreeSet<usize>) {
        let followers = std::mem::take(&mut self.after_loop[header]);
        let (mut body, mut targets) = self.sequence(header, Some(header));
        // Subgroups take turns in a loop that waits, since one may wait for another.
        let cycle = self.cfg.headed_by(header).map(|id| &self.cfg.loops[id]);
        body.has_barrier |=
            self.may_wait && cycle.is_some_and(|c| !self.cfg.steady_polls(c).is_empty());
        targets.remove(&header);
        self.loops_over_barrier[header] = body.has_barrier;
        sequence.has_barrier |= body.has_barrier;
        sequence.steps.push(Step::Loop { header, body, followers: followers.clone() });
        (followers, targets)
    }
}
