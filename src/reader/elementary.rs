//! Exponential, trigonometric and hyperbolic functions, from the five that back ends implement.

use super::rounding::{Floats, exponent_bias, fraction_bits};
use crate::ir::{Call, FloatPredicate, IntPredicate, Opcode, Value};
use spirv::GlslStd450Op as Glsl;
use std::f64::consts::{FRAC_PI_2, LN_2, LOG2_E, PI};

/// `atan(x) / x` on 0 to 1 as a polynomial in `x * x`, highest power first.
/// Abramowitz and Stegun, 4.4.49: the error is under 2e-8.
const ARCTANGENT: [f64; 9] = [
    0.0028662257,
    -0.0161657367,
    0.0429096138,
    -0.0752896400,
    0.1065626393,
    -0.1420889944,
    0.1999355085,
    -0.3333314528,
    1.0,
];

/// `asin(x) / x` on 0 to 0.5, likewise. It is a minimax fit with a relative error under 1e-8.
const ARCSINE: [f64; 6] = [0.042218605, 0.024147580, 0.045477103, 0.074952417, 0.166667539, 1.0];

/// A power up to this takes at most four products, which also suit a negative base.
const MOST_MULTIPLIED: u32 = 8;

type Unary<'a> = fn(Floats<'a>, Value<'a>) -> Value<'a>;

/// The function of 32-bit floats that `op` names, if it is one of these and has one operand.
pub fn unary<'a>(op: Glsl) -> Option<Unary<'a>> {
    Some(match op {
        Glsl::Exp2 => |f, x| f.each(Call::Exp2, x),
        Glsl::Log2 => |f, x| f.each(Call::Log2, x),
        Glsl::Exp => Floats::exp,
        Glsl::Log => Floats::log,
        Glsl::Sin => |f, x| f.each(Call::Sin, x),
        Glsl::Cos => |f, x| f.each(Call::Cos, x),
        Glsl::Tan => |f, x| f.div(f.each(Call::Sin, x), f.each(Call::Cos, x)),
        Glsl::Asin => Floats::asin,
        Glsl::Acos => Floats::acos,
        Glsl::Atan => Floats::atan,
        Glsl::Sinh => |f, x| f.scale(f.sub(f.exp(x), f.exp(f.b.fneg(x))), 0.5),
        Glsl::Cosh => |f, x| f.scale(f.add(f.exp(x), f.exp(f.b.fneg(x))), 0.5),
        Glsl::Tanh => |f, x| {
            // The exponent is never positive, so nothing overflows.
            let decay = f.each(Call::Exp2, f.scale(f.abs(x), -2.0 * LOG2_E));
            f.copy_sign(f.div(f.sub(one(x), decay), f.add(one(x), decay)), x)
        },
        Glsl::Asinh => {
            |f, x| f.copy_sign(f.log(f.add(f.abs(x), f.sqrt(f.add(f.mul(x, x), one(x))))), x)
        }
        Glsl::Acosh => |f, x| f.log(f.add(x, f.sqrt(f.mul(f.add(x, one(x)), f.sub(x, one(x)))))),
        Glsl::Atanh => |f, x| f.scale(f.log(f.div(f.add(one(x), x), f.sub(one(x), x))), 0.5),
        _ => return None,
    })
}

pub fn one(like: Value<'_>) -> Value<'_> {
    like.ty().float(1.0)
}

impl<'a> Floats<'a> {
    /// Makes a scalar call for each lane.
    fn each(self, call: Call, x: Value<'a>) -> Value<'a> {
        let b = self.b;
        b.vector(
            &b.lanes(x).into_iter().map(|lane| b.llpc(call, b.f32(), &[lane])).collect::<Vec<_>>(),
        )
    }

    /// Computes in 32 bits, which is all the precision that Vulkan asks of these functions.
    pub fn in_single<const N: usize>(
        self,
        operands: [Value<'a>; N],
        compute: impl FnOnce([Value<'a>; N]) -> Value<'a>,
    ) -> Value<'a> {
        let (b, ty) = (self.b, operands[0].ty());
        let result =
            compute(operands.map(|operand| b.resize_float(operand, ty.with_scalar(b.f32()))));
        b.resize_float(result, result.ty().with_scalar(ty.scalar()))
    }

    pub fn copy_sign(self, magnitude: Value<'a>, sign: Value<'a>) -> Value<'a> {
        self.b.math("copysign", &[magnitude, sign])
    }

    fn exp(self, x: Value<'a>) -> Value<'a> {
        self.each(Call::Exp2, self.scale(x, LOG2_E))
    }

    fn log(self, x: Value<'a>) -> Value<'a> {
        self.scale(self.each(Call::Log2, x), LN_2)
    }

    pub fn pow(self, base: Value<'a>, exponent: Value<'a>) -> Value<'a> {
        let is = |value: f64| exponent == exponent.ty().float(value);
        match (1..=MOST_MULTIPLIED).find(|&whole| is(whole.into())) {
            Some(whole) => self.whole_power(base, whole),
            None if is(0.5) => self.sqrt(base),
            None if is(-1.0) => self.div(one(base), base),
            None => self.each(Call::Exp2, self.mul(exponent, self.each(Call::Log2, base))),
        }
    }

    fn whole_power(self, base: Value<'a>, exponent: u32) -> Value<'a> {
        (0..exponent.ilog2()).rev().fold(base, |power, bit| {
            let square = self.mul(power, power);
            if exponent >> bit & 1 == 0 { square } else { self.mul(square, base) }
        })
    }

    pub fn inverse_sqrt(self, x: Value<'a>) -> Value<'a> {
        match x.ty().scalar().bits() {
            16 | 32 if !self.keeps_denormals(x.ty()) => {
                self.in_single([x], |[x]| self.each(Call::Rsqrt, x))
            }
            _ => self.div(one(x), self.sqrt(x)),
        }
    }

    /// `x` times a polynomial in its `square`.
    fn odd_series(self, coefficients: &[f64], x: Value<'a>, square: Value<'a>) -> Value<'a> {
        let ty = x.ty();
        let horner = |sum, &coefficient| self.add(self.mul(sum, square), ty.float(coefficient));
        self.mul(x, coefficients[1..].iter().fold(ty.float(coefficients[0]), horner))
    }

    /// Whether `|x|` is over a half. If so, half the arccosine of `|x|`, and else the arcsine of `x`.
    fn short_arc(self, x: Value<'a>) -> (Value<'a>, Value<'a>) {
        let (b, half) = (self.b, x.ty().float(0.5));
        let is_steep = self.less(half, self.abs(x));
        let square =
            b.select(is_steep, self.sub(half, self.mul(self.abs(x), half)), self.mul(x, x));
        (is_steep, self.odd_series(&ARCSINE, b.select(is_steep, self.sqrt(square), x), square))
    }

    fn asin(self, x: Value<'a>) -> Value<'a> {
        let (is_steep, arc) = self.short_arc(x);
        let steep = self.sub(x.ty().float(FRAC_PI_2), self.scale(arc, 2.0));
        self.copy_sign(self.b.select(is_steep, steep, arc), x)
    }

    fn acos(self, x: Value<'a>) -> Value<'a> {
        let ((is_steep, arc), ty) = (self.short_arc(x), x.ty());
        let steep = self.mirror_if(self.less(x, ty.zero()), PI, self.scale(arc, 2.0));
        self.b.select(is_steep, steep, self.sub(ty.float(FRAC_PI_2), arc))
    }

    fn mirror_if(self, condition: Value<'a>, end: f64, angle: Value<'a>) -> Value<'a> {
        self.b.select(condition, self.sub(angle.ty().float(end), angle), angle)
    }

    /// The angle in the first quadrant, from a slope of at most 1 against the nearer axis.
    fn angle_of(self, slope: Value<'a>, is_steep: Value<'a>) -> Value<'a> {
        let angle = self.odd_series(&ARCTANGENT, slope, self.mul(slope, slope));
        self.mirror_if(is_steep, FRAC_PI_2, angle)
    }

    fn atan(self, x: Value<'a>) -> Value<'a> {
        let is_steep = self.less(one(x), self.abs(x));
        let slope = self.b.select(is_steep, self.div(one(x), self.abs(x)), self.abs(x));
        self.copy_sign(self.angle_of(slope, is_steep), x)
    }

    /// Finds the angle in the first octant, and mirrors it into place.
    pub fn atan2(self, y: Value<'a>, x: Value<'a>) -> Value<'a> {
        let (b, ty) = (self.b, x.ty());
        let (rise, run) = (self.abs(y), self.abs(x));
        let is_steep = self.less(run, rise);
        let (small, large) = (b.select(is_steep, run, rise), b.select(is_steep, rise, run));
        let is_origin = b.fcmp(FloatPredicate::OEQ, large, ty.zero());
        // GPUs divide by a reciprocal, which the largest and the smallest floats do not have.
        let step = if ty.scalar().bits() == 32 { 2f64.powi(32) } else { 1.0 };
        let scale =
            b.select(self.less(ty.float(step), large), ty.float(1.0 / step), ty.float(step));
        // Two infinities have the slope 1.
        let slope = self.div(b.fmul(small, scale), b.fmul(large, scale));
        let slope = b.select(b.fcmp(FloatPredicate::OEQ, small, large), one(x), slope);
        let angle = self.angle_of(b.select(is_origin, small, slope), is_steep);
        self.copy_sign(self.mirror_if(self.less(x, ty.zero()), PI, angle), y)
    }

    /// `x` times two to the `exponent`, in three steps that are each a normal number.
    pub fn ldexp(self, x: Value<'a>, exponent: Value<'a>) -> Value<'a> {
        let (b, ty, bias) = (self.b, x.ty(), u64::from(exponent_bias(x.ty())));
        let wide = exponent.ty().with_int(exponent.ty().scalar().bits().max(32));
        let reach = wide.int(3 * (bias - 1));
        let exponent = b.math("smin", &[b.resize(exponent, wide, true), reach]);
        let exponent = b.resize(b.math("smax", &[exponent, b.neg(reach)]), wide.with_int(32), true);
        let first = b.with_constant(Opcode::SDiv, exponent, 3);
        let second = b.with_constant(Opcode::SDiv, b.sub(exponent, first), 2);
        [first, second, b.sub(b.sub(exponent, first), second)].into_iter().fold(x, |x, step| {
            let field = b.resize(b.with_constant(Opcode::Add, step, bias), ty.as_int(), false);
            b.fmul(x, b.bitcast(b.with_constant(Opcode::Shl, field, fraction_bits(ty).into()), ty))
        })
    }

    /// The significand from a half up to 1, and the exponent as `i32`.
    pub fn frexp(self, x: Value<'a>) -> [Value<'a>; 2] {
        let (b, ty, ints) = (self.b, x.ty(), x.ty().with_int(32));
        let (fraction, bias) = (u64::from(fraction_bits(ty)), u64::from(exponent_bias(ty)));
        let field_mask = 2 * bias + 1;
        let field = |x| {
            let shifted = b.with_constant(Opcode::LShr, b.to_bits(x), fraction);
            b.with_constant(Opcode::And, b.resize(shifted, ints, false), field_mask)
        };
        let is_tiny = b.icmp(IntPredicate::EQ, field(x), ints.zero());
        let normal = b.select(is_tiny, b.fmul(x, ty.float((1u64 << fraction) as f64)), x);
        let exponent = b.sub(
            field(normal),
            b.select(is_tiny, ints.int(bias - 1 + fraction), ints.int(bias - 1)),
        );
        let cleared = b.with_constant(Opcode::And, b.to_bits(normal), !(field_mask << fraction));
        let significand =
            b.bitcast(b.with_constant(Opcode::Or, cleared, (bias - 1) << fraction), ty);
        let is_regular =
            b.and(b.is_nonzero(field(normal)), b.not(b.equal(field(normal), ints.int(field_mask))));
        [b.select(is_regular, significand, normal), b.select(is_regular, exponent, ints.zero())]
    }
}
