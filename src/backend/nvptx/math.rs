//! Special functions, and cheaper forms than LLVM picks for its own arithmetic.
//!
//! Ordinary arithmetic always keeps denormals, which costs nothing. The special functions take
//! several more instructions to keep them, so they do only where the shader asks.

use super::calls::Lowering;
use crate::Result;
use crate::backend::common::dot;
use crate::ir::{FastMath, FloatPredicate, Function, IntPredicate, Opcode, Value};
use crate::model::{Denormals, Unit};

/// Makes `dp4a` of each dot product of bytes.
pub fn find_dot_products(_: &mut Unit<'_>, function: Function<'_>) -> Result<()> {
    dot::replace(function, |b, [x, y], addend| {
        let [first, second] = [x, y].map(|factor| if factor.is_signed { 's' } else { 'u' });
        let name = format!("nvvm.idp4a.{first}.{second}");
        Some(b.call_intrinsic(&name, &[], &[x.dword(b), y.dword(b), addend]))
    });
    Ok(())
}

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

    pub fn tune(&self, instruction: Value<'c>) {
        let (b, scalar) = (self.b, instruction.ty().scalar());
        b.move_before(instruction);
        let tuned = match instruction.opcode() {
            Some(opcode) if instruction.ty() == b.i32() => self.tune_integer(opcode, instruction),
            _ if scalar == b.f32() && self.may_flush() => self.tune_float(instruction),
            _ => None,
        };
        tuned.into_iter().for_each(|tuned| instruction.replace_with(tuned));
    }

    /// The assembler's own division cannot leave a loop, and checks for what lowering has ruled
    /// out.
    fn tune_integer(&self, opcode: Opcode, division: Value<'c>) -> Option<Value<'c>> {
        use Opcode::{SDiv, SRem, UDiv, URem};
        if !matches!(opcode, UDiv | URem | SDiv | SRem) || division.operand(1).is_constant() {
            return None;
        }
        let (b, dividend, divisor) = (self.b, division.operand(0), division.operand(1));
        let magnitude = |value| match opcode {
            SDiv | SRem => b.math("abs", &[value, b.flag(false)]),
            _ => value,
        };
        let with_sign = |value, of| {
            b.select(b.icmp(IntPredicate::SLT, of, of.ty().zero()), b.neg(value), value)
        };
        let (quotient, remainder) = self.divide_unsigned(magnitude(dividend), magnitude(divisor));
        Some(match opcode {
            UDiv => quotient,
            URem => remainder,
            SDiv => with_sign(quotient, b.xor(dividend, divisor)),
            _ => with_sign(remainder, dividend),
        })
    }

    /// A float reciprocal, kept too small and refined once, leaves the quotient at most 2 short.
    fn divide_unsigned(&self, dividend: Value<'c>, divisor: Value<'c>) -> (Value<'c>, Value<'c>) {
        let (b, ty, float) = (self.b, divisor.ty(), self.b.f32());
        let high_half = |x, y| b.call_intrinsic("nvvm.mulhi.ui", &[], &[x, y]);
        let fraction = b.call_intrinsic("nvvm.rcp.approx.ftz.f", &[], &[b.uitofp(divisor, float)]);
        let just_under_2_to_32 = float.float(f64::from(u32::MAX - 1023));
        let rough = b.fptoui(b.fmul(fraction, just_under_2_to_32), ty);
        let reciprocal = b.add(rough, high_half(rough, b.mul(b.neg(divisor), rough)));
        let quotient = high_half(dividend, reciprocal);
        (0..2).fold((quotient, b.sub(dividend, b.mul(quotient, divisor))), |(quotient, rest), _| {
            let is_short = b.icmp(IntPredicate::UGE, rest, divisor);
            (b.add(quotient, b.zext(is_short, ty)), b.math("umin", &[rest, b.sub(rest, divisor)]))
        })
    }

    fn tune_float(&self, instruction: Value<'c>) -> Option<Value<'c>> {
        let b = self.b;
        let is_approximate = instruction.fast_math().contains(FastMath::APPROXIMATE);
        let operand = |index| instruction.operand(index);
        Some(match instruction.intrinsic() {
            Some("sqrt") if is_approximate => self.map(operand(0), |x| self.approximate("sqrt", x)),
            Some("minnum") if clamps_to_unit(instruction) => {
                let saturate = |x| b.call_intrinsic("nvvm.saturate.f", &[], &[x]);
                self.map(operand(0).operand(0), saturate)
            }
            _ if instruction.is(Opcode::FDiv) => self.divide(instruction, is_approximate),
            _ if instruction.is(Opcode::FMul) => {
                // LLVM made an approximate product from a division, and fusing only improves it.
                let flags = if is_approximate { FastMath::CONTRACT } else { FastMath::empty() };
                self.merge_scalings(instruction.with_fast_math(flags))?
            }
            _ => return None,
        })
    }

    /// `x * c * d` as one product, which rounds the same if `c` is a power of two.
    fn merge_scalings(&self, outer: Value<'c>) -> Option<Value<'c>> {
        let inner = Some(outer.operand(0)).filter(|inner| inner.is(Opcode::FMul))?;
        let (first, second) = (inner.operand(1).as_f64()?, outer.operand(1).as_f64()?);
        let is_power_of_two = first.to_bits().trailing_zeros() >= f64::MANTISSA_DIGITS - 1;
        let flags = inner.fast_math() & outer.fast_math();
        let is_allowed =
            flags.contains(FastMath::CONTRACT) && ((first * second) as f32).is_normal();
        (is_power_of_two && is_allowed).then(|| {
            self.b.fmul(inner.operand(0), outer.ty().float(first * second)).with_fast_math(flags)
        })
    }

    fn map(&self, value: Value<'c>, action: impl Fn(Value<'c>) -> Value<'c>) -> Value<'c> {
        self.b.vector(&self.b.lanes(value).into_iter().map(action).collect::<Vec<_>>())
    }

    /// Lowering asks for an exact division where a whole quotient must come out whole, as in
    /// `mod`. One correction by the remainder gives that, without IEEE's slow path.
    fn divide(&self, division: Value<'c>, is_approximate: bool) -> Value<'c> {
        let (b, dividend, divisor) = (self.b, division.operand(0), division.operand(1));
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
        if division.users().iter().all(|user| user.intrinsic() == Some("floor"))
            && divisor.is_constant()
        {
            return corrected;
        }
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
