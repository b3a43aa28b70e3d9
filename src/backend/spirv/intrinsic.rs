//! LLVM's intrinsics, for one lane.

use super::arithmetic::{compare_integers, exact};
use super::scalar::{Kind, Scalar, U32, operands};
use super::writer::{Writer, ids};
use crate::ir::IntPredicate;
use spirv::{GlslStd450Op as Glsl, Op};

/// The result, and the flag of those that also report overflow. `None` for an unknown name.
pub fn apply(w: &Writer, name: &str, lane: &[Scalar]) -> Option<Vec<Scalar>> {
    let kind = lane.first()?.kind;
    if matches!(kind, Kind::Float(_)) {
        return Some(vec![float(w, name, lane)?]);
    }
    let lane: Vec<_> = lane.iter().map(|&argument| w.bits_of(argument)).collect();
    if let Some(name) = name.strip_suffix(".with.overflow") {
        let (result, overflow) = checked(w, name, lane[0], lane[1])?;
        return Some(vec![w.with_bits(kind, result), overflow]);
    }
    Some(vec![w.with_bits(kind, integer(w, name, &lane)?)])
}

fn float(w: &Writer, name: &str, lane: &[Scalar]) -> Option<Scalar> {
    let function = match (name, lane) {
        ("fabs", _) => Glsl::FAbs,
        ("floor", _) => Glsl::Floor,
        ("ceil", _) => Glsl::Ceil,
        ("trunc", _) => Glsl::Trunc,
        ("roundeven", _) => Glsl::RoundEven,
        ("sqrt", _) => Glsl::Sqrt,
        ("minnum", _) => Glsl::NMin,
        ("maxnum", _) => Glsl::NMax,
        ("fmuladd", _) => Glsl::Fma,
        ("fma", _) => return Some(exact(w, w.glsl(Glsl::Fma, lane))),
        ("copysign", &[magnitude, sign]) => {
            let keep = |value, mask| w.with_constant(Op::BitwiseAnd, w.bits_of(value), mask);
            let bit = sign.kind.sign_bit();
            return Some(w.with_bits(
                sign.kind,
                w.binary(Op::BitwiseOr, keep(magnitude, bit - 1), keep(sign, bit)),
            ));
        }
        _ => return None,
    };
    Some(w.glsl(function, lane))
}

fn integer(w: &Writer, name: &str, lane: &[Scalar]) -> Option<Scalar> {
    let (value, kind) = (lane[0], lane[0].kind);
    let signed = |function, count| {
        let filled: Vec<_> = lane[..count].iter().map(|&argument| w.sign_fill(argument)).collect();
        w.wrap(w.glsl(function, &filled))
    };
    let count = |count| w.resize(count, kind.bits(), false);
    Some(match name {
        "umin" => w.glsl(Glsl::UMin, lane),
        "umax" => w.glsl(Glsl::UMax, lane),
        "smin" => signed(Glsl::SMin, 2),
        "smax" => signed(Glsl::SMax, 2),
        "abs" => signed(Glsl::SAbs, 1),
        "ctpop" => count(population(w, value)),
        "cttz" => count(trailing_zeros(w, value)),
        "ctlz" => count(trailing_zeros(w, reverse_bits(w, value))),
        "bitreverse" => reverse_bits(w, value),
        "bswap" => {
            let mut bytes = w.repack(&[value], Kind::Int(8), kind.bits() / 8);
            bytes.reverse();
            w.repack(&bytes, kind, 1)[0]
        }
        "fshl" | "fshr" => funnel_shift(w, name == "fshl", lane.try_into().ok()?),
        _ => saturating(w, name.strip_suffix(".sat")?, value, lane[1])?,
    })
}

/// Vulkan counts and reverses bits only in 32-bit words.
fn words(w: &Writer, value: Scalar) -> Vec<Scalar> {
    let container = value.kind.container();
    w.repack(&[value.relabel(container)], U32, container.bits() / 32)
}

fn population(w: &Writer, value: Scalar) -> Scalar {
    let counts: Vec<_> =
        words(w, value).into_iter().map(|word| w.op(Op::BitCount, U32, &[word])).collect();
    counts[1..].iter().fold(counts[0], |sum, &count| w.binary(Op::IAdd, sum, count))
}

fn trailing_zeros(w: &Writer, value: Scalar) -> Scalar {
    let below_lowest = w.binary(
        Op::BitwiseAnd,
        w.op(Op::Not, value.kind, &[value]),
        w.with_constant(Op::ISub, value, 1),
    );
    population(w, w.wrap(below_lowest))
}

fn reverse_bits(w: &Writer, value: Scalar) -> Scalar {
    let reversed: Vec<_> =
        words(w, value).into_iter().rev().map(|word| w.op(Op::BitReverse, U32, &[word])).collect();
    let whole = w.repack(&reversed, value.kind.container(), 1)[0];
    w.shift_by_padding(Op::ShiftRightLogical, whole.relabel(value.kind))
}

fn funnel_shift(w: &Writer, left: bool, [high, low, amount]: [Scalar; 3]) -> Scalar {
    let bits = u64::from(high.kind.bits());
    let amount = w.with_constant(Op::UMod, amount, bits);
    let rest = w.binary(Op::ISub, w.constant(amount.kind, bits - 1), amount);
    let (up, down) = (Op::ShiftLeftLogical, Op::ShiftRightLogical);
    let ((kept, forward), (other, backward)) =
        if left { ((high, up), (low, down)) } else { ((low, down), (high, up)) };
    // In two steps, since a shift by the whole width is undefined.
    let entering = w.binary(backward, w.with_constant(backward, other, 1), rest);
    w.wrap(w.binary(Op::BitwiseOr, w.binary(forward, kept, amount), entering))
}

fn is_negative(w: &Writer, value: Scalar) -> Scalar {
    compare_integers(w, IntPredicate::SLT, value, w.constant(value.kind, 0))
}

/// The wrapped result of `uadd`, `ssub` and so on, and whether it overflowed.
fn checked(w: &Writer, name: &str, a: Scalar, b: Scalar) -> Option<(Scalar, Scalar)> {
    let op = match name.get(1..)? {
        "add" => Op::IAdd,
        "sub" => Op::ISub,
        "mul" => Op::IMul,
        _ => return None,
    };
    let result = w.wrap(w.binary(op, a, b));
    let differ = |predicate| {
        w.binary(Op::LogicalNotEqual, compare_integers(w, predicate, result, a), is_negative(w, b))
    };
    let overflow = match name {
        "uadd" => w.test(Op::ULessThan, result, a),
        "usub" => w.test(Op::ULessThan, a, b),
        "sadd" => differ(IntPredicate::SLT),
        "ssub" => differ(IntPredicate::SGT),
        _ => product_overflows(w, name == "smul", a, b),
    };
    Some((result, overflow))
}

fn product_overflows(w: &Writer, signed: bool, a: Scalar, b: Scalar) -> Scalar {
    // With one factor at the top of the container, the product overflows where the container does.
    let (kind, a) = (a.kind.container(), w.shift_by_padding(Op::ShiftLeftLogical, a));
    let (op, b) = if signed { (Op::SMulExtended, w.sign_fill(b)) } else { (Op::UMulExtended, b) };
    let pair =
        w.compute(op, w.declare(Op::TypeStruct, None, ids(&[w.ty(kind); 2])), operands(&[a, b]));
    let [low, high] = [0, 1].map(|member| w.extract(kind, pair, member));
    let extension = match signed {
        true => w.with_constant(Op::ShiftRightArithmetic, low, (kind.bits() - 1).into()),
        false => w.constant(kind, 0),
    };
    w.test(Op::INotEqual, high, extension)
}

fn saturating(w: &Writer, name: &str, a: Scalar, b: Scalar) -> Option<Scalar> {
    let ((result, overflow), kind) = (checked(w, name, a, b)?, a.kind);
    let limit = match name {
        "uadd" => w.constant(kind, kind.ones()),
        "usub" => w.constant(kind, 0),
        _ => w.select(
            is_negative(w, a),
            w.constant(kind, kind.sign_bit()),
            w.constant(kind, kind.sign_bit() - 1),
        ),
    };
    Some(w.select(overflow, limit, result))
}
