//! Float arithmetic that Vulkan lets be shorter than IEEE's.

use super::Plan;
use crate::Result;
use crate::backend::common::zeros;
use crate::ir::{Builder, FastMath, Function, Opcode, Value};
use crate::model::Unit;

/// Needs to come before LLVM combines instructions, which drops the flags of some divisions.
pub fn run(unit: &mut Unit<'_>, function: Function<'_>, plan: &mut Plan) -> Result<()> {
    function.rewrite(|b, value| {
        let ty = value.ty().scalar();
        if !ty.is_float() {
            return None;
        }
        let flags = value.fast_math();
        match value.opcode()? {
            Opcode::FDiv => divide(b, value, plan),
            // LLVM moves a negation into its operand, which then keeps only the flags of both.
            Opcode::FNeg => {
                value.with_fast_math(value.operand(0).fast_math());
                None
            }
            _ if !zeros::may_drop(unit, value) => None,
            Opcode::Call => zeros::without(b, value),
            _ => zeros::without(b, value.with_fast_math(flags | FastMath::NO_SIGNED_ZEROS)),
        }
    });
    Ok(())
}

/// A product with the reciprocal, which divisions by one value share.
fn divide<'c>(b: &Builder<'c>, division: Value<'c>, plan: &Plan) -> Option<Value<'c>> {
    let is_approximate = division.fast_math().contains(FastMath::APPROXIMATE);
    let flushes = division.ty().scalar() == b.f32() && !plan.keeps_f32_denormals;
    let [dividends, divisors] =
        (is_approximate || flushes).then(|| [0, 1].map(|at| b.lanes(division.operand(at))))?;
    let quotient = |(x, y): (Value<'c>, Value<'c>)| {
        let reciprocal = reciprocal(b, y, flushes);
        if is_approximate {
            return b.fmul(x, reciprocal);
        }
        // One step of Newton's method gives the exact quotient wherever that is a float.
        let rough = b.fmul(x, reciprocal);
        let remainder = b.math("fma", &[b.fneg(rough), y, x]);
        let close = b.math("fma", &[remainder, reciprocal, rough]);
        let is_plain = y.as_f64().is_some_and(f64::is_normal);
        if is_plain { close } else { b.math("amdgcn.div.fixup", &[close, y, x]) }
    };
    Some(b.vector(&dividends.into_iter().zip(divisors).map(quotient).collect::<Vec<_>>()))
}

fn reciprocal<'c>(b: &Builder<'c>, value: Value<'c>, flushes: bool) -> Value<'c> {
    let is_rough_root =
        value.intrinsic() == Some("sqrt") && value.fast_math().contains(FastMath::APPROXIMATE);
    match value.is_constant() {
        true => b.fdiv(value.ty().float(1.0), value),
        false if is_rough_root && flushes => b.math("amdgcn.rsq", &[value.operand(0)]),
        false => b.math("amdgcn.rcp", &[value]),
    }
}
