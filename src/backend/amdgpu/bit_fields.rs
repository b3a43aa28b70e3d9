//! Finds the extraction of a bit field of variable width, which is one instruction.

use crate::Result;
use crate::ir::{Function, IntPredicate, Opcode, Value};
use crate::model::Unit;

/// Needs scalars, in the form that the reader gave them.
pub fn run(_: &mut Unit<'_>, function: Function<'_>) -> Result<()> {
    function.rewrite(|b, value| {
        let (base, offset, count) = unsigned_field(value).filter(|_| value.ty() == b.i32())?;
        // The instruction takes a width of 32 for 0.
        let is_partial = b.icmp(IntPredicate::ULT, count, b.u32(32));
        let field = b.math("amdgcn.ubfe", &[base, offset, count]);
        Some(b.select(is_partial, field, value.operand(0)))
    });
    Ok(())
}

/// `base >> offset & (count < 32 ? ~(-1 << (count & 31)) : -1)`
fn unsigned_field(value: Value<'_>) -> Option<(Value<'_>, Value<'_>, Value<'_>)> {
    let [shifted, mask] = operands(value, Opcode::And)?;
    let [base, offset] = operands(shifted, Opcode::LShr)?;
    let [is_partial, partial, whole] = operands(mask, Opcode::Select)?;
    let count = beside(is_partial, Opcode::ICmp, 32)?;
    let [ones, amount] = operands(beside(partial, Opcode::Xor, -1)?, Opcode::Shl)?;
    let is_mask = is_partial.int_predicate() == IntPredicate::ULT
        && [ones, whole].iter().all(|all| all.as_i64() == Some(-1))
        && beside(amount, Opcode::And, 31) == Some(count);
    is_mask.then(|| (base, beside(offset, Opcode::And, 31).unwrap_or(offset), count))
}

fn operands<const N: usize>(value: Value<'_>, opcode: Opcode) -> Option<[Value<'_>; N]> {
    value.is(opcode).then(|| std::array::from_fn(|index| value.operand(index as u32)))
}

/// The left operand of an operation whose right one is `constant`.
fn beside(value: Value<'_>, opcode: Opcode, constant: i64) -> Option<Value<'_>> {
    let [left, right] = operands(value, opcode)?;
    (right.as_i64() == Some(constant)).then_some(left)
}
