//! LLVM's arithmetic, comparison and conversion instructions, for one lane.

use super::scalar::{Kind, Scalar, operands};
use super::writer::Writer;
use crate::ir::{FastMath, FloatPredicate, IntPredicate, Opcode, Value};
use spirv::{Decoration, GlslStd450Op, Op};

/// `None` if the instruction is not of this family.
pub fn apply(
    w: &Writer,
    opcode: Opcode,
    instruction: Value<'_>,
    lane: &[Scalar],
) -> Option<[Scalar; 1]> {
    let kind = Kind::of(instruction.ty());
    Some([match (opcode, lane) {
        (Opcode::Select, &[condition, yes, no]) => w.select(condition, yes, no),
        (Opcode::ICmp, &[a, b]) => compare_integers(w, instruction.int_predicate(), a, b),
        (Opcode::FCmp, &[a, b]) => compare_floats(w, instruction.float_predicate(), a, b),
        (Opcode::FNeg, _) => w.op(Op::FNegate, kind, lane),
        (Opcode::Gep, &[base, offset]) if instruction.gep_source_type().bits() == 8 => {
            w.binary(Op::IAdd, base, w.resize(offset, kind.bits(), true))
        }
        (Opcode::FPExt, &[half])
            if half.kind == Kind::Float(16) && instruction.operand(0).is(Opcode::FPTrunc) =>
        {
            widen_rounded(w, half, kind)
        }
        (_, &[value]) => convert(w, opcode, value, kind)?,
        (_, &[a, b]) if matches!(kind, Kind::Float(_)) => {
            let result = w.binary(float_op(opcode)?, a, b);
            if instruction.fast_math().contains(FastMath::CONTRACT) {
                result
            } else {
                exact(w, result)
            }
        }
        (Opcode::And, &[a, b]) if kind == Kind::Bool => w.binary(Op::LogicalAnd, a, b),
        (Opcode::Or, &[a, b]) if kind == Kind::Bool => w.binary(Op::LogicalOr, a, b),
        (Opcode::Xor, &[a, b]) if kind == Kind::Bool => w.binary(Op::LogicalNotEqual, a, b),
        (_, &[a, b]) => w.with_bits(kind, integer(w, opcode, w.bits_of(a), w.bits_of(b))?),
        _ => return None,
    }])
}

/// Forbids the driver to fuse or reorder the operation that gave `result`.
pub fn exact(w: &Writer, result: Scalar) -> Scalar {
    w.decorate(result.id, Decoration::NoContraction, None);
    result
}

/// Extends a half by way of its bits: NVIDIA's driver drops a plain narrowing and widening as a
/// pair.
fn widen_rounded(w: &Writer, half: Scalar, to: Kind) -> Scalar {
    let float = Kind::Float(32);
    let bits = operands(&[w.bits_of(half)]);
    let pair = w.extended(GlslStd450Op::UnpackHalf2x16, w.vector_type(w.ty(float), 2), bits);
    let value = w.extract(float, pair, 0);
    if to == float { value } else { w.op(Op::FConvert, to, &[value]) }
}

fn float_op(opcode: Opcode) -> Option<Op> {
    Some(match opcode {
        Opcode::FAdd => Op::FAdd,
        Opcode::FSub => Op::FSub,
        Opcode::FMul => Op::FMul,
        Opcode::FDiv => Op::FDiv,
        _ => return None,
    })
}

fn integer(w: &Writer, opcode: Opcode, a: Scalar, b: Scalar) -> Option<Scalar> {
    let wrapping = |op| w.wrap(w.binary(op, a, b));
    Some(match opcode {
        Opcode::Add => wrapping(Op::IAdd),
        Opcode::Sub => wrapping(Op::ISub),
        Opcode::Mul => wrapping(Op::IMul),
        Opcode::Shl => wrapping(Op::ShiftLeftLogical),
        Opcode::UDiv => w.binary(Op::UDiv, a, b),
        Opcode::URem => w.binary(Op::UMod, a, b),
        Opcode::LShr => w.binary(Op::ShiftRightLogical, a, b),
        Opcode::And => w.binary(Op::BitwiseAnd, a, b),
        Opcode::Or => w.binary(Op::BitwiseOr, a, b),
        Opcode::Xor => w.binary(Op::BitwiseXor, a, b),
        Opcode::AShr => w.wrap(w.binary(Op::ShiftRightArithmetic, w.sign_fill(a), b)),
        Opcode::SDiv => w.wrap(w.binary(Op::SDiv, w.sign_fill(a), w.sign_fill(b))),
        // Vulkan leaves `OpSRem` of negative operands undefined.
        Opcode::SRem => {
            let quotient = integer(w, Opcode::SDiv, a, b)?;
            w.wrap(w.binary(Op::ISub, a, w.binary(Op::IMul, quotient, b)))
        }
        _ => return None,
    })
}

fn convert(w: &Writer, opcode: Opcode, value: Scalar, to: Kind) -> Option<Scalar> {
    let to_integer = |op| w.with_bits(to, w.wrap(w.op(op, Kind::Int(to.bits()), &[value])));
    Some(match opcode {
        Opcode::Trunc | Opcode::ZExt | Opcode::SExt | Opcode::PtrToInt | Opcode::IntToPtr => {
            w.with_bits(to, w.resize(w.bits_of(value), to.bits(), opcode == Opcode::SExt))
        }
        Opcode::FPTrunc | Opcode::FPExt => exact(w, w.op(Op::FConvert, to, &[value])),
        Opcode::FPToUI => to_integer(Op::ConvertFToU),
        Opcode::FPToSI => to_integer(Op::ConvertFToS),
        Opcode::UIToFP => w.op(Op::ConvertUToF, to, &[w.bits_of(value)]),
        Opcode::SIToFP => w.op(Op::ConvertSToF, to, &[w.sign_fill(w.bits_of(value))]),
        _ => return None,
    })
}

pub fn compare_integers(w: &Writer, predicate: IntPredicate, a: Scalar, b: Scalar) -> Scalar {
    let (a, b) = (w.bits_of(a), w.bits_of(b));
    let signed = |op| w.test(op, w.sign_fill(a), w.sign_fill(b));
    match predicate {
        IntPredicate::EQ => w.test(Op::IEqual, a, b),
        IntPredicate::NE => w.test(Op::INotEqual, a, b),
        IntPredicate::UGT => w.test(Op::UGreaterThan, a, b),
        IntPredicate::UGE => w.test(Op::UGreaterThanEqual, a, b),
        IntPredicate::ULT => w.test(Op::ULessThan, a, b),
        IntPredicate::ULE => w.test(Op::ULessThanEqual, a, b),
        IntPredicate::SGT => signed(Op::SGreaterThan),
        IntPredicate::SGE => signed(Op::SGreaterThanEqual),
        IntPredicate::SLT => signed(Op::SLessThan),
        IntPredicate::SLE => signed(Op::SLessThanEqual),
    }
}

fn compare_floats(w: &Writer, predicate: FloatPredicate, a: Scalar, b: Scalar) -> Scalar {
    let is_nan = |value| w.op(Op::IsNan, Kind::Bool, &[value]);
    let unordered = || w.binary(Op::LogicalOr, is_nan(a), is_nan(b));
    let op = match predicate {
        FloatPredicate::OEQ => Op::FOrdEqual,
        FloatPredicate::OGE => Op::FOrdGreaterThanEqual,
        FloatPredicate::OGT => Op::FOrdGreaterThan,
        FloatPredicate::OLE => Op::FOrdLessThanEqual,
        FloatPredicate::OLT => Op::FOrdLessThan,
        FloatPredicate::ONE => Op::FOrdNotEqual,
        FloatPredicate::UEQ => Op::FUnordEqual,
        FloatPredicate::UGE => Op::FUnordGreaterThanEqual,
        FloatPredicate::UGT => Op::FUnordGreaterThan,
        FloatPredicate::ULE => Op::FUnordLessThanEqual,
        FloatPredicate::ULT => Op::FUnordLessThan,
        FloatPredicate::UNE => Op::FUnordNotEqual,
        FloatPredicate::UNO => return unordered(),
        FloatPredicate::ORD => return w.op(Op::LogicalNot, Kind::Bool, &[unordered()]),
        FloatPredicate::PredicateFalse => return w.constant(Kind::Bool, 0),
        FloatPredicate::PredicateTrue => return w.constant(Kind::Bool, 1),
    };
    w.test(op, a, b)
}
