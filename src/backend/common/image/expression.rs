//! IR values with Rust's operators, so that formulas read as the specification has them.
//!
//! An operator picks the integer or the float instruction by its left operand, and a literal takes
//! that operand's type. Choices on constants are made at once, which is how one piece of code
//! serves both formats that are known and formats that only the descriptor knows.
//!
//! A value is a scalar, or a vector with a lane for each invocation. Scalars become vectors only
//! where they meet one, so what all invocations share is computed once.

use crate::ir::{Builder, Call, FloatPredicate, IntPredicate, Opcode, Type, Value};

/// How many times as often the usual way of a branch is taken to run as the other.
const USUAL_ODDS: u32 = 30;

/// A number or a condition, with the builder that computes from it.
#[derive(Clone, Copy)]
pub struct Expr<'a> {
    pub b: &'a Builder<'a>,
    pub value: Value<'a>,
}

/// An expression, or a literal.
pub trait Operand<'a>: Copy {
    fn of_type(self, ty: Type<'a>) -> Value<'a>;
}

impl<'a> Operand<'a> for Expr<'a> {
    fn of_type(self, _: Type<'a>) -> Value<'a> {
        self.value
    }
}

impl<'a> Operand<'a> for i32 {
    fn of_type(self, ty: Type<'a>) -> Value<'a> {
        ty.int(self as u64)
    }
}

impl<'a> Operand<'a> for f64 {
    fn of_type(self, ty: Type<'a>) -> Value<'a> {
        ty.float(self)
    }
}

macro_rules! operators {
    ($($trait:ident::$method:ident = $int:ident or $float:ident),*) => {$(
        impl<'a, T: Operand<'a>> std::ops::$trait<T> for Expr<'a> {
            type Output = Self;

            fn $method(self, right: T) -> Self {
                let opcode = if self.is_float() { Opcode::$float } else { Opcode::$int };
                self.binary(opcode, self.like(right))
            }
        }
    )*};
}

operators! {
    Add::add = Add or FAdd, Sub::sub = Sub or FSub, Mul::mul = Mul or FMul, Div::div = UDiv or FDiv,
    BitAnd::bitand = And or And, BitOr::bitor = Or or Or, Shl::shl = Shl or Shl, Shr::shr = LShr or LShr
}

impl std::ops::Neg for Expr<'_> {
    type Output = Self;

    fn neg(self) -> Self {
        self.with(self.b.fneg(self.value))
    }
}

impl std::ops::Not for Expr<'_> {
    type Output = Self;

    fn not(self) -> Self {
        self.with(self.b.not(self.value))
    }
}

impl<'a> Expr<'a> {
    /// The components of a scalar or a vector.
    pub fn lanes(b: &'a Builder<'a>, value: Value<'a>) -> Vec<Self> {
        b.lanes(value).into_iter().map(|value| Self { b, value }).collect()
    }

    /// Another value of the same builder.
    pub fn with(self, value: Value<'a>) -> Self {
        Self { value, ..self }
    }

    /// A literal of this expression's type.
    pub fn like(self, literal: impl Operand<'a>) -> Self {
        self.with(literal.of_type(self.ty()))
    }

    pub fn ty(self) -> Type<'a> {
        self.value.ty()
    }

    pub fn is_float(self) -> bool {
        self.ty().scalar().is_float()
    }

    pub fn is_vector(self) -> bool {
        self.ty().is_vector()
    }

    /// A constant condition.
    pub fn flag(self, holds: bool) -> Self {
        self.with(self.b.flag(holds))
    }

    /// The value of a condition that is constant.
    pub fn known(self) -> Option<bool> {
        self.value.as_u64().map(|bit| bit != 0)
    }

    /// The same in each of `lanes`, unless it is a vector already.
    pub fn spread(self, lanes: u32) -> Self {
        match lanes > 1 && !self.is_vector() {
            true => self.with(self.b.splat(self.value, lanes)),
            false => self,
        }
    }

    /// The values, all vectors if one is.
    fn alike<const N: usize>(all: [Self; N]) -> [Value<'a>; N] {
        let lanes = all.iter().fold(1, |most, one| most.max(one.ty().lanes()));
        all.map(|one| one.spread(lanes).value)
    }

    fn binary(self, opcode: Opcode, right: Self) -> Self {
        let is_logic = self.ty().scalar().is_bool();
        for (constant, other) in [(self, right), (right, self)] {
            match (opcode, constant.known()) {
                (Opcode::Or | Opcode::Add, Some(false)) => return other,
                (Opcode::And | Opcode::Mul, Some(false)) => return constant,
                (Opcode::And, Some(true)) if is_logic => return other,
                (Opcode::Or, Some(true)) if is_logic => return constant,
                _ => {}
            }
        }
        let [left, right] = Self::alike([self, right]);
        self.with(self.b.binary(opcode, left, right))
    }

    fn compare(self, int: IntPredicate, float: FloatPredicate, right: impl Operand<'a>) -> Self {
        let [left, right] = Self::alike([self, self.like(right)]);
        if left == right && int == IntPredicate::EQ && !self.is_float() {
            return self.flag(true);
        }
        self.with(match self.is_float() {
            true => self.b.fcmp(float, left, right),
            false => self.b.icmp(int, left, right),
        })
    }

    pub fn equals(self, right: impl Operand<'a>) -> Self {
        self.compare(IntPredicate::EQ, FloatPredicate::OEQ, right)
    }

    /// Compares integers as signed.
    pub fn less(self, right: impl Operand<'a>) -> Self {
        self.compare(IntPredicate::SLT, FloatPredicate::OLT, right)
    }

    pub fn greater(self, right: impl Operand<'a>) -> Self {
        self.compare(IntPredicate::SGT, FloatPredicate::OGT, right)
    }

    /// Compares integers as unsigned, so that a negative index is never below a size.
    pub fn below(self, right: impl Operand<'a>) -> Self {
        self.compare(IntPredicate::ULT, FloatPredicate::OLT, right)
    }

    pub fn has_bit(self, bit: i32) -> Self {
        !(self & 1 << bit).equals(0)
    }

    /// A bit for each lane of a condition.
    pub fn bits(self) -> Self {
        self.with(self.b.bitcast(self.value, self.b.int(self.ty().lanes())))
    }

    /// Whether this condition holds in any lane.
    pub fn any(self) -> Self {
        if self.is_vector() { !self.bits().equals(0) } else { self }
    }

    pub fn all(self) -> Self {
        if self.is_vector() { self.bits().equals(-1) } else { self }
    }

    /// `yes` if this condition holds, else `no`.
    pub fn select(self, yes: Self, no: impl Operand<'a>) -> Self {
        let no = yes.like(no);
        match self.known() {
            Some(false) => no,
            None if yes.value != no.value => {
                let [condition, yes, no] = Self::alike([self, yes, no]);
                self.with(self.b.select(condition, yes, no))
            }
            _ => yes,
        }
    }

    /// Runs one of two computations, by this condition. If that is a vector, both run.
    pub fn branch<const N: usize>(
        self,
        yes: impl FnOnce() -> [Self; N],
        no: impl FnOnce() -> [Self; N],
    ) -> [Self; N] {
        array(self.branch_on_lists(|| yes().into(), || no().into()))
    }

    pub fn branch_on_lists(
        self,
        yes: impl FnOnce() -> Vec<Self>,
        no: impl FnOnce() -> Vec<Self>,
    ) -> Vec<Self> {
        let b = self.b;
        if let Some(known) = self.known() {
            return if known { yes() } else { no() };
        } else if self.is_vector() {
            return yes().into_iter().zip(no()).map(|(yes, no)| self.select(yes, no)).collect();
        }
        let (mut yes_arm, mut no_arm) = ((Vec::new(), b.block()), (Vec::new(), b.block()));
        b.if_else(
            self.value,
            || {
                yes_arm = (yes(), b.block());
                Vec::new()
            },
            || {
                no_arm = (no(), b.block());
                Vec::new()
            },
        );
        let merge = |(yes, no): (Self, Self)| {
            if yes.value == no.value {
                return yes;
            }
            let lanes = yes.ty().lanes().max(no.ty().lanes());
            let incoming = [(yes, yes_arm.1), (no, no_arm.1)].map(|(value, end)| {
                let after = b.block();
                end.terminator().inspect(|&jump| b.move_before(jump));
                let value = value.spread(lanes).value;
                b.move_to_end(after);
                (value, end)
            });
            self.with(b.phi(incoming[0].0.ty(), &incoming))
        };
        yes_arm.0.iter().copied().zip(no_arm.0.iter().copied()).map(merge).collect()
    }

    /// A branch on a scalar, laid out for the first computation.
    pub fn usually<const N: usize>(
        self,
        quick: impl FnOnce() -> [Self; N],
        slow: impl FnOnce() -> [Self; N],
    ) -> [Self; N] {
        array(self.usually_on_lists(|| quick().into(), || slow().into()))
    }

    pub fn usually_on_lists(
        self,
        quick: impl FnOnce() -> Vec<Self>,
        slow: impl FnOnce() -> Vec<Self>,
    ) -> Vec<Self> {
        let before = self.b.block();
        let values = self.branch_on_lists(quick, slow);
        if let Some(branch) = before.terminator().filter(|_| self.known().is_none()) {
            self.b.favour_first_way(branch, USUAL_ODDS);
        }
        values
    }

    /// Runs `body` on this counter and the next ones, for as long as any lane asks to go on. What
    /// starts as a scalar must stay one.
    pub fn count_up<const N: usize>(
        self,
        initial: [Self; N],
        body: impl FnOnce(Self, [Self; N]) -> ([Self; N], Self),
    ) -> [Self; N] {
        array(self.count_up_on_lists(initial.into(), |counter, carried| {
            let (next, again) = body(counter, array(carried));
            (next.into(), again)
        }))
    }

    pub fn count_up_on_lists(
        self,
        initial: Vec<Self>,
        body: impl FnOnce(Self, Vec<Self>) -> (Vec<Self>, Self),
    ) -> Vec<Self> {
        let wrap = |values: &[Value<'a>]| values[1..].iter().map(|&it| self.with(it)).collect();
        let initial: Vec<_> = [self].iter().chain(&initial).map(|it| it.value).collect();
        wrap(&self.b.do_while(&initial, |carried| {
            let counter = self.with(carried[0]);
            let (next, again) = body(counter, wrap(carried));
            let next = [counter + 1].into_iter().chain(next).zip(carried);
            (next.map(|(new, old)| new.spread(old.ty().lanes()).value).collect(), again.any().value)
        }))
    }

    /// A NaN gives `limit`, so that the result of a clamp is always safe to convert.
    pub fn min(self, limit: impl Operand<'a>) -> Self {
        self.less(limit).select(self, limit)
    }

    pub fn max(self, limit: impl Operand<'a>) -> Self {
        self.greater(limit).select(self, limit)
    }

    pub fn clamp(self, low: impl Operand<'a>, high: impl Operand<'a>) -> Self {
        self.max(low).min(high)
    }

    pub fn unsigned_min(self, limit: impl Operand<'a>) -> Self {
        self.below(limit).select(self, limit)
    }

    pub fn saturating_sub(self, amount: i32) -> Self {
        self.with(self.b.math("usub.sat", &[self.value, self.like(amount).value]))
    }

    pub fn signed_shr(self, amount: Self) -> Self {
        self.binary(Opcode::AShr, amount)
    }

    /// `self * factor + addend`, fused where the target can.
    pub fn mul_add(self, factor: impl Operand<'a>, addend: impl Operand<'a>) -> Self {
        let operands = Self::alike([self, self.like(factor), self.like(addend)]);
        self.with(self.b.math("fmuladd", &operands))
    }

    /// Applies one of LLVM's intrinsics, such as `floor`.
    pub fn math(self, name: &str) -> Self {
        self.with(self.b.math(name, &[self.value]))
    }

    pub fn call(self, call: Call) -> Self {
        self.with(self.b.llpc(call, self.ty(), &[self.value]))
    }

    /// Converts each lane to the scalar type `to`.
    pub fn cast(self, opcode: Opcode, to: Type<'a>) -> Self {
        self.with(self.b.cast(opcode, self.value, self.ty().with_scalar(to)))
    }

    pub fn bitcast(self, to: Type<'a>) -> Self {
        self.cast(Opcode::BitCast, to)
    }

    /// Truncates or zero-extends an integer.
    pub fn resize(self, to: Type<'a>) -> Self {
        self.with(self.b.resize(self.value, self.ty().with_scalar(to), false))
    }

    pub fn to_float(self) -> Self {
        self.cast(Opcode::SIToFP, self.b.f32())
    }

    /// Converts a float that is known to fit.
    pub fn to_int(self) -> Self {
        self.cast(Opcode::FPToSI, self.b.i32())
    }
}

fn array<const N: usize>(list: Vec<Expr<'_>>) -> [Expr<'_>; N] {
    std::array::from_fn(|index| list[index])
}

pub fn unwrap_all<const N: usize>(expressions: [Expr<'_>; N]) -> Vec<Value<'_>> {
    expressions.map(|expression| expression.value).into()
}
