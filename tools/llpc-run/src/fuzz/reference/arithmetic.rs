//! What each instruction gives for one component.

use super::{Result, Undefined, Value, Values, defined_if, float};
use crate::fuzz::program::{Expression, Operation, Type};
use spirv::{GlslStd450Op as Extended, Op};

/// The value of a core or extended instruction for invocation `id`.
pub fn evaluate(expression: &Expression, operands: &[Values], id: usize) -> Result<Value> {
    let Expression { ty, operation, operands: sources } = expression;
    let mut result = Value::default();
    for (component, result) in result.iter_mut().enumerate().take(ty.length) {
        let mut inputs = [0; 3];
        for ((input, values), source) in inputs.iter_mut().zip(operands).zip(sources) {
            *input = values[id][component.min(source.ty.length - 1)];
        }
        let exact = match *operation {
            Operation::Core(Op::Select) => inputs[if inputs[0] == 0 { 2 } else { 1 }],
            _ if ty.is_float() || sources[0].ty.is_float() => {
                float::evaluate(*operation, sources[0].ty, *ty, inputs)?
            }
            Operation::Core(op) => core(op, sources[0].ty, inputs[0], inputs[1])?,
            Operation::Extended(op) => extended(op, sources[0].ty, inputs[0], inputs[1]),
            _ => unreachable!("{operation:?} does not work on components"),
        };
        *result = exact & ty.ones();
    }
    Ok(result)
}

fn core(op: Op, ty: Type, a: u64, b: u64) -> Result<u64> {
    let (x, y) = (ty.signed(a), ty.signed(b));
    let shift = || defined_if(b < ty.bits().into()).map(|()| b);
    Ok(match op {
        Op::IAdd => x.wrapping_add(y) as u64,
        Op::ISub => x.wrapping_sub(y) as u64,
        Op::IMul => x.wrapping_mul(y) as u64,
        Op::SNegate => x.wrapping_neg() as u64,
        Op::UDiv => a.checked_div(b).ok_or(Undefined)?,
        Op::UMod => a.checked_rem(b).ok_or(Undefined)?,
        Op::SDiv => {
            defined_if(y != 0 && (y != -1 || a != ty.ones() / 2 + 1)).map(|()| x / y)? as u64
        }
        Op::SRem | Op::SMod => defined_if(x >= 0 && y > 0).map(|()| x % y)? as u64,
        Op::ShiftLeftLogical => a << shift()?,
        Op::ShiftRightLogical => a >> shift()?,
        Op::ShiftRightArithmetic => (x >> shift()?) as u64,
        Op::BitwiseAnd | Op::LogicalAnd => a & b,
        Op::BitwiseOr | Op::LogicalOr => a | b,
        Op::BitwiseXor | Op::LogicalNotEqual => a ^ b,
        Op::Not | Op::LogicalNot => !a,
        Op::BitCount => a.count_ones().into(),
        Op::BitReverse => (a as u32).reverse_bits().into(),
        Op::UConvert => a,
        Op::SConvert => x as u64,
        Op::IEqual => (a == b).into(),
        Op::INotEqual => (a != b).into(),
        Op::ULessThan => (a < b).into(),
        Op::ULessThanEqual => (a <= b).into(),
        Op::UGreaterThan => (a > b).into(),
        Op::UGreaterThanEqual => (a >= b).into(),
        Op::SLessThan => (x < y).into(),
        Op::SGreaterThanEqual => (x >= y).into(),
        _ => unreachable!("{op:?} is never generated"),
    })
}

fn extended(op: Extended, ty: Type, a: u64, b: u64) -> u64 {
    let (x, y) = (ty.signed(a), ty.signed(b));
    match op {
        Extended::UMin => a.min(b),
        Extended::UMax => a.max(b),
        Extended::SMin => x.min(y) as u64,
        Extended::SMax => x.max(y) as u64,
        Extended::SAbs => x.unsigned_abs(),
        Extended::FindILsb if a == 0 => u64::MAX,
        Extended::FindILsb => a.trailing_zeros().into(),
        Extended::FindUMsb => a.checked_ilog2().map_or(u64::MAX, u64::from),
        _ => unreachable!("{op:?} is never generated"),
    }
}

/// One step of an atomic, a reduction or a scan.
pub fn combine(op: Op, ty: Type, a: u64, b: u64) -> u64 {
    let exact = match op {
        Op::AtomicIAdd | Op::GroupNonUniformIAdd => a.wrapping_add(b),
        Op::AtomicISub => a.wrapping_sub(b),
        Op::GroupNonUniformIMul => a.wrapping_mul(b),
        Op::AtomicAnd | Op::GroupNonUniformBitwiseAnd => a & b,
        Op::AtomicOr | Op::GroupNonUniformBitwiseOr => a | b,
        Op::AtomicXor | Op::GroupNonUniformBitwiseXor => a ^ b,
        Op::AtomicUMin | Op::GroupNonUniformUMin => a.min(b),
        Op::AtomicUMax | Op::GroupNonUniformUMax => a.max(b),
        Op::AtomicSMin | Op::GroupNonUniformSMin => extended(Extended::SMin, ty, a, b),
        Op::AtomicSMax | Op::GroupNonUniformSMax => extended(Extended::SMax, ty, a, b),
        Op::AtomicExchange => b,
        _ => unreachable!("{op:?} is never generated"),
    };
    exact & ty.ones()
}

/// What a scan starts from.
pub fn identity(op: Op, ty: Type) -> u64 {
    match op {
        Op::GroupNonUniformIMul => 1,
        Op::GroupNonUniformBitwiseAnd | Op::GroupNonUniformUMin => ty.ones(),
        Op::GroupNonUniformSMin => ty.ones() / 2,
        Op::GroupNonUniformSMax => ty.ones() / 2 + 1,
        _ => 0,
    }
}
