//! Carries `NoContraction` forward, for programs that mark only the start of a calculation.

use crate::Result;
use crate::ir::{Builder, FastMath, Function, Opcode, Value};
use crate::model::Unit;
use rustc_hash::FxHashSet;

/// Forbids fusing each sum that depends on arithmetic which may not be fused.
pub fn run(_: &mut Unit<'_>, function: Function<'_>) -> Result<()> {
    let is_sum = |value: Value<'_>| matches!(value.opcode(), Some(Opcode::FAdd | Opcode::FSub));
    let may_fuse = |value: Value<'_>| value.fast_math().contains(FastMath::CONTRACT);
    let instructions = function.instructions();
    let mut pending = instructions.clone();
    pending.retain(|&value| (is_sum(value) || value.is(Opcode::FMul)) && !may_fuse(value));
    let mut dependents = FxHashSet::default();
    while let Some(value) = pending.pop() {
        pending.extend(value.users().into_iter().filter(|&user| dependents.insert(user)));
    }
    let b = Builder::new(function.module());
    for sum in instructions {
        if dependents.contains(&sum) && is_sum(sum) && may_fuse(sum) {
            b.move_before(sum);
            let rebuild = if sum.is(Opcode::FAdd) { Builder::fadd } else { Builder::fsub };
            sum.replace_with(rebuild(&b, sum.operand(0), sum.operand(1)));
        }
    }
    Ok(())
}
