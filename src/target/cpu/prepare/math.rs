//! The transcendental calls, as polynomials that vectorise like any other arithmetic.

use crate::ir::{Builder, Call, FloatPredicate, Function, Value};
use std::f64::consts::{FRAC_1_PI, LN_2, LOG2_E, PI};

pub fn run(function: Function<'_>) {
    let b = Builder::new(function.module());
    for (call, instruction) in Call::all_in(function) {
        let expand = match call {
            Call::Exp2 => exp2,
            Call::Log2 => log2,
            Call::Sin => sin,
            Call::Cos => cos,
            Call::Rsqrt => rsqrt,
            _ => continue,
        };
        b.move_before(instruction);
        instruction.replace_with(expand(&b, instruction.operand(0)));
    }
}

fn multiply_add<'c>(
    b: &Builder<'c>,
    left: Value<'c>,
    right: Value<'c>,
    addend: Value<'c>,
) -> Value<'c> {
    b.math("fmuladd", &[left, right, addend])
}

/// The polynomial with these coefficients, lowest power first.
fn polynomial<'c>(b: &Builder<'c>, x: Value<'c>, coefficients: &[f64]) -> Value<'c> {
    let constants = coefficients.iter().rev().map(|&c| b.f32().float(c));
    constants.reduce(|sum, c| multiply_add(b, sum, x, c)).unwrap_or(x)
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

fn exp2<'c>(b: &Builder<'c>, x: Value<'c>) -> Value<'c> {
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
    let x = when(b, (x, FloatPredicate::OGT, 129.0), float(129.0), x);
    let x = when(b, (x, FloatPredicate::OLT, -152.0), float(-152.0), x);
    let rounded = b.fadd(x, float(ROUNDER));
    let fraction = b.fsub(x, b.fsub(rounded, float(ROUNDER)));
    // Two factors, since 2^n itself may overflow or be denormal.
    let n = b.sub(b.to_bits(rounded), b.to_bits(float(ROUNDER)));
    let half = b.ashr(n, b.u32(1));
    let power = |n| b.bitcast(b.shl(b.add(n, b.u32(127)), b.u32(23)), b.f32());
    b.fmul(b.fmul(polynomial(b, fraction, &FIT), power(half)), power(b.sub(n, half)))
}

fn log2<'c>(b: &Builder<'c>, x: Value<'c>) -> Value<'c> {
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
    let is_tiny = (x, FloatPredicate::OLT, f32::MIN_POSITIVE.into());
    let normal = when(b, is_tiny, b.fmul(x, float(2f64.powi(DENORMAL_SCALE))), x);
    let lowest = b.u32(std::f32::consts::FRAC_1_SQRT_2.to_bits());
    let above = b.sub(b.to_bits(normal), lowest);
    let exponent = b.sitofp(b.ashr(above, b.u32(23)), b.f32());
    let exponent = b.fsub(exponent, when(b, is_tiny, float(DENORMAL_SCALE.into()), float(0.0)));
    let mantissa = b.bitcast(b.add(b.and(above, b.u32((1 << 23) - 1)), lowest), b.f32());
    let fraction = b.fsub(mantissa, float(1.0));
    let result = multiply_add(b, polynomial(b, fraction, &FIT), fraction, exponent);
    let result = when(b, (x, FloatPredicate::UEQ, f64::INFINITY), x, result);
    let result = when(b, (x, FloatPredicate::OEQ, 0.0), float(f64::NEG_INFINITY), result);
    when(b, (x, FloatPredicate::OLT, 0.0), float(f64::NAN), result)
}

fn sin<'c>(b: &Builder<'c>, x: Value<'c>) -> Value<'c> {
    shifted_sine(b, x, 0.0)
}

fn cos<'c>(b: &Builder<'c>, x: Value<'c>) -> Value<'c> {
    shifted_sine(b, x, 0.5)
}

/// `sin(x + half_turns * pi)`.
fn shifted_sine<'c>(b: &Builder<'c>, x: Value<'c>, half_turns: f64) -> Value<'c> {
    // A minimax fit of sin(r) / r in r^2, for r in [-pi/2, pi/2].
    const FIT: [f64; 5] =
        [1.0, -1.666665955e-01, 8.333066244e-03, -1.980960276e-04, 2.605780307e-06];
    // Pi in pieces so short that their multiples are exact even without a fused multiply-add.
    const PIECES: [f64; 3] =
        [3.140625, 0.000_967_502_593_994_140_6, PI - 3.140625 - 0.000_967_502_593_994_140_6];
    let float = |value| b.f32().float(value);
    let rounded = b.fadd(multiply_add(b, x, float(FRAC_1_PI), float(half_turns)), float(ROUNDER));
    let turns = b.fsub(b.fsub(rounded, float(ROUNDER)), float(half_turns));
    let rest = PIECES.iter().fold(x, |rest, &piece| multiply_add(b, turns, float(-piece), rest));
    // A huge angle has no digits left to reduce, but its sine still must not pass 1.
    let sine = b.fmul(rest, polynomial(b, b.fmul(rest, rest), &FIT));
    let sine = when(b, (sine, FloatPredicate::OGT, 1.0), float(1.0), sine);
    let sine = when(b, (sine, FloatPredicate::OLT, -1.0), float(-1.0), sine);
    b.bitcast(b.xor(b.to_bits(sine), b.shl(b.to_bits(rounded), b.u32(31))), b.f32())
}

fn rsqrt<'c>(b: &Builder<'c>, x: Value<'c>) -> Value<'c> {
    b.fdiv(b.f32().float(1.0), b.math("sqrt", &[x]))
}
