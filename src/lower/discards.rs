//! Turns a branch to a discard into a discard with a condition.
//!
//! The fragments that stay then never part from the others, and those that are killed before a
//! derivative can go on as helpers, which many shaders count on though Vulkan does not promise it.
//!
//! ```text
//! test -> discard -> end          test; discard if so -> rest -> end
//!   '---> rest ------^
//! ```

use crate::Result;
use crate::ir::{
    Builder, Call, Cfg, Discard, Effects, Footprint, Function, Opcode, Region, Space, StageCall,
    Uniformity, Value,
};
use crate::model::Unit;
use std::cell::LazyCell;

/// Needs calls inlined and dead code removed.
pub fn run(unit: &mut Unit<'_>, function: Function<'_>) -> Result<()> {
    let discards = StageCall::all_in(function).into_iter().filter_map(|(call, at)| match call {
        StageCall::Discard(condition, kind) if condition.as_u64() == Some(1) => Some((kind, at)),
        _ => None,
    });
    let discards: Vec<_> = discards.collect();
    if discards.is_empty() {
        return Ok(());
    }
    let (cfg, b) = (Cfg::new(function), Builder::new(function.module()));
    let returns = cfg.reaching(|block| cfg.successors[block].is_empty());
    let wants_helpers = LazyCell::new(|| wants_helpers(&cfg));
    let guards = discards.into_iter().filter_map(|(kind, call)| {
        let (branch, other) = guard(&cfg, call, kind)?;
        let is_helper = kind == Discard::Kill && wants_helpers[other];
        returns[other].then_some((
            if is_helper { Discard::KillAsHelper } else { kind },
            call,
            branch,
        ))
    });
    for (kind, call, branch) in guards.collect::<Vec<_>>() {
        let Some(condition) = branch.condition().filter(|it| !it.is_constant()) else { continue };
        let is_first = branch.successors().first().copied() == call.block();
        b.move_before(branch);
        let discards = if is_first { condition } else { b.not(condition) };
        StageCall::Discard(discards, kind).build(&b, b.void());
        branch.replace_operand(condition, b.flag(!is_first));
        unit.follow_up = Some("function(simplifycfg<no-simplify-cond-branch>,dce)");
    }
    Ok(())
}

/// The branch that can take the place of a discard's block, and the other block that it leads to.
fn guard<'c>(cfg: &Cfg<'c>, call: Value<'c>, kind: Discard) -> Option<(Value<'c>, usize)> {
    let block = cfg.block_of(call)?;
    let &[from] = &cfg.predecessors[block][..] else { return None };
    let branch = cfg.blocks[from].terminator().filter(|branch| branch.is(Opcode::Br))?;
    let other = cfg.successors[from].iter().copied().find(|&to| to != block)?;
    let mut before = cfg.blocks[block].instructions().take_while(|&it| it != call);
    let can_move = if kind == Discard::Demote {
        let agrees = |phi: Value<'c>| {
            phi.incoming_from(cfg.blocks[from]) == phi.incoming_from(cfg.blocks[block])
        };
        cfg.blocks[block].instructions().count() == 2
            && cfg.successors[block][..] == [other]
            && cfg.blocks[other].phis().into_iter().all(agrees)
    } else {
        // In a loop, the branch may be the only way out.
        cfg.loop_of[from].is_none() && !before.any(has_effect)
    };
    can_move.then_some((branch, other))
}

fn has_effect(instruction: Value<'_>) -> bool {
    match Call::of(instruction) {
        Some(call) => {
            matches!(call.effects(), Effects::Writes | Effects::Convergent | Effects::Synchronizes)
        }
        None => Footprint::of(instruction).is_some_and(|it| it.writes() && it.is_shared()),
    }
}

/// For each block, whether helpers are of use from there on, and can do no harm. A discard may be
/// all that keeps a fragment from an endless loop, a wild address or a ballot.
fn wants_helpers(cfg: &Cfg<'_>) -> Vec<bool> {
    let reads_quad = |instruction| Call::of(instruction).is_some_and(Call::reads_quad);
    let mut wanted = cfg.reaching(|block| cfg.blocks[block].instructions().any(reads_quad));
    if wanted.contains(&true) {
        let uniformity = Uniformity::of_subgroup(cfg);
        let is_wild = |instruction: Value<'_>| {
            let cooperates = |call: Call| call.is_subgroup_operation() && !call.reads_quad();
            let Some(access) = Footprint::of(instruction) else {
                return Call::of(instruction).is_some_and(cooperates);
            };
            match access.region {
                Region::Buffer(handle) | Region::Image(handle) => {
                    !uniformity.is_uniform(handle.element)
                }
                Region::Space(space) => space == Space::GLOBAL,
            }
        };
        let harmful = cfg.reaching(|block| {
            cfg.loop_of[block].is_some_and(|id| uniformity.divergence.loops[id])
                || cfg.blocks[block].instructions().any(is_wild)
        });
        wanted.iter_mut().zip(harmful).for_each(|(wanted, harmful)| *wanted &= !harmful);
    }
    wanted
}
