//! Scalar IR values with Rust's operators, so that formulas read as the specification has them.
//!
//! An operator picks the integer or the float instruction by its left operand, and a literal takes
//! that operand's type. Choices on constants are made at once, which is how one piece of code
//! serves both formats that the shader names and formats that only the descriptor knows.

use crate::ir::{Builder, Call, FloatPredicate, IntPredicate, Opcode, Type, Value};

/// A scalar, with the builder that computes from it.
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
                let opcode = if self.ty().is_float() { Opcode::$float } else { Opcode::$int };
                self.with(self.b.binary(opcode, self.value, right.of_type(self.ty())))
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

    fn compare(self, int: IntPredicate, float: FloatPredicate, right: impl Operand<'a>) -> Self {
        let right = right.of_type(self.ty());
        self.with(match self.ty().is_float() {
            true => self.b.fcmp(float, self.value, right),
            false => self.b.icmp(int, self.value, right),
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

    /// `yes` if this condition holds, else `no`.
    pub fn select(self, yes: Self, no: impl Operand<'a>) -> Self {
        let no = yes.like(no);
        match self.value.as_u64() {
            Some(0) => no,
            Some(_) => yes,
            None => self.with(self.b.select(self.value, yes.value, no.value)),
        }
    }

    /// Runs only one of two computations, by this condition.
    pub fn branch<const N: usize>(
        self,
        yes: impl FnOnce() -> [Self; N],
        no: impl FnOnce() -> [Self; N],
    ) -> [Self; N] {
        self.wrap_all(&self.b.if_else(self.value, || unwrap_all(yes()), || unwrap_all(no())))
    }

    /// Runs `body` on this counter and the next ones, for as long as it asks to go on.
    pub fn count_up<const N: usize>(
        self,
        initial: [Self; N],
        body: impl FnOnce(Self, [Self; N]) -> ([Self; N], Self),
    ) -> [Self; N] {
        let initial = [unwrap_all(initial), vec![self.value]].concat();
        self.wrap_all(&self.b.do_while(&initial, |carried| {
            let counter = self.with(carried[N]);
            let (next, again) = body(counter, self.wrap_all(carried));
            ([unwrap_all(next), vec![(counter + 1).value]].concat(), again.value)
        }))
    }

    fn wrap_all<const N: usize>(self, values: &[Value<'a>]) -> [Self; N] {
        std::array::from_fn(|index| self.with(values[index]))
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

    pub fn signed_shr(self, amount: Self) -> Self {
        self.with(self.b.ashr(self.value, amount.value))
    }

    /// Applies one of LLVM's intrinsics, such as `floor`.
    pub fn math(self, name: &str) -> Self {
        self.with(self.b.math(name, &[self.value]))
    }

    pub fn call(self, call: Call) -> Self {
        self.with(self.b.llpc(call, self.ty(), &[self.value]))
    }

    pub fn cast(self, opcode: Opcode, to: Type<'a>) -> Self {
        self.with(self.b.cast(opcode, self.value, to))
    }

    pub fn bitcast(self, to: Type<'a>) -> Self {
        self.cast(Opcode::BitCast, to)
    }

    /// Truncates or zero-extends an integer.
    pub fn resize(self, to: Type<'a>) -> Self {
        self.with(self.b.resize(self.value, to, false))
    }

    pub fn to_float(self) -> Self {
        self.cast(Opcode::SIToFP, self.b.f32())
    }

    /// Converts a float that is known to fit.
    pub fn to_int(self) -> Self {
        self.cast(Opcode::FPToSI, self.b.i32())
    }
}

pub fn unwrap_all<const N: usize>(expressions: [Expr<'_>; N]) -> Vec<Value<'_>> {
    expressions.map(|expression| expression.value).into()
}
