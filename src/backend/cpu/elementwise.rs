//! Rebuilding an arithmetic instruction at another vector length.

use crate::ir::{Builder, Opcode, Type, Value};
use crate::{Error, Result};

/// The intrinsics that work on each lane alone, and are overloaded on their first operand only.
#[rustfmt::skip]
const OF_ONE_TYPE: &[&str] = &[
    "fma", "fmuladd", "fabs", "copysign", "sqrt", "canonicalize", "is.fpclass",
    "floor", "ceil", "trunc", "rint", "nearbyint", "round", "roundeven",
    "minnum", "maxnum", "minimum", "maximum", "minimumnum", "maximumnum",
    "abs", "smin", "smax", "umin", "umax", "sadd.sat", "uadd.sat", "ssub.sat", "usub.sat",
    "ctpop", "ctlz", "cttz", "bitreverse", "bswap", "fshl", "fshr",
];

/// Whether operand `index` is an immediate that stays scalar at any length.
pub fn is_immediate(instruction: Value<'_>, index: usize) -> bool {
    index == 1 && matches!(instruction.intrinsic(), Some("abs" | "ctlz" | "cttz" | "is.fpclass"))
}

/// The operation of `instruction` on new operands, giving `ty`. It has none of the original's
/// flags.
pub fn build<'c>(
    b: &Builder<'c>,
    instruction: Value<'c>,
    operands: &[Value<'c>],
    ty: Type<'c>,
) -> Result<Value<'c>> {
    let unexpected = || Error::internal("cpu", format!("no rule for `{instruction:?}`"));
    Ok(match instruction.opcode().ok_or_else(unexpected)? {
        opcode if opcode.is_binary() => b.binary(opcode, operands[0], operands[1]),
        opcode if opcode.is_cast() => b.cast(opcode, operands[0], ty),
        Opcode::FNeg => b.fneg(operands[0]),
        Opcode::Freeze => b.freeze(operands[0]),
        Opcode::ICmp => b.icmp(instruction.int_predicate(), operands[0], operands[1]),
        Opcode::FCmp => b.fcmp(instruction.float_predicate(), operands[0], operands[1]),
        Opcode::Select => b.select(operands[0], operands[1], operands[2]),
        _ => match instruction.intrinsic().ok_or_else(unexpected)? {
            name @ ("scmp" | "ucmp" | "fptosi.sat" | "fptoui.sat") => {
                b.call_intrinsic(name, &[ty, operands[0].ty()], operands)
            }
            name if OF_ONE_TYPE.contains(&name) => b.math(name, operands),
            _ => return Err(unexpected()),
        },
    })
}
