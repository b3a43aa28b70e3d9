//! Chooses which multiplications and additions are fused.
//!
//! LLVM's code generator would choose differently at each optimisation level, and for each form of a
//! kernel. So the choice is made here, and a later pass drops the `contract` flag.

use crate::ir::{Builder, FastMath, Function, Opcode, Value};

pub fn products(function: Function<'_>, has_fma: bool) {
    function.rewrite(|b, instruction| {
        let [left, right, addend] = match instruction.intrinsic() {
            Some("fmuladd") => [0, 1, 2].map(|index| instruction.operand(index)),
            _ => has_fma.then(|| fusable(b, instruction))??,
        };
        Some(match has_fma {
            true => b.math("fma", &[left, right, addend]),
            false => b.fadd(b.fmul(left, right), addend),
        })
    });
}

/// Drops the fast-math flags of arithmetic, so that no later pass changes how it rounds.
pub fn drop_flags<'c>(function: Function<'c>, is_exempt: impl Fn(Value<'c>) -> bool) {
    function.rewrite(|b, instruction| {
        let has_flags = !instruction.fast_math().is_empty() && !is_exempt(instruction);
        let operands = has_flags.then(|| instruction.operands())?;
        match (instruction.opcode()?, instruction.callee()) {
            (_, Some(callee)) => Some(b.call(callee, &operands)),
            (opcode, _) => opcode.is_binary().then(|| b.binary(opcode, operands[0], operands[1])),
        }
    });
}

/// The operands of the fused form of an addition or subtraction, if it has one.
fn fusable<'c>(b: &Builder<'c>, sum: Value<'c>) -> Option<[Value<'c>; 3]> {
    let may_fuse = |value: Value<'c>| value.fast_math().contains(FastMath::CONTRACT);
    let subtracts = sum.is(Opcode::FSub);
    if !(subtracts || sum.is(Opcode::FAdd)) || !may_fuse(sum) {
        return None;
    }
    let is_product = |&side: &u32| {
        let value = sum.operand(side);
        value.is(Opcode::FMul) && may_fuse(value) && value.block() == sum.block()
    };
    let side = [1, 0]
        .into_iter()
        .filter(is_product)
        .min_by_key(|&side| !sum.operand(side).has_one_use())?;
    let (product, addend) = (sum.operand(side), sum.operand(1 - side));
    let (left, right) = (product.operand(0), product.operand(1));
    Some(match (subtracts, side) {
        (false, _) => [left, right, addend],
        (true, 0) => [left, right, b.fneg(addend)],
        (true, _) => [b.fneg(left), right, addend],
    })
}
