//! Lets the components of a tiled matrix share what their decode function reads.
//!
//! Their positions are `lane's part | constant`. A function takes bit fields from that, and many
//! components have the same field. LLVM sees so only once the constant is kept apart.

use crate::Result;
use crate::ir::{Builder, Function, Opcode, Value};
use crate::model::Unit;

/// Needs sums of values with no common bit to be `or`.
pub fn run(unit: &mut Unit<'_>, function: Function<'_>) -> Result<()> {
    function.rewrite(distribute);
    unit.follow_up = Some("function(early-cse,instcombine<no-verify-fixpoint>,early-cse)");
    Ok(())
}

/// `(x | c) op d` as `(x op d) | (c op d)`.
fn distribute<'c>(b: &Builder<'c>, field: Value<'c>) -> Option<Value<'c>> {
    let opcode =
        field.opcode().filter(|it| matches!(it, Opcode::And | Opcode::LShr | Opcode::Shl))?;
    let (sum, amount) = (field.operand(0), field.operand(1));
    let constant = sum.is(Opcode::Or).then(|| sum.operand(1))?;
    constant.as_u64().and(amount.as_u64())?;
    Some(b.or(b.binary(opcode, sum.operand(0), amount), b.binary(opcode, constant, amount)))
}
