//! The execution modes and decorations that fix how floats round, flush and fuse.

use crate::kernel::Kernel;
use crate::number::Scalar::{Float, Int};
use crate::number::{Binary, Domain, Expected, FLOATS, Number, Scalar};
use crate::operation::{Operation, check};
use rspirv::dr::Operand;
use rspirv::spirv::{
    Capability, Decoration, ExecutionMode, FPFastMathMode, FPRoundingMode, GlslStd450Op as Glsl, Op,
};

fn check_in_mode(mode: ExecutionMode, capability: Capability, table: fn(Scalar) -> Vec<Operation>) {
    let operations: Vec<_> = FLOATS.into_iter().flat_map(table).collect();
    check(&operations, |kernel: &mut Kernel| {
        kernel.require(&[capability], &[]);
        FLOATS.iter().for_each(|ty| kernel.execution_mode(mode, ty.width()));
    });
}

/// The bits of the float nearest to `value`, so that denormals and the sign of zero count.
fn exactly(ty: Scalar, value: f64) -> Expected {
    if value.is_nan() { value.into() } else { ty.round(value).into() }
}

/// Addition, subtraction and multiplication by a number near 1, each passed through `finish`.
fn basic(
    ty: Scalar,
    domain: Domain,
    finish: fn(Scalar, [f64; 2], Binary<f64>) -> Expected,
) -> Vec<Operation> {
    let operation =
        |op, compute| Operation::float(op, ty, move |ab| finish(ty, ab, compute)).over(domain);
    vec![
        operation(Op::FAdd, |a, b| a + b),
        operation(Op::FSub, |a, b| a - b),
        operation(Op::FMul, |a, b| a * b).operand(
            1,
            ty,
            Domain::OneOf(&[0.5, -1.0, 3.0, 0.0, 1024.0, -0.25, 1.5]),
        ),
    ]
}

#[test]
fn denormals_are_preserved() {
    check_in_mode(ExecutionMode::DenormPreserve, Capability::DenormPreserve, |ty| {
        let mut operations = basic(ty, Domain::Tiny, |ty, [a, b], compute| {
            let value = ty.round(compute(a, b)).float();
            if value == 0.0 { value.into() } else { exactly(ty, value) }
        });
        let less = Operation::float(Op::FOrdLessThan, ty, |[a, b]| a < b);
        operations.push(less.over(Domain::Tiny).giving(Scalar::Bool));
        operations
    });
}

#[test]
fn denormals_are_flushed() {
    check_in_mode(ExecutionMode::DenormFlushToZero, Capability::DenormFlushToZero, |ty| {
        basic(ty, Domain::Tiny, |ty, operands, compute| {
            // Results must be flushed, while operands only may be.
            let flush = |value: f64| if value.abs() < ty.least_normal() { 0.0 } else { value };
            let [kept, flushed] =
                [operands, operands.map(flush)].map(|[a, b]| flush(compute(a, b)));
            (kept == flushed).then_some(kept).into()
        })
    });
}

fn on_special_values(ty: Scalar) -> Vec<Operation> {
    let special =
        Domain::OneOf(&[0.0, -0.0, 1.0, -0.25, f64::INFINITY, f64::NEG_INFINITY, f64::NAN]);
    let mut operations = basic(ty, special, |ty, [a, b], compute| exactly(ty, compute(a, b)));
    let more = [
        Operation::float(Op::FNegate, ty, move |[a]| exactly(ty, -a)),
        Operation::float(Glsl::FAbs, ty, move |[a]| exactly(ty, a.abs())),
        Operation::float(Glsl::Trunc, ty, move |[a]| exactly(ty, a.trunc())),
    ];
    operations.extend(more.map(|operation| operation.over(special)));
    operations
}

#[test]
fn zeros_infinities_and_nans_are_preserved() {
    let mode = ExecutionMode::SignedZeroInfNanPreserve;
    check_in_mode(mode, Capability::SignedZeroInfNanPreserve, on_special_values);
}

#[test]
fn results_round_to_nearest_even() {
    check_in_mode(ExecutionMode::RoundingModeRTE, Capability::RoundingModeRTE, |ty| {
        let mut operations = basic(ty, Domain::All, |_, [a, b], compute| compute(a, b).into());
        let wider = FLOATS.into_iter().filter(|from| from.width() > ty.width());
        operations
            .extend(wider.map(|from| Operation::float(Op::FConvert, from, |[a]| a).giving(ty)));
        operations
    });
}

/// Rounds `value + residue` toward zero, where `residue` is what an `f64` had no room for.
fn toward_zero(ty: Scalar, value: f64, residue: f64) -> Expected {
    let nearest = ty.round(value);
    let excess = (nearest.float() - value - residue) * value.signum();
    let bits = nearest.bits - u64::from(excess > 0.0);
    (value.abs() > 1e-3).then(|| Number { scalar: ty, bits }.float()).into()
}

#[test]
fn results_round_toward_zero() {
    check_in_mode(ExecutionMode::RoundingModeRTZ, Capability::RoundingModeRTZ, |ty| {
        let sum = move |a: f64, b: f64| {
            let (large, small) = if a.abs() > b.abs() { (a, b) } else { (b, a) };
            toward_zero(ty, a + b, small - (a + b - large))
        };
        let mut operations = vec![
            Operation::float(Op::FAdd, ty, move |[a, b]| sum(a, b)),
            Operation::float(Op::FSub, ty, move |[a, b]| sum(a, -b)),
            Operation::float(Op::FMul, ty, move |[a, b]| {
                toward_zero(ty, a * b, a.mul_add(b, -a * b))
            }),
        ];
        let wider = FLOATS.into_iter().filter(|from| from.width() > ty.width());
        let narrow =
            |from| Operation::float(Op::FConvert, from, move |[a]| toward_zero(ty, a, 0.0));
        operations.extend(wider.map(|from| narrow(from).giving(ty)));
        let mut operations: Vec<_> = operations
            .into_iter()
            .map(|operation| operation.over(Domain::Range(-200.0, 200.0)))
            .collect();
        let from_integer =
            Operation::int(Op::ConvertSToF, Int(32), move |[a]| toward_zero(ty, a as f64, 0.0));
        operations.push(from_integer.giving(ty));
        operations
    });
}

/// A product that is rounded before it is added.
fn unfused(ty: Scalar) -> Operation {
    Operation::float(Op::FMul, ty, move |[a, b, c]| ty.round(a * b).float() + c)
        .followed_by(Op::FAdd)
        .over(Domain::Range(1.0, 2.0))
        .operand(2, ty, Domain::Range(-4.0, -1.0))
}

#[test]
fn products_are_not_fused_without_contraction() {
    check(&FLOATS.map(|ty| unfused(ty).decorated(Decoration::NoContraction, None)), |_| {});
}

/// Checks what fast math would change, with `default` as the mode of every width.
fn check_without_fast_math(default: FPFastMathMode, finish: fn(Operation) -> Operation) {
    let table = |ty| on_special_values(ty).into_iter().chain([unfused(ty)]);
    let operations: Vec<_> = FLOATS.into_iter().flat_map(table).map(finish).collect();
    check(&operations, |kernel| {
        kernel.require(&[Capability::FloatControls2], &["SPV_KHR_float_controls2"]);
        FLOATS.into_iter().for_each(|ty| kernel.fast_math_default(ty, default));
    });
}

#[test]
fn a_default_mode_can_forbid_fast_math() {
    check_without_fast_math(FPFastMathMode::NONE, |operation| operation);
}

#[test]
fn an_instruction_can_forbid_the_fast_math_of_the_default_mode() {
    check_without_fast_math(FPFastMathMode::all() - FPFastMathMode::FAST, |operation| {
        let strict = Operand::FPFastMathMode(FPFastMathMode::NONE);
        operation.decorated(Decoration::FPFastMathMode, Some(strict))
    });
}

#[test]
fn conversions_to_halves_round_as_they_are_decorated() {
    let half = Float(16);
    let directions = [
        (FPRoundingMode::RTE, f64::round_ties_even as fn(f64) -> f64),
        (FPRoundingMode::RTZ, f64::trunc),
        (FPRoundingMode::RTP, f64::ceil),
        (FPRoundingMode::RTN, f64::floor),
    ];
    let operations = directions.map(|(mode, round)| {
        [Float(32), Float(64)].map(|from| {
            Operation::float(Op::FConvert, from, move |[a]| round(a / half.ulp(a)) * half.ulp(a))
                .over(Domain::Range(-half.greatest(), half.greatest()))
                .giving(half)
                .decorated(Decoration::FPRoundingMode, Some(Operand::FPRoundingMode(mode)))
        })
    });
    check(operations.as_flattened(), |_| {});
}
