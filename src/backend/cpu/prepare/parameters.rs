//! Reads a shader's parameters early, so that `i < a && j < b` need not branch.

use crate::Result;
use crate::backend::cpu::costs::MOST_EARLY_PARAMETERS;
use crate::ir::{Builder, Call, Cfg, Effects, Footprint, Function, Opcode, Value};
use crate::model::Unit;
use rustc_hash::FxHashSet;

/// Moves loads at constant offsets that cannot fault. Those of push constants go to the start. Under
/// robust access, so do those of a buffer in a loop that no write comes before, and others leave the
/// arm of a branch that begins with them.
pub fn run<'c>(unit: &mut Unit<'_>, function: Function<'c>) -> Result<()> {
    let (cfg, b) = (Cfg::new(function), Builder::new(function.module()));
    let disturbs = |block: usize| cfg.blocks[block].instructions().any(disturbs_buffers);
    let (follows_write, mut early) = (cfg.reached_from(disturbs), FxHashSet::default());
    let mut has_room = |load: Value<'c>| {
        let place = (load.operand(0), load.operand(2));
        early.contains(&place) || (early.len() < MOST_EARLY_PARAMETERS && early.insert(place))
    };
    let is_fixed = |load: Value<'_>| load.operands().iter().all(|operand| operand.is_constant());
    let is_in_sole_buffer = |load: Value<'_>| {
        let resource =
            load.operand(0).as_u64().and_then(|at| unit.reflection.resources.get(at as usize));
        unit.options.robust_buffer_access
            && resource.is_some_and(|resource| resource.count == Some(1))
    };
    for (block, follows_write) in follows_write.into_iter().enumerate().skip(1) {
        let mut branch = match cfg.predecessors[block][..] {
            [only] if cfg.loop_of[only] == cfg.loop_of[block] => Some(only),
            _ => None,
        };
        let is_untouched = cfg.loop_of[block].is_some() && !follows_write;
        for instruction in cfg.blocks[block].instructions().collect::<Vec<_>>() {
            let home = match Call::of(instruction) {
                Some(Call::PushLoad) => Some(0),
                Some(Call::BufferLoad | Call::BufferLoadInvariant)
                    if is_in_sole_buffer(instruction) && is_fixed(instruction) =>
                {
                    if is_untouched && has_room(instruction) { Some(0) } else { branch }
                }
                _ => None,
            };
            if let Some(end) = home
                .filter(|_| is_fixed(instruction))
                .and_then(|home| cfg.blocks[home].terminator())
            {
                b.move_before(end);
                b.insert(instruction.detach());
            }
            branch = branch.filter(|_| !may_write(instruction));
        }
    }
    Ok(())
}

/// Whether it may write a buffer, or learn that another invocation has.
fn disturbs_buffers(instruction: Value<'_>) -> bool {
    Call::of(instruction) == Some(Call::MatrixRoutine)
        || Footprint::of(instruction)
            .is_some_and(|it| it.is_coherent || (it.writes() && it.region.may_hold_buffers()))
}

fn may_write(instruction: Value<'_>) -> bool {
    match Call::of(instruction) {
        Some(call) => {
            !matches!(call.effects(), Effects::Speculatable | Effects::Pure | Effects::Reads)
        }
        None => {
            instruction.is(Opcode::Fence)
                || (instruction.address().is_some() && !instruction.is(Opcode::Load))
        }
    }
}
