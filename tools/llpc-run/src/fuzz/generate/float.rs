//! Float expressions that mostly stay clear of overflow, denormals and zeros.

use super::{COUNTERS, DATA, Generator, UNIFORM_FLOAT};
use crate::fuzz::program::{Expression, FLOAT, Operation, Scalar, Statement, Type, WORD};
use spirv::{GlslStd450Op as Extended, Op};

/// The product of two numbers up to this is still a half.
const LARGE: f64 = 120.0;

pub const COMPARISONS: &[Op] = &[
    Op::FOrdEqual,
    Op::FUnordNotEqual,
    Op::FOrdLessThan,
    Op::FOrdLessThan,
    Op::FUnordGreaterThanEqual,
];

fn extended(op: Extended, operands: impl Into<Vec<Expression>>) -> Expression {
    let operands = operands.into();
    Expression::new(operands[0].ty, Operation::Extended(op), operands)
}

fn clamped(value: Expression, limit: f64) -> Expression {
    let [low, high] = [-limit, limit].map(|bound| Expression::number(value.ty, bound));
    extended(Extended::FClamp, [value, low, high])
}

/// Replaces the components that are small.
pub fn away_from_zero(value: Expression) -> Expression {
    let [least, other] = [0.125, 0.7].map(|number| Expression::number(value.ty, number));
    let is_small = extended(Extended::FAbs, [value.clone()]).compare(Op::FOrdLessThan, least);
    Expression::new(value.ty, Operation::Core(Op::Select), [is_small, other, value])
}

/// A small whole number. Sums of its products with [`Generator::quarters`] are exact.
pub fn small_whole(value: Expression) -> Expression {
    extended(Extended::Floor, [clamped(value, 7.0)])
}

impl Generator {
    /// A number of middling size, which is seldom whole.
    pub(super) fn real(&mut self) -> f64 {
        let size = (1.0 + self.random.f64()) * self.pick(&[0.25, 1.0, 1.0, 4.0, 16.0]);
        self.pick(&[size, size, -size])
    }

    /// A number that a matrix may hold.
    pub(super) fn quarters(&mut self) -> f64 {
        f64::from(self.random.i32(-16..16) * 2 + 1) / 4.0
    }

    pub(super) fn float_type(&mut self) -> Type {
        let (bits, length) = match self.features.halves && self.percent(85) {
            true => (16, self.pick(&[1, 2, 2, 3, 4, 4, 4])),
            false => (self.pick(&[32, 32, 32, 64]), self.integer_type().length),
        };
        Type { scalar: Scalar::Float(bits), length }
    }

    pub(super) fn float_constant(&mut self, ty: Type) -> Expression {
        let count = if self.random.bool() { 1 } else { ty.length };
        let part = |_| {
            let number = self.real();
            Expression::number(ty.with_length(1), self.pick(&[number, number, number.ceil() + 2.0]))
        };
        match Vec::from_iter((0..count).map(part)) {
            mut parts if count == 1 => Expression { ty, ..parts.remove(0) },
            parts => Expression::new(ty, Operation::Construct, parts),
        }
    }

    /// A vector of constant, uniform and arbitrary components, which come from different registers.
    fn packed(&mut self, ty: Type, depth: u32) -> Expression {
        let component = ty.with_length(1);
        if ty == component {
            return self.expression(ty, depth);
        }
        let part = |_| {
            let value = match self.random.u32(..5) {
                0 => self.float_constant(component),
                1 | 2 if self.percent(75) => self.variable(UNIFORM_FLOAT),
                1 | 2 => self.uniform(0),
                3 => self.invocation_id().with(Op::IAdd, self.variable(COUNTERS.start)),
                _ => self.expression(component, depth),
            };
            self.cast(value, component)
        };
        Expression::new(ty, Operation::Construct, Vec::from_iter((0..ty.length).map(part)))
    }

    /// Arithmetic on whole vectors of halves, which GPUs do two at a time.
    pub(super) fn packed_assignment(&mut self) -> Statement {
        let variable = self.float_variable();
        let (ty, op) =
            (self.program.variables[variable], self.pick(&[Op::FAdd, Op::FAdd, Op::FMul]));
        let other =
            if self.random.bool() { self.float_constant(ty) } else { self.variable(variable) };
        let value = self.packed(ty, 0).with(op, other);
        self.assign(variable, value)
    }

    fn float_variable(&mut self) -> usize {
        let floats: Vec<_> = DATA.filter(|&at| self.program.variables[at].is_float()).collect();
        self.pick(&floats)
    }

    pub(super) fn float(&mut self, ty: Type, depth: u32) -> Expression {
        if ty.length > 1 && self.percent(10) {
            return self.packed(ty, depth);
        }
        if self.features.matrices && self.percent(15) {
            let product = self.product(depth);
            return self.cast(product, ty);
        }
        let (choice, whole) = (self.random.u32(..20), ty.of(self.integer_type().scalar));
        let left = match choice {
            0..3 => self.load(depth),
            3 | 4 => self.expression(whole, depth),
            _ => self.expression(ty, depth),
        };
        match choice {
            0..5 => self.cast(left, ty),
            5..9 => {
                left.with(self.pick(&[Op::FAdd, Op::FAdd, Op::FSub]), self.expression(ty, depth))
            }
            9 => left.with(Op::FMul, self.float_constant(ty)),
            10 | 11 => left.with(Op::FMul, self.expression(ty, 0)),
            12..15 => {
                let op =
                    self.pick(&[Extended::FMin, Extended::FMax, Extended::Step, Extended::Step]);
                extended(op, [left, self.expression(ty, depth)])
            }
            15..18 => {
                let condition =
                    left.clone().compare(self.pick(COMPARISONS), self.expression(ty, 0));
                let operands = [condition, self.expression(ty, 0), left];
                Expression::new(ty, Operation::Core(Op::Select), operands)
            }
            18 if self.features.subgroups => {
                Expression::new(ty, Operation::Subgroup(Op::GroupNonUniformBroadcastFirst), [left])
            }
            _ if self.percent(20) => Expression::new(ty, Operation::Core(Op::FNegate), [left]),
            _ => {
                use Extended::{Ceil, FAbs, FSign, Floor, RoundEven, Trunc};
                extended(self.pick(&[FAbs, FAbs, FSign, Floor, Ceil, Trunc, RoundEven]), [left])
            }
        }
    }

    /// Turns integers or other floats into floats of `scalar`.
    pub(super) fn as_floats(&mut self, value: Expression, scalar: Scalar) -> Expression {
        let ty = value.ty.of(scalar);
        if value.ty.is_float() {
            let value = if ty.bits() == 16 { clamped(value, LARGE) } else { value };
            // Some devices round twice between doubles and halves.
            return value.convert(Op::FConvert, FLOAT.scalar).convert(Op::FConvert, scalar);
        }
        if self.percent(30) {
            // A random sign and fraction.
            let (one, bits) = (ty.encode(1.0), value.convert(Op::UConvert, Scalar::Int(ty.bits())));
            let kept = bits.by(Op::BitwiseAnd, !ty.encode(f64::INFINITY));
            return kept.by(Op::BitwiseOr, one).convert(Op::Bitcast, scalar);
        }
        let op = self.pick(&[Op::ConvertSToF, Op::ConvertUToF]);
        value.by(Op::BitwiseAnd, self.pick(&[0x7f, 0xbf, 0x1f_u32])).convert(op, scalar)
    }

    /// Turns floats into integers of some width.
    pub(super) fn as_integers(&mut self, value: Expression) -> Expression {
        if self.percent(40) {
            let scalar = Scalar::Int(value.ty.bits());
            return away_from_zero(value).convert(Op::Bitcast, scalar);
        }
        clamped(value, LARGE).convert(Op::ConvertFToS, self.pick(&[WORD.scalar, Scalar::Int(16)]))
    }

    /// Makes it likely that a value can be stored: its bits must be known.
    pub(super) fn storable(&mut self, value: Expression) -> Expression {
        use Operation::{Constant, Extended as Glsl, Load};
        let is_known = matches!(value.operation, Constant(_) | Load(_) | Glsl(Extended::Step));
        if !value.ty.is_float() || is_known || self.percent(25) {
            return value;
        }
        away_from_zero(value)
    }

    /// Gives a float variable a value that may depend on the old one, and that stays in bounds.
    pub(super) fn float_assignment(&mut self) -> Statement {
        let (variable, depth) = (self.float_variable(), self.random.u32(..4));
        let value = self.value_for(variable, depth);
        let value = match self.random.u32(..4) {
            0 => clamped(self.variable(variable).with(Op::FAdd, value), LARGE),
            1 => {
                let factor = Expression::number(value.ty, self.pick(&[0.6, -0.9, 0.5]));
                self.variable(variable).with(Op::FMul, factor).with(Op::FAdd, value)
            }
            _ => value,
        };
        self.assign(variable, value)
    }
}
