//! Gets both halves of a product of 32-bit numbers from one instruction.

use crate::Result;
use crate::ir::{Builder, Function, Opcode, Value};
use crate::model::Unit;

/// The longest chain of logical operations that is followed.
const MOST_DEPTH: u32 = 4;

/// Needs to come after the last optimisation, which would not look past the assembly text.
pub fn run(_: &mut Unit<'_>, function: Function<'_>) -> Result<()> {
    function.rewrite(multiply);
    Ok(())
}

/// LLVM keeps a chain of such products in 64 bits, and the assembler then adds their upper zeros.
fn multiply<'c>(b: &Builder<'c>, product: Value<'c>) -> Option<Value<'c>> {
    let takes_upper = |user: &Value<'c>| user.is(Opcode::LShr) && user.operand(1) == b.u64(32);
    let is_whole = product.is(Opcode::Mul)
        && product.ty() == b.i64()
        && !product.has_one_use()
        && product.users().iter().any(takes_upper)
        && product.operands().into_iter().all(|factor| is_narrow(factor, MOST_DEPTH));
    let factors = is_whole.then(|| [0, 1].map(|at| b.trunc(product.operand(at), b.i32())))?;
    Some(b.inline_assembly("mul.wide.u32 $0, $1, $2;", "=l,r,r", b.i64(), &factors))
}

/// Whether the upper half of a 64-bit value is zero.
fn is_narrow(value: Value<'_>, depth: u32) -> bool {
    let operand = |index| depth > 0 && is_narrow(value.operand(index), depth - 1);
    match value.opcode() {
        Some(Opcode::ZExt) => value.operand(0).ty().bits() <= 32,
        Some(Opcode::LShr) => value.operand(1).as_u64().is_some_and(|by| by >= 32),
        Some(Opcode::And) => operand(0) || operand(1),
        Some(Opcode::Or | Opcode::Xor) => operand(0) && operand(1),
        _ => value.as_u64().is_some_and(|it| it <= u32::MAX.into()),
    }
}
