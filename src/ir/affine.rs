//! Integers as sums of multiples, which is what most offsets are. All arithmetic wraps.

use super::{Opcode, Value};
use smallvec::SmallVec;

/// The most instructions that one sum is followed through.
const MOST_STEPS: u32 = 32;

/// One instruction that is linear in its operands.
#[derive(Clone, Copy)]
pub enum Linear<'c> {
    Sum(Value<'c>, Value<'c>),
    Difference(Value<'c>, Value<'c>),
    Multiple(Value<'c>, i64),
}

impl<'c> Linear<'c> {
    pub fn of(value: Value<'c>) -> Option<Self> {
        let operand = |index| value.operand(index);
        Some(match value.opcode()? {
            Opcode::Add => Self::Sum(operand(0), operand(1)),
            Opcode::Or if value.is_disjoint_or() => Self::Sum(operand(0), operand(1)),
            Opcode::Sub => Self::Difference(operand(0), operand(1)),
            Opcode::Mul => Self::Multiple(operand(0), operand(1).as_i64()?),
            Opcode::Shl => {
                let amount = operand(1).as_u64()?.try_into().ok()?;
                Self::Multiple(operand(0), 1i64.checked_shl(amount)?)
            }
            _ => return None,
        })
    }
}

/// A constant plus multiples of values that are not [`Linear`].
#[derive(Default)]
pub struct Affine<'c> {
    /// Each value stands once, with its factor, in the order of the expression.
    pub terms: SmallVec<[(Value<'c>, i64); 4]>,
    pub constant: i64,
}

impl<'c> Affine<'c> {
    /// A pointer counts as its base plus its byte offsets.
    pub fn of(value: Value<'c>) -> Self {
        let mut sum = Self::default();
        sum.add(value, 1, &mut { MOST_STEPS });
        sum
    }

    /// How far `other` lies beyond this, if that is a constant.
    pub fn distance_to(&self, other: &Self) -> Option<i64> {
        let is_alike = self.terms.len() == other.terms.len()
            && self.terms.iter().all(|term| other.terms.contains(term));
        is_alike.then(|| other.constant.wrapping_sub(self.constant))
    }

    fn add(&mut self, value: Value<'c>, factor: i64, steps: &mut u32) {
        if let Some(constant) = value.as_i64() {
            self.constant = self.constant.wrapping_add(constant.wrapping_mul(factor));
            return;
        }
        let offset = value.as_byte_offset().map(|(base, bytes)| Linear::Sum(base, bytes));
        let Some(linear) = offset.or_else(|| Linear::of(value)).filter(|_| *steps > 0) else {
            return match self.terms.iter_mut().find(|(term, _)| *term == value) {
                Some((_, known)) => *known = known.wrapping_add(factor),
                None => self.terms.push((value, factor)),
            };
        };
        *steps -= 1;
        match linear {
            Linear::Sum(left, right) => {
                self.add(left, factor, steps);
                self.add(right, factor, steps);
            }
            Linear::Difference(left, right) => {
                self.add(left, factor, steps);
                self.add(right, factor.wrapping_neg(), steps);
            }
            Linear::Multiple(part, by) => self.add(part, factor.wrapping_mul(by), steps),
        }
    }
}
