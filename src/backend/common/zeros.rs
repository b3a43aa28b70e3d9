//! Leaves out the terms that a constant zero cancels, as in a product with a rotation matrix.

use crate::ir::{Builder, FastMath, Opcode, Value};
use crate::model::Unit;

/// Whether an instruction is a sum or a product that Vulkan lets a compiler treat so.
pub fn may_drop(unit: &Unit<'_>, value: Value<'_>) -> bool {
    let is_free = match value.opcode() {
        Some(Opcode::FAdd | Opcode::FSub | Opcode::FMul) => {
            value.fast_math().contains(FastMath::CONTRACT)
        }
        _ => value.intrinsic() == Some("fmuladd"),
    };
    is_free && !unit.reflection.controls_of(value.ty().scalar().bits()).preserves_specials
}

/// Takes `x * 0` for 0 and `x + 0` for `x`. Telling LLVM that there are no NaNs would do that too,
/// but also fold the shader's own tests for them.
pub fn without<'c>(b: &Builder<'c>, value: Value<'c>) -> Option<Value<'c>> {
    let [x, y] = [0, 1].map(|index| value.operand(index));
    let is_zero = |value: Value<'c>| value.is_zero() || value.as_f64() == Some(0.0);
    match (value.opcode()?, is_zero(x), is_zero(y)) {
        (_, false, false) => None,
        (Opcode::FMul, ..) => Some(value.ty().zero()),
        (Opcode::Call, ..) => Some(value.operand(2)),
        (_, _, true) => Some(x),
        (Opcode::FAdd, ..) => Some(y),
        _ => Some(b.fneg(y).with_fast_math(y.fast_math())),
    }
}
