//! Expressions of any type and value.

use super::memory::PUSHED_WORDS;
use super::{COUNTERS, Generator, PATTERNS, UNIFORM_FLOAT, UNIFORMS, float};
use crate::fuzz::program::{BOOL, Expression, Operation, Scalar, Type, WORD};
use spirv::{GlslStd450Op as Extended, GroupOperation, Op};

const COMPARISONS: &[Op] = &[
    Op::IEqual,
    Op::INotEqual,
    Op::ULessThan,
    Op::ULessThan,
    Op::ULessThanEqual,
    Op::UGreaterThan,
    Op::UGreaterThanEqual,
    Op::SLessThan,
    Op::SGreaterThanEqual,
];

const MIXERS: &[Op] = &[
    Op::IAdd,
    Op::IAdd,
    Op::ISub,
    Op::IMul,
    Op::BitwiseXor,
    Op::BitwiseXor,
    Op::BitwiseAnd,
    Op::BitwiseOr,
];

const FOLDS: &[Op] = &[
    Op::GroupNonUniformIAdd,
    Op::GroupNonUniformIAdd,
    Op::GroupNonUniformIMul,
    Op::GroupNonUniformUMin,
    Op::GroupNonUniformUMax,
    Op::GroupNonUniformSMin,
    Op::GroupNonUniformSMax,
    Op::GroupNonUniformBitwiseAnd,
    Op::GroupNonUniformBitwiseOr,
    Op::GroupNonUniformBitwiseXor,
];

const EXTENTS: &[GroupOperation] = &[
    GroupOperation::Reduce,
    GroupOperation::Reduce,
    GroupOperation::InclusiveScan,
    GroupOperation::ExclusiveScan,
    GroupOperation::ClusteredReduce,
];

impl Generator {
    /// A value that suits the role of `variable`.
    pub(super) fn value_for(&mut self, variable: usize, depth: u32) -> Expression {
        if UNIFORMS.contains(&variable) || COUNTERS.contains(&variable) {
            self.uniform(depth)
        } else if variable == UNIFORM_FLOAT {
            let whole = self.uniform(depth).with(Op::IAdd, self.pushed(PUSHED_WORDS));
            self.cast(whole, self.program.variables[variable])
        } else if PATTERNS.contains(&variable) {
            self.pattern(depth)
        } else {
            self.expression(self.program.variables[variable], depth)
        }
    }

    pub(super) fn expression(&mut self, ty: Type, depth: u32) -> Expression {
        if let Some(value) = self.fragment_value(ty, depth) {
            return value;
        }
        let Some(depth) = depth.checked_sub(1) else { return self.leaf(ty) };
        match (self.random.u32(..20), ty.scalar) {
            (0, _) => {
                let choice = if self.random.bool() { BOOL } else { ty.of(Scalar::Bool) };
                let operands = [choice, ty, ty].map(|ty| self.expression(ty, depth));
                Expression::new(ty, Operation::Core(Op::Select), operands)
            }
            (1 | 2, _) if ty.length > 1 => {
                let parts: Vec<_> =
                    (0..ty.length).map(|_| self.expression(ty.with_length(1), depth)).collect();
                Expression::new(ty, Operation::Construct, parts)
            }
            (_, Scalar::Bool) if ty.length == 1 => self.condition(depth),
            (_, Scalar::Bool) => self.comparison(ty, depth),
            (_, Scalar::Float(_)) => self.float(ty, depth),
            (3..8, _) => {
                let loaded = self.load(depth);
                self.cast(loaded, ty)
            }
            (8..12, _) if self.features.subgroups => self.subgroup_operation(ty, depth),
            (12, _) => {
                let pattern = self.pattern(depth + 1);
                self.cast(pattern, ty)
            }
            _ => self.integer(ty, depth),
        }
    }

    fn leaf(&mut self, ty: Type) -> Expression {
        let value = match self.random.u32(..10) {
            0..3 if ty.is_float() => self.float_constant(ty),
            0 => {
                let any = self.random.u64(..);
                Expression::constant(
                    ty,
                    self.pick(&[0, 1, 5, any, any, ty.ones(), ty.ones() / 2 + 1]),
                )
            }
            1 => self.uniform(0),
            2 | 3 => self.pattern(0),
            _ => {
                let variables = &self.program.variables;
                let mut choices: Vec<_> =
                    (0..variables.len()).filter(|&at| variables[at] == ty).collect();
                choices.push(self.random.usize(..variables.len()));
                let variable = self.pick(&choices);
                self.variable(variable)
            }
        };
        self.cast(value, ty)
    }

    /// Turns any value into one of type `ty`.
    pub(super) fn cast(&mut self, value: Expression, ty: Type) -> Expression {
        let from = value.ty;
        let converted = match (from.scalar, ty.scalar) {
            (from, to) if from == to => value,
            (Scalar::Bool, _) => {
                let [yes, no] =
                    [3.0, 0.0].map(|number| Expression::number(from.of(ty.scalar), number));
                Expression::new(yes.ty, Operation::Core(Op::Select), [value, yes, no])
            }
            (_, Scalar::Float(_)) => self.as_floats(value, ty.scalar),
            (Scalar::Float(_), _) => {
                let integers = self.as_integers(value);
                return self.cast(integers, ty);
            }
            (_, Scalar::Bool) => {
                let bit = value.by(Op::BitwiseAnd, 1_u32 << self.random.u32(..4));
                bit.compare(Op::INotEqual, Expression::constant(from, 0))
            }
            _ => value.convert(self.pick(&[Op::UConvert, Op::SConvert]), ty.scalar),
        };
        match from.length {
            length if length == ty.length => converted,
            1 => Expression::new(ty, Operation::Construct, [converted]),
            length => {
                let picks = [(); 4].map(|()| self.random.u32(..length as u32));
                Expression::new(ty, Operation::Swizzle(picks), [converted])
            }
        }
    }

    fn integer(&mut self, ty: Type, depth: u32) -> Expression {
        let left = self.expression(ty, depth);
        match self.random.u32(..14) {
            0 => {
                let op = self.pick(&[
                    Op::ShiftLeftLogical,
                    Op::ShiftRightLogical,
                    Op::ShiftRightArithmetic,
                ]);
                left.with(op, self.expression(ty, depth).by(Op::BitwiseAnd, ty.bits() - 1))
            }
            1 => {
                let divisor =
                    self.expression(ty, depth).by(Op::BitwiseAnd, 0x3f_u32).by(Op::IAdd, 1_u32);
                match self.pick(&[Op::UDiv, Op::UMod, Op::SDiv, Op::SRem, Op::SMod]) {
                    op @ (Op::SRem | Op::SMod) => {
                        left.by(Op::BitwiseAnd, ty.ones() / 2).with(op, divisor)
                    }
                    op => left.with(op, divisor),
                }
            }
            2 => {
                let op =
                    self.pick(&[Extended::UMin, Extended::UMax, Extended::SMin, Extended::SMax]);
                Expression::new(ty, Operation::Extended(op), [left, self.expression(ty, depth)])
            }
            3 => {
                use Operation::{Core, Extended as Glsl};
                let unary = [
                    Core(Op::Not),
                    Core(Op::SNegate),
                    Glsl(Extended::SAbs),
                    Core(Op::BitCount),
                    Core(Op::BitReverse),
                    Glsl(Extended::FindILsb),
                    Glsl(Extended::FindUMsb),
                ];
                // Vulkan has the bit operations only for 32 bits.
                let operation = self.pick(if ty.bits() == 32 { &unary } else { &unary[..3] });
                Expression::new(ty, operation, [left])
            }
            _ => left.with(self.pick(MIXERS), self.expression(ty, depth)),
        }
    }

    fn comparison(&mut self, ty: Type, depth: u32) -> Expression {
        let (scalar, op) = match self.features.floats && self.percent(30) {
            true => (self.float_type().scalar, self.pick(float::COMPARISONS)),
            false => (self.integer_type().scalar, self.pick(COMPARISONS)),
        };
        self.expression(ty.of(scalar), depth).compare(op, self.expression(ty.of(scalar), depth))
    }

    pub(super) fn uniform_condition(&mut self) -> Expression {
        self.uniform(1)
            .by(Op::BitwiseAnd, 7_u32)
            .compare(self.pick(COMPARISONS), self.small_uniform())
    }

    pub(super) fn condition(&mut self, depth: u32) -> Expression {
        match self.random.u32(if depth == 0 { 0..9 } else { 0..13 }) {
            0 | 1 => self.uniform_condition(),
            2 | 3 => {
                let limit = self.small_uniform().by(Op::IMul, self.random.u32(1..9));
                self.small_pattern(depth).compare(self.pick(COMPARISONS), limit)
            }
            4 => self.pattern(depth + 1).compare(self.pick(COMPARISONS), self.uniform(0)),
            5 | 6 => {
                let value = self.expression(WORD, depth);
                self.cast(value, BOOL)
            }
            7 => self.leaf(BOOL),
            9 | 10 if self.features.subgroups => self.vote(depth - 1),
            11 => {
                let op = self.pick(&[Op::LogicalAnd, Op::LogicalOr, Op::LogicalNotEqual]);
                self.condition(depth - 1).with(op, self.condition(depth - 1))
            }
            12 => {
                Expression::new(BOOL, Operation::Core(Op::LogicalNot), [self.condition(depth - 1)])
            }
            _ => self.comparison(BOOL, depth),
        }
    }

    fn vote(&mut self, depth: u32) -> Expression {
        let (op, operands) = match self.random.u32(..4) {
            0 => (Op::GroupNonUniformElect, Vec::new()),
            1 => (Op::GroupNonUniformAllEqual, vec![self.pattern(depth + 1)]),
            _ => (
                self.pick(&[Op::GroupNonUniformAll, Op::GroupNonUniformAny]),
                vec![self.condition(depth)],
            ),
        };
        Expression::new(BOOL, Operation::Subgroup(op), operands)
    }

    pub(super) fn subgroup_operation(&mut self, ty: Type, depth: u32) -> Expression {
        let size = self.program.subgroup_size.unwrap_or(1).min(self.program.invocations());
        let (op, lane) = match self.random.u32(..10) {
            0 | 1 => {
                let (bits, vote) = (WORD.with_length(4), self.condition(depth));
                let ballot =
                    Expression::new(bits, Operation::Subgroup(Op::GroupNonUniformBallot), [vote]);
                let picks = [self.pick(&[0, 0, 0, 1]), 0, 0, 0];
                return self.cast(Expression::new(WORD, Operation::Swizzle(picks), [ballot]), ty);
            }
            2 => (Op::GroupNonUniformBroadcastFirst, None),
            3 => (Op::GroupNonUniformBroadcast, Some(self.small_uniform().by(Op::UMod, size))),
            4 => (Op::GroupNonUniformShuffle, Some(self.index(size, 0))),
            5 => (Op::GroupNonUniformShuffleXor, Some(self.small_uniform().by(Op::UMod, size))),
            _ => {
                let operation = Operation::Fold(self.pick(FOLDS), self.pick(EXTENTS));
                return Expression::new(ty, operation, [self.expression(ty, depth)]);
            }
        };
        let operands: Vec<_> = [self.expression(ty, depth)].into_iter().chain(lane).collect();
        Expression::new(ty, Operation::Subgroup(op), operands)
    }
}
