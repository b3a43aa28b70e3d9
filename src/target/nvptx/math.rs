//! Special functions, and cheaper forms than LLVM picks for its own float instructions.
//!
//! Ordinary arithmetic always keeps denormals, which costs nothing. The special functions take
//! several more instructions to keep them, so they do only where the shader asks.

use super::calls::Lowering;
use crate::Denormals;
use crate::ir::{FastMath, FloatPredicate, Opcode, Value};

impl<'c> Lowering<'_, 'c> {
    fn may_flush(&self) -> bool {
        let controls = self.reflection.float_controls[1];
        controls.denormals != Some(Denormals::Preserve) && !controls.round_toward_zero
    }

    /// PTX's `{function}.approx`.
    pub fn approximate(&self, function: &str, value: Value<'c>) -> Value<'c> {
        let name = format!("nvvm.{function}.approx{}", if self.may_flush() { ".ftz" } else { "" });
        match function {
            "ex2" => self.b.math(&name, &[value]),
            _ => self.b.call_intrinsic(&(name + ".f"), &[], &[value]),
        }
    }

    pub fn tune_float(&self, instruction: Value<'c>) {
        let b = self.b;
        if instruction.ty().scalar() != b.f32() || !self.may_flush() {
            return;
        }
        b.move_before(instruction);
        let is_approximate = instruction.fast_math().contains(FastMath::APPROXIMATE);
        let operand = |index| instruction.operand(index);
        instruction.replace_with(match instruction.intrinsic() {
            Some("sqrt") if is_approximate => self.map(operand(0), |x| self.approximate("sqrt", x)),
            Some("minnum") if clamps_to_unit(instruction) => {
                let saturate = |x| b.call_intrinsic("nvvm.saturate.f", &[], &[x]);
                self.map(operand(0).operand(0), saturate)
            }
            _ if instruction.is(Opcode::FDiv) => {
                self.divide(operand(0), operand(1), is_approximate)
            }
            _ => return,
        });
    }

    fn map(&self, value: Value<'c>, action: impl Fn(Value<'c>) -> Value<'c>) -> Value<'c> {
        self.b.vector(&self.b.lanes(value).into_iter().map(action).collect::<Vec<_>>())
    }

    /// Lowering asks for an exact division where a whole quotient must come out whole, as in
    /// `mod`. One correction by the remainder gives that, without IEEE's slow path.
    fn divide(&self, dividend: Value<'c>, divisor: Value<'c>, is_approximate: bool) -> Value<'c> {
        let b = self.b;
        let reciprocal = match divisor.is_constant() {
            true => b.fdiv(divisor.ty().float(1.0), divisor),
            false => self.map(divisor, |lane| self.approximate("rcp", lane)),
        };
        let estimate = b.fmul(dividend, reciprocal);
        if is_approximate {
            return estimate.with_fast_math(FastMath::CONTRACT);
        }
        let remainder = b.math("fma", &[b.fneg(estimate), divisor, dividend]);
        let corrected = b.math("fma", &[remainder, reciprocal, estimate]);
        // Zeros keep their sign, and infinities do not become NaN.
        let is_off = b.fcmp(FloatPredicate::ONE, corrected, estimate);
        b.select(is_off, corrected, estimate)
    }
}

/// Whether a `minnum` is `min(max(x, 0), 1)`.
fn clamps_to_unit(minimum: Value<'_>) -> bool {
    let inner = minimum.operand(0);
    minimum.operand(1) == minimum.ty().float(1.0)
        && inner.intrinsic() == Some("maxnum")
        && inner.operand(1).is_zero()
}
