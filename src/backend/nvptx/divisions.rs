//! Divides 32-bit integers, exactly, by a reciprocal that a loop can keep.

use crate::Result;
use crate::ir::{Builder, Function, IntPredicate, Opcode, Value};
use crate::model::Unit;

/// Needs a later pass to take what depends only on a divisor out of loops.
pub fn run(_: &mut Unit<'_>, function: Function<'_>) -> Result<()> {
    function.rewrite(divide);
    Ok(())
}

/// The assembler's own division cannot leave a loop, and checks for what lowering has ruled
/// out.
fn divide<'c>(b: &Builder<'c>, division: Value<'c>) -> Option<Value<'c>> {
    use Opcode::{SDiv, SRem, UDiv, URem};
    let opcode = division.opcode().filter(|_| division.ty() == b.i32())?;
    if !matches!(opcode, UDiv | URem | SDiv | SRem) || division.operand(1).is_constant() {
        return None;
    }
    let (dividend, divisor) = (division.operand(0), division.operand(1));
    let magnitude = |value| match opcode {
        SDiv | SRem => b.math("abs", &[value, b.flag(false)]),
        _ => value,
    };
    let with_sign =
        |value, of| b.select(b.icmp(IntPredicate::SLT, of, of.ty().zero()), b.neg(value), value);
    let (quotient, remainder) = divide_unsigned(b, magnitude(dividend), magnitude(divisor));
    Some(match opcode {
        UDiv => quotient,
        URem => remainder,
        SDiv => with_sign(quotient, b.xor(dividend, divisor)),
        _ => with_sign(remainder, dividend),
    })
}

/// A float reciprocal, kept too small and refined once, leaves the quotient at most 2 short.
fn divide_unsigned<'c>(
    b: &Builder<'c>,
    dividend: Value<'c>,
    divisor: Value<'c>,
) -> (Value<'c>, Value<'c>) {
    let (ty, float) = (divisor.ty(), b.f32());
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
