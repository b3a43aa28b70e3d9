//! Scalar float operations at each width, within the precision that Vulkan asks for.
//!
//! Where Vulkan says that a precision is inherited from a formula, the bound here is that
//! formula's errors added up.

use crate::number::Domain::{self, Range};
use crate::number::Scalar::{self, Bool, Int};
use crate::number::{Expected, FLOATS, Type, ulps, within};
use crate::operation::{Operation, check};
use rspirv::spirv::{GlslStd450Op as Glsl, Op};
use std::cmp::Ordering::{Equal, Greater, Less};
use std::f64::consts::PI;

fn check_each(types: &[Scalar], table: fn(Scalar) -> Vec<Operation>) {
    check(&types.iter().copied().flat_map(table).collect::<Vec<_>>(), |_| {});
}

fn finite(ty: Scalar) -> Domain {
    Range(-ty.greatest(), ty.greatest())
}

/// `x - y * round(x / y)`, unless the division's error could change the rounded quotient.
fn remainder(ty: Scalar, [x, y]: [f64; 2], round: fn(f64) -> f64) -> Option<Expected> {
    let slack = 4.0 * ty.epsilon() * (x / y).abs() + ty.least_normal();
    let certain = round(x / y - slack) == round(x / y + slack) && y.abs() > 0.01;
    certain.then(|| within(x - y * round(x / y), 2.0 * ty.epsilon() * (x.abs() + y.abs())))
}

#[test]
fn arithmetic() {
    check_each(&FLOATS, |ty| {
        let divisors = ty.least_normal()..=1.0 / ty.least_normal();
        let divide = move |[a, b]: [f64; 2]| divisors.contains(&b.abs()).then(|| ulps(a / b, 2.5));
        let sum_of_product = move |product: f64, c: f64| {
            within(product + c, ty.epsilon() * (product.abs() + c.abs()) + ty.least_normal())
        };
        let moderate = Range(-100.0, 100.0);
        vec![
            Operation::float(Op::FAdd, ty, |[a, b]| a + b),
            Operation::float(Op::FSub, ty, |[a, b]| a - b),
            Operation::float(Op::FMul, ty, |[a, b]| a * b),
            Operation::float(Op::FNegate, ty, |[a]| -a),
            Operation::float(Op::FDiv, ty, divide).over(finite(ty)),
            Operation::float(Op::FRem, ty, move |xy| remainder(ty, xy, f64::trunc)).over(moderate),
            Operation::float(Op::FMod, ty, move |xy| remainder(ty, xy, f64::floor)).over(moderate),
            Operation::float(Glsl::Fma, ty, move |[a, b, c]| sum_of_product(a * b, c))
                .over(moderate),
            Operation::float(Glsl::Sqrt, ty, |[a]| ulps(a.sqrt(), 4.5))
                .over(Range(0.0, ty.greatest())),
            Operation::float(Glsl::InverseSqrt, ty, |[a]| {
                (a > 0.0).then(|| ulps(1.0 / a.sqrt(), 2.0))
            })
            .over(finite(ty)),
        ]
    });
}

#[test]
fn comparisons() {
    check_each(&FLOATS, |ty| {
        let tests: [(Op, Op, &[_]); 6] = [
            (Op::FOrdEqual, Op::FUnordEqual, &[Equal]),
            (Op::FOrdNotEqual, Op::FUnordNotEqual, &[Less, Greater]),
            (Op::FOrdLessThan, Op::FUnordLessThan, &[Less]),
            (Op::FOrdLessThanEqual, Op::FUnordLessThanEqual, &[Less, Equal]),
            (Op::FOrdGreaterThan, Op::FUnordGreaterThan, &[Greater]),
            (Op::FOrdGreaterThanEqual, Op::FUnordGreaterThanEqual, &[Greater, Equal]),
        ];
        let comparisons = tests.into_iter().flat_map(|(ordered, unordered, wanted)| {
            [(ordered, false), (unordered, true)].map(|(op, if_nan)| {
                Operation::float(op, ty, move |[a, b]| {
                    a.partial_cmp(&b).map_or(if_nan, |order| wanted.contains(&order))
                })
            })
        });
        let classes = [
            Operation::float(Op::IsNan, ty, |[a]| a.is_nan()),
            Operation::float(Op::IsInf, ty, |[a]| a.is_infinite()),
        ];
        comparisons.chain(classes).map(|operation| operation.giving(Bool)).collect()
    });
}

#[test]
fn rounding_and_selection() {
    check_each(&FLOATS, |ty| {
        let numbers = Range(f64::NEG_INFINITY, f64::INFINITY);
        let quiet = Domain::OneOf(&[f64::NAN, 1.0, -2.0, 3.5, f64::INFINITY, 0.0, -7.0]);
        let clamp = |[x, a, b]: [f64; 3]| (a <= b).then(|| x.max(a).min(b));
        let smooth_step = move |[low, high, x]: [f64; 3]| {
            let t = ((x - low) / (high - low)).clamp(0.0, 1.0);
            (high - low > 0.01).then(|| within(t * t * (3.0 - 2.0 * t), 10.0 * ty.epsilon()))
        };
        let mix = move |[x, y, a]: [f64; 3]| {
            let magnitude = (x.abs() + y.abs()) * (1.0 + a.abs());
            within(x * (1.0 - a) + y * a, 3.0 * ty.epsilon() * magnitude + ty.least_normal())
        };
        vec![
            Operation::float(Glsl::Round, ty, |[a]| (a.fract().abs() != 0.5).then(|| a.round())),
            Operation::float(Glsl::RoundEven, ty, |[a]| a.round_ties_even()),
            Operation::float(Glsl::Trunc, ty, |[a]| a.trunc()),
            Operation::float(Glsl::Floor, ty, |[a]| a.floor()),
            Operation::float(Glsl::Ceil, ty, |[a]| a.ceil()),
            Operation::float(Glsl::Fract, ty, |[a]| ulps(a - a.floor(), 0.5)).over(finite(ty)),
            Operation::float(Glsl::FAbs, ty, |[a]| a.abs()),
            Operation::float(Glsl::FSign, ty, |[a]| if a == 0.0 { a } else { a.signum() })
                .over(numbers),
            Operation::float(Glsl::FMin, ty, |[a, b]| a.min(b)).over(numbers),
            Operation::float(Glsl::FMax, ty, |[a, b]| a.max(b)).over(numbers),
            Operation::float(Glsl::FClamp, ty, clamp).over(numbers),
            Operation::float(Glsl::NMin, ty, |[a, b]| a.min(b)).over(quiet),
            Operation::float(Glsl::NMax, ty, |[a, b]| a.max(b)).over(quiet),
            Operation::float(Glsl::NClamp, ty, clamp).over(quiet),
            Operation::float(Glsl::Step, ty, |[edge, x]| f64::from(x >= edge)).over(numbers),
            Operation::float(Glsl::SmoothStep, ty, smooth_step).over(Range(-10.0, 10.0)),
            Operation::float(Glsl::FMix, ty, mix).over(Range(-10.0, 10.0)),
        ]
    });
}

#[test]
fn exponents_and_fractions() {
    check_each(&FLOATS, |ty| {
        let pair = |second: Scalar| Type::Struct(vec![ty.into(), second.into()]);
        let greatest_exponent = ty.by_width([15.0, 127.0, 1023.0]);
        let frexp = move |x: f64| {
            let exponent = if x == 0.0 { 0 } else { (x.to_bits() >> 52 & 0x7ff) as i32 - 1022 };
            vec![(x * 2f64.powi(1 - exponent) / 2.0).into(), i128::from(exponent).into()]
        };
        let whole_and_fraction = Operation::new(Glsl::ModfStruct, [ty], pair(ty), |x| {
            vec![x[0].float().fract().into(), x[0].float().trunc().into()]
        })
        .over(finite(ty));
        let significand_and_exponent =
            Operation::new(Glsl::FrexpStruct, [ty], pair(Int(32)), move |x| frexp(x[0].float()))
                .over(Range(-ty.greatest() / 4.0, ty.greatest() / 4.0));
        vec![
            whole_and_fraction.clone().through_pointer(Glsl::Modf),
            whole_and_fraction,
            significand_and_exponent.clone().through_pointer(Glsl::Frexp),
            significand_and_exponent,
            Operation::scalar(Glsl::Ldexp, ty, move |[x, exponent]| {
                let value = x.float() * 2f64.powi(exponent.int() as i32);
                // A denormal that rounds up to the least normal float may also be flushed.
                (value.abs() <= ty.greatest() && value.abs() != ty.least_normal()).then_some(value)
            })
            .over(finite(ty))
            .operand(1, Int(32), Range(1.0 - greatest_exponent, greatest_exponent)),
        ]
    });
}

fn exponential_ulps(ty: Scalar, x: f64) -> f64 {
    ty.by_width([1.0, 3.0, 3.0]) + 2.0 * x.abs()
}

fn logarithm_error(ty: Scalar, x: f64, logarithm: f64) -> f64 {
    let near_one = ty.by_width([2f64.powi(-7), 2f64.powi(-21), 0.0]);
    if (0.5..=2.0).contains(&x) { near_one } else { 3.0 * ty.ulp(logarithm) }
}

#[test]
fn exponentials() {
    check_each(&FLOATS[..2], |ty| {
        let limit = ty.by_width([9.0, 85.0, 0.0]);
        let (exponents, positive) = (Range(-limit, limit), Range(ty.least_normal(), ty.greatest()));
        let logarithm = |op, log: fn(f64) -> f64| {
            Operation::float(op, ty, move |[x]| within(log(x), logarithm_error(ty, x, log(x))))
                .over(positive)
        };
        let power = move |[x, y]: [f64; 2]| {
            let exponent = y * x.log2();
            let exponent_error = y.abs() * logarithm_error(ty, x, x.log2()) + ty.ulp(exponent);
            ulps(x.powf(y), exponential_ulps(ty, exponent) + 2.0 * exponent_error / ty.epsilon())
        };
        // Each of these is a sum or a quotient of two exponentials, or a logarithm of a sum.
        let hyperbolic = move |x: f64| (exponential_ulps(ty, x) + 2.0) * ty.epsilon();
        let area = move |value: f64, gain: f64| {
            within(
                value,
                logarithm_error(ty, 1.0, 0.0) + ty.epsilon() * (3.0 * value.abs() + 8.0 * gain),
            )
        };
        vec![
            Operation::float(Glsl::Exp, ty, move |[x]| ulps(x.exp(), exponential_ulps(ty, x)))
                .over(exponents),
            Operation::float(Glsl::Exp2, ty, move |[x]| ulps(x.exp2(), exponential_ulps(ty, x)))
                .over(exponents),
            logarithm(Glsl::Log, f64::ln),
            logarithm(Glsl::Log2, f64::log2),
            Operation::float(Glsl::Pow, ty, power).over(Range(0.1, 10.0)).operand(
                1,
                ty,
                Range(-4.0, 4.0),
            ),
            Operation::float(Glsl::Sinh, ty, move |[x]| within(x.sinh(), hyperbolic(x) * x.cosh()))
                .over(exponents),
            Operation::float(Glsl::Cosh, ty, move |[x]| within(x.cosh(), hyperbolic(x) * x.cosh()))
                .over(exponents),
            Operation::float(Glsl::Tanh, ty, move |[x]| within(x.tanh(), 3.0 * hyperbolic(x)))
                .over(exponents),
            Operation::float(Glsl::Asinh, ty, move |[x]| {
                area(x.asinh(), 1.0 + 2.0 * x.min(0.0).powi(2))
            })
            .over(Range(-4.0, 100.0)),
            Operation::float(Glsl::Acosh, ty, move |[x]| area(x.acosh(), 2.0))
                .over(Range(1.1, 100.0)),
            Operation::float(Glsl::Atanh, ty, move |[x]| area(x.atanh(), 1.0))
                .over(Range(-0.99, 0.99)),
        ]
    });
}

#[test]
fn trigonometry() {
    check_each(&FLOATS[..2], |ty| {
        let (turn, sines, moderate) = (Range(-PI, PI), Range(-1.0, 1.0), Range(-500.0, 500.0));
        let sine_error = ty.by_width([2f64.powi(-7), 2f64.powi(-11), 0.0]);
        let arc_ulps = ty.by_width([5.0, 4096.0, 0.0]);
        let tangent = move |[x]: [f64; 1]| {
            (x.cos().abs() > 0.1).then(|| within(x.tan(), 2.0 * sine_error / x.cos().powi(2)))
        };
        let arc = move |value| Expected::Near {
            value,
            ulps: arc_ulps + 3.0,
            absolute: 4.0 * ty.epsilon(),
        };
        let quadrant =
            move |[y, x]: [f64; 2]| (x.abs() > 0.01 && y != 0.0).then(|| arc(y.atan2(x)));
        vec![
            Operation::float(Glsl::Radians, ty, |[x]| ulps(x.to_radians(), 2.0)).over(moderate),
            Operation::float(Glsl::Degrees, ty, |[x]| ulps(x.to_degrees(), 2.0)).over(moderate),
            Operation::float(Glsl::Sin, ty, move |[x]| within(x.sin(), sine_error)).over(turn),
            Operation::float(Glsl::Cos, ty, move |[x]| within(x.cos(), sine_error)).over(turn),
            Operation::float(Glsl::Tan, ty, tangent).over(turn),
            Operation::float(Glsl::Asin, ty, move |[x]| arc(x.asin())).over(sines),
            Operation::float(Glsl::Acos, ty, move |[x]| arc(x.acos())).over(sines),
            Operation::float(Glsl::Atan, ty, move |[x]| ulps(x.atan(), arc_ulps)).over(moderate),
            Operation::float(Glsl::Atan2, ty, quadrant).over(moderate),
        ]
    });
}
