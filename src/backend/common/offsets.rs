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
            return Sum { term: value.ty().zero(), constant };
        }
        if let Some(&sum) = self.sums.get(&value) {
            return sum;
        }
        let sum = self.distribute(value).unwrap_or(Sum { term: value, constant: 0 });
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
        Some(Sum { term, constant })
    }
}
