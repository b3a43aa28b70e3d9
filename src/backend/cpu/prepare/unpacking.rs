//! Delays arithmetic on one value until its result is needed.
//!
//! Shaders unpack all the fields of a word first and use them later, as GPUs have registers to
//! spare. Here the word can stay in a register where its fields would be spilled.

use crate::Result;
use crate::backend::cpu::costs::SHORTEST_DELAYING_BLOCK;
use crate::ir::{Builder, Call, Function, Opcode, Value};
use crate::model::Unit;
use rustc_hash::FxHashSet;

/// Needs a scalarized function. Moves nothing out of its block, or across a barrier.
pub fn run<'c>(_: &mut Unit<'_>, function: Function<'c>) -> Result<()> {
    let b = Builder::new(function.module());
    for block in function.blocks() {
        let instructions: Vec<_> = block.instructions().collect();
        if instructions.len() < SHORTEST_DELAYING_BLOCK {
            continue;
        }
        let is_barrier = |it: &Value<'c>| Call::of(*it) == Some(Call::Barrier);
        for stretch in instructions.split_inclusive(is_barrier) {
            let mut delayed = FxHashSet::default();
            for &instruction in stretch {
                if sole_operand(instruction).is_some() {
                    delayed.insert(instruction);
                    continue;
                }
                for operand in instruction.operands() {
                    let mut user = instruction;
                    let chain = std::iter::successors(Some(operand), |&it| sole_operand(it));
                    for needed in chain.take_while(|it| delayed.remove(it)) {
                        b.move_before(user);
                        user = b.insert(needed.detach());
                    }
                }
            }
            // What only later blocks use may follow from what has moved.
            b.move_before(stretch[stretch.len() - 1]);
            for rest in stretch.iter().filter(|it| delayed.contains(it)) {
                b.insert(rest.detach());
            }
        }
    }
    Ok(())
}

/// The one operand of a conversion, or of an operation with a constant.
fn sole_operand(instruction: Value<'_>) -> Option<Value<'_>> {
    let opcode = instruction.opcode().filter(|_| instruction.is_instruction())?;
    let has_one = (opcode.is_cast() && opcode != Opcode::IntToPtr)
        || (opcode.is_binary() && instruction.operand(1).is_constant());
    has_one.then(|| instruction.operand(0))
}
