//! Writes each sum that is clamped or compared as a term and a constant. What is one instance's next
//! row and another's own then has one form, and is loaded once.

use crate::Result;
use crate::backend::common::offsets::{Splitter, Sum};
use crate::ir::{Builder, Function, Opcode};
use crate::model::Unit;

pub fn run(unit: &mut Unit<'_>, function: Function<'_>) -> Result<()> {
    let (b, mut splitter) = (Builder::new(function.module()), Splitter::new(function.module()));
    for user in function.instructions() {
        let clamps = matches!(user.intrinsic(), Some("smin" | "smax" | "umin" | "umax"));
        if (clamps || user.is(Opcode::ICmp)) && user.operand(0).ty() == b.i32() {
            let Sum { term, constant, .. } = splitter.split(user.operand(0));
            b.move_before(user);
            user.set_operand(0, b.with_constant(Opcode::Add, term, constant));
        }
    }
    // Merges the instances' equal values, and settles branches that a constant part of an id decides.
    unit.follow_up = Some(
        "function(early-cse<memssa>,instcombine<no-verify-fixpoint>,simplifycfg,early-cse,adce)",
    );
    Ok(())
}
