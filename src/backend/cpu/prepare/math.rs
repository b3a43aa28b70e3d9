//! The transcendental calls, as polynomials that vectorise like any other arithmetic.

use crate::Result;
use crate::backend::common::fuse;
use crate::backend::cpu::{Cpu, float_mode};
use crate::ir::{Builder, Call, FastMath, FloatPredicate, Function, Opcode, Value};
use crate::model::Unit;
use std::f64::consts::{FRAC_1_PI, LN_2, LOG2_E, PI};

/// Where denormals are flushed, the sequences need not make or take them.
pub fn run(unit: &mut Unit<'_>, function: Function<'_>, cpu: &mut Cpu) -> Result<()> {
    let flushes_denormals = float_mode::flushes_denormals(&unit.reflection);
    let b = Builder::new(function.module());
    let is_candidate = |value: &Value<'_>| {
        matches!(value.opcode(), Some(Opcode::Call | Opcode::FPToUI | Opcode::Select))
    };
    let has_polynomials = Call::all_in(function)
        .iter()
        .any(|(call, _)| matches!(call, Call::Exp2 | Call::Log2 | Call::Sin | Call::Cos));
    for instruction in function.instructions().into_iter().filter(is_candidate) {
        b.move_before(instruction);
        let x = || instruction.operand(0);
        let is_loose = instruction.fast_math().contains(FastMath::APPROXIMATE);
        instruction.replace_with(match (Call::of(instruction), instruction.intrinsic()) {
            (Some(Call::Exp2), _) => exp2(&b, x(), flushes_denormals),
            (Some(Call::Log2), _) => log2(&b, x(), flushes_denormals),
            (Some(Call::Sin), _) => shifted_sine(&b, x(), 0.0, cpu.isa.has_fma()),
            (Some(Call::Cos), _) => shifted_sine(&b, x(), 0.5, cpu.isa.has_fma()),
            // Otherwise the vectoriser refines the hardware's estimate, which takes a denormal as
            // zero.
            (Some(Call::Rsqrt), _) if !flushes_denormals => {
                b.fdiv(b.f32().float(1.0), b.math("sqrt", &[x()]))
            }
            (_, Some("minnum")) if is_loose => first_if(&b, FloatPredicate::OLT, instruction),
            (_, Some("maxnum")) if is_loose => first_if(&b, FloatPredicate::OGT, instruction),
            _ if instruction.is(Opcode::FPToUI) && instruction.ty() == b.i32() => {
                saturate_to_word(&b, x())
            }
            _ if flushes_denormals && selects_what_it_compares(instruction) => {
                select_bits(&b, instruction)
            }
            _ => continue,
        });
    }
    if has_polynomials {
        fuse::products(function, cpu.isa.has_fma());
    }
    Ok(())
}

/// x86's minimum or maximum, which is one instruction where IEEE's is three. A NaN gives the second
/// operand, where LLVM puts a constant, so clamping a NaN gives a bound as on GPUs.
fn first_if<'c>(b: &Builder<'c>, predicate: FloatPredicate, call: Value<'c>) -> Value<'c> {
    let (first, second) = (call.operand(0), call.operand(1));
    b.select(b.fcmp(predicate, first, second), first, second)
}

fn multiply_add<'c>(
    b: &Builder<'c>,
    left: Value<'c>,
    right: Value<'c>,
    addend: Value<'c>,
) -> Value<'c> {
    b.math("fmuladd", &[left, right, addend])
}

/// The polynomial with these coefficients, lowest power first. Pairs of terms halve its latency.
fn polynomial<'c>(b: &Builder<'c>, x: Value<'c>, coefficients: &[f64]) -> Value<'c> {
    let (float, square) = (|c| b.f32().float(c), b.fmul(x, x));
    let pair = |pair: &[f64]| {
        pair.get(1).map_or(float(pair[0]), |&c| multiply_add(b, float(c), x, float(pair[0])))
    };
    let tail = coefficients[1..]
        .chunks(2)
        .rev()
        .map(pair)
        .reduce(|sum, pair| multiply_add(b, sum, square, pair));
    multiply_add(b, tail.unwrap_or(x), x, float(coefficients[0]))
}

/// `yes` where `x` compares so with `bound`, and otherwise `no`.
fn when<'c>(
    b: &Builder<'c>,
    (x, predicate, bound): (Value<'c>, FloatPredicate, f64),
    yes: Value<'c>,
    no: Value<'c>,
) -> Value<'c> {
    b.select(b.fcmp(predicate, x, b.f32().float(bound)), yes, no)
}

/// Adding this to a small float rounds it to an integer, which then stands in the low bits.
const ROUNDER: f64 = (3 << 22) as f64;

fn exp2<'c>(b: &Builder<'c>, x: Value<'c>, flushes_denormals: bool) -> Value<'c> {
    // A minimax fit of 2^f on [-0.5, 0.5].
    const FIT: [f64; 7] = [
        1.0,
        LN_2,
        2.402264755e-01,
        5.550362252e-02,
        9.618526308e-03,
        1.339016180e-03,
        1.532115472e-04,
    ];
    let float = |value| b.f32().float(value);
    // In this order of operands each is one instruction, and a NaN passes through.
    let highest = if flushes_denormals { 128.0 } else { 129.0 };
    let x = when(b, (x, FloatPredicate::OGT, highest), float(highest), x);
    let x = if flushes_denormals {
        x
    } else {
        when(b, (x, FloatPredicate::OLT, -152.0), float(-152.0), x)
    };
    let rounded = b.fadd(x, float(ROUNDER));
    let mantissa = polynomial(b, b.fsub(x, b.fsub(rounded, float(ROUNDER))), &FIT);
    let scaled = |value, n| b.bitcast(b.add(b.to_bits(value), b.shl(n, b.u32(23))), b.f32());
    if flushes_denormals {
        return when(
            b,
            (x, FloatPredicate::OLT, -126.0),
            float(0.0),
            scaled(mantissa, b.to_bits(rounded)),
        );
    }
    // Two factors, since 2^n itself may overflow or be denormal.
    let n = b.sub(b.to_bits(rounded), b.to_bits(float(ROUNDER)));
    let half = b.ashr(n, b.u32(1));
    b.fmul(b.fmul(mantissa, scaled(float(1.0), half)), scaled(float(1.0), b.sub(n, half)))
}

fn log2<'c>(b: &Builder<'c>, x: Value<'c>, flushes_denormals: bool) -> Value<'c> {
    // A minimax fit of log2(1 + f) / f for 1 + f in [sqrt(1/2), sqrt(2)].
    const FIT: [f64; 9] = [
        LOG2_E,
        -7.213473993e-01,
        4.809072469e-01,
        -3.606990837e-01,
        2.879918196e-01,
        -2.390618826e-01,
        2.152209065e-01,
        -2.064140608e-01,
        1.260172242e-01,
    ];
    const DENORMAL_SCALE: i32 = 24;
    let float = |value| b.f32().float(value);
    let if_denormal = |yes, no| match flushes_denormals {
        true => no,
        false => when(b, (x, FloatPredicate::OLT, f32::MIN_POSITIVE.into()), yes, no),
    };
    let normal = if_denormal(b.fmul(x, float(2f64.powi(DENORMAL_SCALE))), x);
    let lowest = b.u32(std::f32::consts::FRAC_1_SQRT_2.to_bits());
    let above = b.sub(b.to_bits(normal), lowest);
    let exponent = b.sitofp(b.ashr(above, b.u32(23)), b.f32());
    let exponent = b.fsub(exponent, if_denormal(float(DENORMAL_SCALE.into()), float(0.0)));
    let mantissa = b.bitcast(b.add(b.and(above, b.u32((1 << 23) - 1)), lowest), b.f32());
    let fraction = b.fsub(mantissa, float(1.0));
    let result = multiply_add(b, polynomial(b, fraction, &FIT), fraction, exponent);
    let result = when(b, (x, FloatPredicate::UEQ, f64::INFINITY), x, result);
    let result = when(b, (x, FloatPredicate::OEQ, 0.0), float(f64::NEG_INFINITY), result);
    when(b, (x, FloatPredicate::OLT, 0.0), float(f64::NAN), result)
}

/// `sin(x + half_turns * pi)`.
fn shifted_sine<'c>(b: &Builder<'c>, x: Value<'c>, half_turns: f64, has_fma: bool) -> Value<'c> {
    // A minimax fit of sin(r) / r in r^2, for r in [-pi/2, pi/2].
    const FIT: [f64; 5] =
        [1.0, -1.666665955e-01, 8.333066244e-03, -1.980960276e-04, 2.605780307e-06];
    // Pi in pieces so short that their multiples are exact even without a fused multiply-add.
    const PIECES: [f64; 3] =
        [3.140625, 0.000_967_502_593_994_140_6, PI - 3.140625 - 0.000_967_502_593_994_140_6];
    const FUSED_PIECES: [f64; 2] = [PI as f32 as f64, PI - PI as f32 as f64];
    let float = |value| b.f32().float(value);
    let in_turns = |offset| multiply_add(b, x, float(FRAC_1_PI), float(offset));
    let rounded = match half_turns {
        0.0 => in_turns(ROUNDER),
        _ => b.fadd(in_turns(half_turns), float(ROUNDER)),
    };
    let turns = b.fsub(b.fsub(rounded, float(ROUNDER)), float(half_turns));
    let pieces = if has_fma { &FUSED_PIECES[..] } else { &PIECES };
    let rest = pieces.iter().fold(x, |rest, &piece| multiply_add(b, turns, float(-piece), rest));
    // A huge angle has no digits left to reduce, but its sine still must not pass 1.
    let sine = b.fmul(rest, polynomial(b, b.fmul(rest, rest), &FIT));
    let sine = when(b, (sine, FloatPredicate::OGT, 1.0), float(1.0), sine);
    let sine = when(b, (sine, FloatPredicate::OLT, -1.0), float(-1.0), sine);
    b.bitcast(b.xor(b.to_bits(sine), b.shl(b.to_bits(rounded), b.u32(31))), b.f32())
}

/// A float as an unsigned word. Out of range the Khronos suite wants the nearest, as GPUs give it.
fn saturate_to_word<'c>(b: &Builder<'c>, x: Value<'c>) -> Value<'c> {
    let zero = x.ty().zero();
    let positive = b.select(b.fcmp(FloatPredicate::OGT, x, zero), x, zero);
    let is_too_large = b.fcmp(FloatPredicate::OGE, x, x.ty().float(2f64.powi(32)));
    b.select(is_too_large, b.i32().ones(), b.fptoui(positive, b.i32()))
}

/// Whether LLVM would make a minimum or maximum of `select`.
fn selects_what_it_compares(select: Value<'_>) -> bool {
    let is_compared = |arm| select.operand(0).operands().contains(&select.operand(arm));
    select.is(Opcode::Select) && select.operand(0).is(Opcode::FCmp) && (1..=2).all(is_compared)
}

/// A selection must keep a denormal, which x86's minimum and maximum would flush.
fn select_bits<'c>(b: &Builder<'c>, select: Value<'c>) -> Value<'c> {
    let [yes, no] = [1, 2].map(|arm| b.to_bits(select.operand(arm)));
    b.bitcast(b.select(select.operand(0), yes, no), select.ty())
}
