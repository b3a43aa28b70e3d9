//! Lets an invocation release a lock while its neighbours still wait for it.
//!
//! Invocations that run in step leave a loop together, so one that got a lock in the loop would
//! wait at the exit for those that wait for the lock. This pass makes the way to each release part
//! of the loop. The owner then gets there within the round in which it took the lock.

use super::pins;
use crate::Result;
use crate::ir::{Affine, Builder, Call, Cfg, Footprint, Function, Loop, Region, Uniformity, Value};
use crate::model::Unit;

/// Needs equal addresses merged. Also finds whether the shader may wait at all.
pub fn run(unit: &mut Unit<'_>, function: Function<'_>) -> Result<()> {
    let cfg = Cfg::new(function);
    let waiting: Vec<_> =
        (0..cfg.loops.len()).filter(|&id| !cfg.polls(&cfg.loops[id]).is_empty()).collect();
    unit.reflection.may_wait = !waiting.is_empty();
    if waiting.is_empty() {
        return Ok(());
    }
    let diverges = Uniformity::of_subgroup(&cfg).divergence.loops;
    // A block keeps its last instruction when it is split, but not its first.
    let anchor = |id: usize| cfg.back_edges(&cfg.loops[id]).next();
    let anchors: Vec<_> =
        waiting.into_iter().filter(|&id| diverges[id]).filter_map(anchor).collect();
    let b = Builder::new(function.module());
    for back_edge in anchors.into_iter().rev() {
        let cfg = Cfg::new(function);
        let Some(cycle) = closed_by(&cfg, back_edge) else { continue };
        let releases = Releases::find(&cfg, cycle);
        if releases.is_within || !releases.beyond.is_empty() {
            let latch = pins::add_latch(&b, cfg.blocks[cycle.blocks.start], cfg.back_edges(cycle));
            let ends = releases.beyond.into_iter().filter_map(Value::next);
            ends.for_each(|end| pins::extend_loop(&b, latch, end));
        }
    }
    Ok(())
}

fn closed_by<'a, 'c>(cfg: &'a Cfg<'c>, back_edge: Value<'c>) -> Option<&'a Loop> {
    let latch = cfg.block_of(back_edge)?;
    let header = cfg.successors[latch].iter().copied().rfind(|&to| to <= latch)?;
    Some(&cfg.loops[cfg.headed_by(header)?])
}

/// Whether a write changes what a loop polls.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Overlap {
    No,
    Maybe,
    Yes,
}

fn overlap<'c>(poll: Footprint<'c>, write: Footprint<'c>) -> Overlap {
    let is_same_memory = match (poll.region, write.region) {
        (Region::Buffer(a), Region::Buffer(b)) | (Region::Image(a), Region::Image(b)) => {
            a.resource == b.resource
        }
        (a, b) => a == b,
    };
    if !is_same_memory || !write.writes() {
        return Overlap::No;
    }
    let (polled, written) = (Affine::of(poll.position), Affine::of(write.position));
    let variable = |sum: &Affine<'c>| sum.terms.iter().map(|term| term.0).find(|v| v.is_global());
    // Another invocation's write lies some multiple of each factor further on.
    let factors = polled.terms.iter().filter(|term| !term.0.is_global());
    let spacing = factors.map(|term| term.1.trailing_zeros()).min().unwrap_or(i64::BITS);
    match (polled.distance_to(&written), variable(&polled).zip(variable(&written))) {
        (Some(0), _) if poll.region == write.region => Overlap::Yes,
        (Some(distance), _) if distance.trailing_zeros() < spacing => Overlap::No,
        (_, Some((a, b))) if a != b => Overlap::No,
        _ => Overlap::Maybe,
    }
}

/// The writes that may release what a loop waits for.
struct Releases<'c> {
    is_within: bool,
    /// The last of each block after the loop.
    beyond: Vec<Value<'c>>,
}

impl<'c> Releases<'c> {
    /// Each way from the loop is followed to a certain release, or to where invocations cooperate.
    fn find(cfg: &Cfg<'c>, cycle: &Loop) -> Self {
        let polls = cfg.steady_polls(cycle);
        let releases = |instruction| {
            let with = |write| polls.iter().map(|&poll| overlap(poll, write)).max();
            Footprint::of(instruction).and_then(with).unwrap_or(Overlap::No)
        };
        let is_within = cfg.instructions_in(cycle).any(|write| releases(write) != Overlap::No);
        let mut beyond = Vec::new();
        // Whether the loop may grow past each block, and whether the lock may be held there.
        let mut is_free = vec![false; cfg.blocks.len()];
        is_free[cycle.blocks.clone()].fill(true);
        let mut is_held = is_free.clone();
        for block in cycle.blocks.end..cfg.blocks.len() {
            let sources = || cfg.predecessors[block].iter().copied().filter(|&from| from < block);
            let heads_cooperation = cfg
                .headed_by(block)
                .is_some_and(|id| cfg.instructions_in(&cfg.loops[id]).any(cooperates));
            if !sources().all(|from| is_free[from]) || heads_cooperation {
                continue;
            }
            is_held[block] = sources().any(|from| is_held[from]);
            let mut last = None;
            for instruction in cfg.blocks[block].instructions().take_while(|&i| !cooperates(i)) {
                let overlap = if is_held[block] { releases(instruction) } else { Overlap::No };
                last = (overlap != Overlap::No).then_some(instruction).or(last);
                is_held[block] &= overlap != Overlap::Yes;
            }
            beyond.extend(last);
            is_free[block] = !cfg.blocks[block].instructions().any(cooperates);
        }
        Self { is_within, beyond }
    }
}

fn cooperates(instruction: Value<'_>) -> bool {
    Call::of(instruction).is_some_and(|call| call == Call::Barrier || call.is_subgroup_operation())
}
