//! Splits an offset into a term and a constant.
//!
//! `(i + 1) * 4` becomes `i * 4 + 4`. Neighbouring accesses then share their term, which shows that
//! they are neighbours, and the constant goes into the instruction's displacement.

use crate::ir::{Builder, Linear, Module, Opcode, Value};
use rustc_hash::FxHashMap;

/// A value as `term + constant`, in wrapping arithmetic.
#[derive(Clone, Copy)]
pub struct Sum<'c> {
    pub term: Value<'c>,
    pub constant: u64,
    /// Whether that sum is known not to wrap, as unsigned.
    is_exact: bool,
}

pub struct Splitter<'c> {
    b: Builder<'c>,
    sums: FxHashMap<Value<'c>, Sum<'c>>,
}

impl<'c> Splitter<'c> {
    pub fn new(module: Module<'c>) -> Self {
        Self { b: Builder::new(module), sums: FxHashMap::default() }
    }

    /// The term is available wherever `value` is. Values are remembered, so erase none meanwhile.
    pub fn split(&mut self, value: Value<'c>) -> Sum<'c> {
        if let Some(constant) = value.as_u64() {
            return Sum { term: value.ty().zero(), constant, is_exact: true };
        }
        if let Some(&sum) = self.sums.get(&value) {
            return sum;
        }
        let sum = self.distribute(value).or_else(|| self.shift(value));
        let sum = sum.unwrap_or(Sum { term: value, constant: 0, is_exact: true });
        self.sums.insert(value, sum);
        sum
    }

    fn distribute(&mut self, value: Value<'c>) -> Option<Sum<'c>> {
        let (opcode, left, right, constant) = match Linear::of(value)? {
            Linear::Sum(left, right) => {
                let (left, right) = (self.split(left), self.split(right));
                (Opcode::Add, left.term, right.term, left.constant.wrapping_add(right.constant))
            }
            Linear::Difference(left, right) => {
                let (left, right) = (self.split(left), self.split(right));
                (Opcode::Sub, left.term, right.term, left.constant.wrapping_sub(right.constant))
            }
            Linear::Multiple(part, factor) => {
                let part = self.split(part);
                (
                    value.opcode()?,
                    part.term,
                    value.operand(1),
                    part.constant.wrapping_mul(factor as u64),
                )
            }
        };
        if (left, right) == (value.operand(0), value.operand(1)) && !value.is_disjoint_or() {
            return None;
        }
        self.b.move_before(value);
        let term = match opcode {
            Opcode::Add if left.is_zero() => right,
            Opcode::Add | Opcode::Sub if right.is_zero() => left,
            _ => self.b.binary(opcode, left, right),
        };
        let is_exact = (value.is_disjoint_or() || value.cannot_wrap())
            && opcode != Opcode::Sub
            && value.operands().into_iter().all(|operand| self.split(operand).is_exact);
        Some(Sum { term, constant, is_exact })
    }

    /// `(i + 64) >> 5` is `(i >> 5) + 2`, which is how the index of a quantized block is found.
    fn shift(&mut self, value: Value<'c>) -> Option<Sum<'c>> {
        let bits = value.is(Opcode::LShr).then(|| value.operand(1).as_u64())??;
        let Sum { term, constant, is_exact } = self.split(value.operand(0));
        let is_whole = constant != 0 && u64::from(constant.trailing_zeros()) >= bits;
        self.b.move_before(value);
        (is_exact && is_whole).then(|| Sum {
            term: self.b.lshr(term, value.operand(1)),
            constant: constant >> bits,
            is_exact,
        })
    }
}
