//! Unrolls a loop in part, so that the loads of several rounds can start together.
//!
//! The assembler does so for four rounds at most, and not if the loop has a branch or a store.

use super::is_small;
use super::overlaps::Overlaps;
use super::plan::{is_barrier, is_plain_load, may_change_memory};
use crate::Result;
use crate::backend::common::coarsen::is_warp_instruction;
use crate::backend::nvptx::copier::Reach;
use crate::backend::nvptx::occupancy::registers;
use crate::backend::nvptx::{Nvptx, costs, unroll};
use crate::ir::{Call, Cfg, Function, Value};
use crate::model::Unit;

/// A large dispatch, as of a coarse kernel, has enough loads in flight.
pub fn run(unit: &mut Unit<'_>, function: Function<'_>, nvptx: &mut Nvptx) -> Result<()> {
    if is_small(unit) == Some(false) || nvptx.kernel_index(function) != 0 {
        return Ok(());
    }
    let cfg = Cfg::new(function);
    if !unroll::has_plain_loops(&cfg) {
        return Ok(());
    }
    let (mut reach, overlaps) = (Reach::new(&cfg), Overlaps::new(unit, function, false));
    for (id, cycle) in cfg.loops.iter().enumerate() {
        let is_innermost = cycle.blocks.clone().all(|block| cfg.loop_of[block] == Some(id));
        let rounds = is_innermost.then(|| rounds(&cfg, id, &mut reach, &overlaps)).flatten();
        if let Some(rounds) = rounds {
            cfg.hint_rounds(cycle, rounds);
            nvptx.has_unrolled_rounds = true;
            unit.follow_up = Some(
                "function(loop-unroll<no-partial;no-peeling;no-runtime>,early-cse,\
                 instcombine<no-verify-fixpoint>,simplifycfg<no-simplify-cond-branch>,loop-simplify)",
            );
        }
    }
    Ok(())
}

fn rounds<'c>(
    cfg: &Cfg<'c>,
    id: usize,
    reach: &mut Reach<'_, 'c>,
    overlaps: &Overlaps,
) -> Option<u32> {
    let (cycle, header) = (&cfg.loops[id], cfg.loops[id].blocks.start);
    let all = || cfg.instructions_in(cycle);
    let stores = all().any(may_change_memory);
    // A loop in another is mostly short, as over a filter's taps. Rounds that do not come are not free.
    let may_be_long = cycle.parent.is_none() || cfg.estimate_trips(cycle).is_some();
    let meets_others = |it| is_barrier(it) || is_warp_instruction(it);
    if !may_be_long || all().any(meets_others) {
        return None;
    }
    let tests = cfg.exits(id).map(|(from, _)| cfg.blocks[from].terminator()?.condition());
    let tests: Vec<_> = tests.collect::<Option<_>>()?;
    let mut is_foreseen = |value: Value<'c>| reach.follows_counters(value, header);
    tests.into_iter().all(&mut is_foreseen).then_some(())?;
    let is_movable = |&load: &Value<'c>| {
        Call::of(load) == Some(Call::BufferLoadInvariant)
            || (is_plain_load(load) && (!stores || overlaps.covers(load)))
    };
    let loads: Vec<_> = all().filter(is_movable).collect();
    loads.iter().any(|load| load.operands().into_iter().all(&mut is_foreseen)).then_some(())?;
    let limits = [
        costs::MOST_OVERLAPPED_ROUNDS,
        costs::OVERLAPPED_REGISTERS / loads.into_iter().map(registers).sum::<u32>(),
        costs::OVERLAPPED_INSTRUCTIONS / all().count() as u32,
        cfg.estimate_trips(cycle).map_or(u32::MAX, |trips| (trips / 2).min(u32::MAX.into()) as u32),
    ];
    limits.into_iter().min().filter(|&most| most > 1).map(|most| 1 << most.ilog2())
}
