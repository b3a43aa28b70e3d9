//! Narrow integers that are cut from a vector of words and extended again.
//!
//! LLVM sees through that only within a block, and every test of a range ends one.

use super::simd::Simd;
use crate::ir::{Opcode, Value};

impl<'c> Simd<'c> {
    /// A zero extension or a bitwise or of `operands` as an operation on words, if it is one.
    pub fn rejoin(&self, opcode: Opcode, operands: &[Value<'c>]) -> Option<Value<'c>> {
        let words = self.i32().vector(self.width);
        match (opcode, operands) {
            (Opcode::ZExt, &[field])
                if field.is(Opcode::Trunc) && field.operand(0).ty() == words =>
            {
                let kept = (1 << field.ty().scalar().bits()) - 1;
                Some(self.with_constant(Opcode::And, field.operand(0), kept))
            }
            (Opcode::Or, &[low, high]) if low.ty() == words => {
                let ((word, some), (other, more)) = (masked(low)?, masked(high)?);
                (word == other).then(|| match (some | more) as u32 {
                    u32::MAX => word,
                    kept => self.with_constant(Opcode::And, word, kept.into()),
                })
            }
            _ => None,
        }
    }
}

/// The operand of `value`, if that is an `opcode` with one constant for all lanes, and the constant.
fn with_constant(value: Value<'_>, opcode: Opcode) -> Option<(Value<'_>, u64)> {
    let constants = value.is(opcode).then(|| value.operand(1)).filter(|it| it.is_constant())?;
    let first = constants.element(0)?;
    let is_splat = (0..value.ty().lanes()).all(|lane| constants.element(lane) == Some(first));
    Some((value.operand(0), first.as_u64().filter(|_| is_splat)?))
}

/// The word that `value` has some bits of in their own places, and which those are.
fn masked(value: Value<'_>) -> Option<(Value<'_>, u64)> {
    let Some((field, up)) = with_constant(value, Opcode::Shl) else {
        return with_constant(value, Opcode::And);
    };
    let (shifted, kept) = with_constant(field, Opcode::And)?;
    let (word, down) = with_constant(shifted, Opcode::LShr)?;
    (up == down && up < 32).then(|| (word, kept << up))
}
