//! Uniform values, and values that form a pattern across invocations: what stride analysis tracks.

use super::memory::{PUSHED_WORDS, SMALL_PUSHED_WORDS};
use super::{COUNTERS, Generator, PATTERNS, UNIFORMS};
use crate::fuzz::program::{Access, Expression, Operation, PUSH_CONSTANTS, Scalar, WORD};
use spirv::{BuiltIn, GlslStd450Op, Op};

/// Values that a few invocations' ids carry over the edge of an 8-, 16- or 32-bit integer.
pub const EDGES: &[u32] = &[0x7d, 0xfa, 0x7ffd, 0xfff9, 0x7fff_fffa, 0x8000_0000, !0, !2, !7, !20];

const FACTORS: &[u32] = &[1, 2, 2, 3, 4, 4, 5, 6, 8, 12, 16, 32];

impl Generator {
    pub(super) fn variable(&self, index: usize) -> Expression {
        Expression::new(self.program.variables[index], Operation::Variable(index), [])
    }

    pub(super) fn pushed(&mut self, among_first: u32) -> Expression {
        let access = Access::new(PUSH_CONSTANTS, 0);
        Expression::new(
            WORD,
            Operation::Load(access),
            [Expression::word(self.random.u32(..among_first))],
        )
    }

    fn axis(&mut self, name: BuiltIn) -> Expression {
        Expression::built_in(name, Some(self.pick(&[0, 0, 0, 0, 1, 1, 2])))
    }

    /// A uniform value that is seldom more than 10.
    pub(super) fn small_uniform(&mut self) -> Expression {
        match self.random.u32(..10) {
            0..3 => Expression::word(self.random.u32(..9)),
            3..6 => self.pushed(SMALL_PUSHED_WORDS),
            6 => self.axis(BuiltIn::WorkgroupId),
            7 => self.axis(BuiltIn::NumWorkgroups),
            _ => {
                let counter = COUNTERS.start + self.pick(&[0, 0, 1]);
                self.variable(counter)
            }
        }
    }

    pub(super) fn uniform(&mut self, depth: u32) -> Expression {
        match self.random.u32(if depth == 0 { 0..7 } else { 0..12 }) {
            0..3 => self.small_uniform(),
            3 => Expression::word(self.pick(EDGES)),
            4 => self.pushed(PUSHED_WORDS),
            5 | 6 => {
                let variable = self.random.usize(UNIFORMS);
                self.variable(variable)
            }
            7 => self.uniform_load(depth - 1),
            8 => self.uniform(depth - 1).by(Op::IMul, self.pick(FACTORS)),
            _ => {
                let op = self.pick(&[Op::IAdd, Op::ISub, Op::IMul, Op::BitwiseAnd, Op::BitwiseXor]);
                self.uniform(depth - 1).with(op, self.uniform(depth - 1))
            }
        }
    }

    pub(super) fn invocation_id(&mut self) -> Expression {
        match self.random.u32(..if self.features.subgroups { 12 } else { 10 }) {
            0..4 => self.axis(BuiltIn::GlobalInvocationId),
            4..7 => self.axis(BuiltIn::LocalInvocationId),
            7..10 => Expression::built_in(BuiltIn::LocalInvocationIndex, None),
            10 => Expression::built_in(BuiltIn::SubgroupLocalInvocationId, None),
            _ => {
                Expression::built_in(self.pick(&[BuiltIn::SubgroupId, BuiltIn::SubgroupSize]), None)
            }
        }
    }

    /// A pattern that stays small without a mask, as the indices of real shaders do.
    pub(super) fn small_pattern(&mut self, depth: u32) -> Expression {
        if depth == 0 {
            return self.invocation_id();
        }
        let inner = self.small_pattern(depth - 1);
        match self.random.u32(..12) {
            0..3 => inner.with(Op::IAdd, self.small_uniform()),
            3 => inner.with(Op::IMul, self.pushed(SMALL_PUSHED_WORDS)),
            4 => inner.by(Op::IMul, self.random.u32(2..5)),
            5 => {
                inner.with(Op::IAdd, self.small_pattern(depth - 1).by(Op::IMul, self.pick(FACTORS)))
            }
            6 => self.through_other_width(inner, 0),
            7 => {
                // There and back again, over an edge that the compiler cannot see.
                let (word, edge) = (self.pushed(PUSHED_WORDS), self.pick(EDGES));
                let moved = inner.by(Op::IAdd, edge).with(Op::IAdd, word.clone());
                moved
                    .by(Op::BitwiseXor, self.random.u32(..2))
                    .with(Op::ISub, word)
                    .by(Op::ISub, edge & !1)
            }
            _ => self.regroup(inner),
        }
    }

    /// Makes runs, repeats or swaps out of consecutive values, and keeps small ones small.
    fn regroup(&mut self, inner: Expression) -> Expression {
        match self.random.u32(..8) {
            0 => inner.by(Op::ShiftRightLogical, self.random.u32(1..6)),
            1 => inner.by(Op::ShiftLeftLogical, self.random.u32(1..3)),
            2 => {
                inner.by(Op::BitwiseAnd, self.pick(&[1, 3, 6, 7, 15, 31, 63, !1, !3, !7, !15_u32]))
            }
            3 => inner.by(self.pick(&[Op::BitwiseOr, Op::BitwiseXor]), self.random.u32(1..18)),
            4 => inner.by(self.pick(&[Op::UDiv, Op::UDiv, Op::SDiv]), self.pick(FACTORS)),
            5 => inner.by(Op::UMod, self.pick(FACTORS)),
            6 => {
                let divisor =
                    self.pushed(SMALL_PUSHED_WORDS).by(Op::IAdd, self.pick(&[1, 7, 16_u32]));
                inner.with(self.pick(&[Op::UDiv, Op::UMod]), divisor)
            }
            _ => {
                let op = self.pick(&[GlslStd450Op::UMin, GlslStd450Op::SMin, GlslStd450Op::SMax]);
                let limit = self.small_uniform().by(Op::IMul, self.pick(FACTORS));
                Expression::new(WORD, Operation::Extended(op), [inner, limit])
            }
        }
    }

    /// Adds in 8, 16 or 64 bits, where the sum wraps at another place.
    fn through_other_width(&mut self, inner: Expression, addend: u32) -> Expression {
        if !self.features.other_widths {
            return inner.by(Op::IAdd, addend);
        }
        let conversions = [Op::UConvert, Op::SConvert];
        let other = Scalar::Int(self.pick(&[8, 8, 16, 64]));
        let mut sum = inner.convert(self.pick(&conversions), other).by(Op::IAdd, addend);
        if self.percent(40) {
            sum = sum.by(self.pick(&[Op::ShiftRightLogical, Op::IMul]), self.random.u32(1..4));
        }
        sum.convert(self.pick(&conversions), WORD.scalar)
    }

    /// A pattern of any size, which may well wrap around.
    pub(super) fn pattern(&mut self, depth: u32) -> Expression {
        if depth == 0 {
            let variable = self.random.usize(PATTERNS);
            return if self.percent(45) { self.variable(variable) } else { self.invocation_id() };
        }
        let inner = self.pattern(depth - 1);
        match self.random.u32(..16) {
            0..3 => inner.with(Op::IAdd, self.uniform(1)),
            3 => self.uniform(1).with(Op::ISub, inner),
            4 => inner.with(self.pick(&[Op::IMul, Op::BitwiseOr, Op::BitwiseAnd]), self.uniform(0)),
            5 => inner
                .by(Op::IMul, self.pick(&[2, 3, 4, !0, !1, !3, 1 << 28, 1 << 30, 0x5555_5556_u32])),
            6 => {
                let op = self.pick(&[Op::IAdd, Op::ISub, Op::BitwiseOr, Op::BitwiseXor, Op::IMul]);
                inner.with(op, self.pattern(depth - 1))
            }
            7 => {
                let edge = self.pick(EDGES);
                self.through_other_width(inner, edge)
            }
            8 => {
                let op = self.pick(&[
                    Op::ShiftRightArithmetic,
                    Op::ShiftRightLogical,
                    Op::ShiftLeftLogical,
                ]);
                inner.by(op, self.pick(&[1, 2, 3, 4, 8, 24, 28, 31_u32]))
            }
            9 => {
                let operands = [self.condition(0), inner, self.pattern(depth - 1)];
                Expression::new(WORD, Operation::Core(Op::Select), operands)
            }
            10 => inner.by(Op::IAdd, self.pick(EDGES)),
            _ => self.regroup(inner),
        }
    }

    /// Brings a value below `length`.
    pub(super) fn confine(&mut self, value: Expression, length: u32) -> Expression {
        match self.random.u32(..6) {
            0 => {
                let operands = [value, Expression::word(length - 1)];
                Expression::new(WORD, Operation::Extended(GlslStd450Op::UMin), operands)
            }
            1 | 2 => value.by(Op::UMod, length),
            _ => value.by(Op::BitwiseAnd, (1_u32 << length.ilog2()) - 1),
        }
    }

    /// Any index below `length`.
    pub(super) fn index(&mut self, length: u32, depth: u32) -> Expression {
        let steps = self.random.u32(..4);
        let value = match self.random.u32(..10) {
            0..4 if length >= 1000 => return self.small_pattern(steps),
            4 if length >= 1000 => {
                return Expression::word(700).with(Op::ISub, self.small_pattern(steps));
            }
            0 => return Expression::word(self.random.u32(..length)),
            1 | 5 => self.uniform(1),
            6 => self.expression(WORD, depth),
            _ => self.pattern(steps),
        };
        self.confine(value, length)
    }
}
