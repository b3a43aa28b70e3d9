//! Moves arithmetic that only slow forms use into those forms, and addresses next to their gathers.
//!
//! While a guess holds, an address is scalar arithmetic, and only the gather that stands behind the
//! test needs it as a vector. LLVM sinks an instruction only if one block needs it.

use super::costs;
use crate::Result;
use crate::ir::{Builder, Cfg, Function, Opcode, Value};
use crate::model::Unit;

/// Needs the vectorised function with no dead code. A slow form is the second way of a branch that
/// has weights.
pub fn run<'c>(_: &mut Unit<'_>, function: Function<'c>) -> Result<()> {
    let (cfg, b) = (Cfg::new(function), Builder::new(function.module()));
    let forms = slow_forms(&cfg);
    let form_of = |user: Value<'c>| forms[cfg.block_of(user)?].filter(|_| !user.is(Opcode::Phi));
    let quick = cfg.blocks.iter().zip(&forms).filter(|(_, form)| form.is_none());
    let candidates: Vec<_> =
        quick.flat_map(|(block, _)| block.instructions()).filter(may_move).collect();
    for instruction in candidates.into_iter().rev() {
        let users = instruction.users();
        let Some(mut homes) = users.iter().map(|&user| form_of(user)).collect::<Option<Vec<_>>>()
        else {
            continue;
        };
        homes.sort_unstable();
        homes.dedup();
        if homes.len() > costs::MOST_SUNK_COPIES {
            continue;
        }
        for home in homes {
            b.move_to_start(cfg.blocks[home]);
            let copy = b.insert(instruction.duplicate());
            let own = users.iter().filter(|&&user| form_of(user) == Some(home));
            own.for_each(|user| user.replace_operand(instruction, copy));
        }
        instruction.erase();
    }
    cfg.instructions().collect::<Vec<_>>().into_iter().for_each(|it| keep_base_at_hand(&b, it));
    Ok(())
}

/// A gather or a scatter takes a base and 32-bit offsets only if its own block adds them up.
fn keep_base_at_hand<'c>(b: &Builder<'c>, access: Value<'c>) {
    let index = match access.intrinsic() {
        Some("masked.gather") => 0,
        Some("masked.scatter") => 1,
        _ => return,
    };
    let pointers = access.operand(index);
    if pointers.is(Opcode::Gep) && pointers.block().is_some_and(|own| Some(own) != access.block()) {
        b.move_before(access);
        access.set_operand(index, b.insert(pointers.duplicate()));
    }
}

fn may_move(instruction: &Value<'_>) -> bool {
    use Opcode::{ExtractElement, Gep, ICmp, InsertElement, Select, ShuffleVector};
    let is_arithmetic = |opcode: Opcode| {
        opcode.is_binary()
            || opcode.is_cast()
            || matches!(
                opcode,
                ExtractElement | Gep | ICmp | InsertElement | Select | ShuffleVector
            )
    };
    instruction.opcode().is_some_and(is_arithmetic) || instruction.intrinsic() == Some("cttz")
}

/// For each block, the first block of the outermost slow form that it is in.
fn slow_forms<'c>(cfg: &Cfg<'c>) -> Vec<Option<usize>> {
    let mut forms = vec![None; cfg.blocks.len()];
    for block in 1..cfg.blocks.len() {
        let above = cfg.dominator[block];
        let is_slow_way = |branch: Value<'c>| {
            branch.metadata("prof").is_some()
                && branch.successors().get(1) == Some(&cfg.blocks[block])
        };
        let starts = cfg.predecessors[block].len() == 1
            && cfg.blocks[above].terminator().is_some_and(is_slow_way);
        forms[block] = forms[above].or(starts.then_some(block));
    }
    forms
}
