//! Reads a shader's parameters early, so that `i < a && j < b` need not branch.

use crate::Result;
use crate::ir::{Builder, Call, Cfg, Effects, Function, Opcode, Value};
use crate::model::Unit;

/// Moves loads at constant offsets that cannot fault: those of push constants to the start, and
/// under robust access those of a buffer out of the arm of a branch that begins with them.
pub fn run(unit: &mut Unit<'_>, function: Function<'_>) -> Result<()> {
    let (cfg, b) = (Cfg::new(function), Builder::new(function.module()));
    let is_fixed = |load: Value<'_>| load.operands().iter().all(|operand| operand.is_constant());
    let is_in_sole_buffer = |load: Value<'_>| {
        let resource =
            load.operand(0).as_u64().and_then(|at| unit.reflection.resources.get(at as usize));
        unit.options.robust_buffer_access
            && resource.is_some_and(|resource| resource.count == Some(1))
    };
    for block in 1..cfg.blocks.len() {
        let mut branch = match cfg.predecessors[block][..] {
            [only] if cfg.loop_of[only] == cfg.loop_of[block] => Some(only),
            _ => None,
        };
        for instruction in cfg.blocks[block].instructions().collect::<Vec<_>>() {
            let home = match Call::of(instruction) {
                Some(Call::PushLoad) => Some(0),
                Some(Call::BufferLoad | Call::BufferLoadInvariant)
                    if is_in_sole_buffer(instruction) =>
                {
                    branch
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
