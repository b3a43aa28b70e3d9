//! The run-time test of a likely pattern.
//!
//! The test is made where the doubt arises, as at a clamp, and not at each address that is computed
//! from there. Many accesses then share one test, which LLVM can move out of loops, and when it
//! holds their addresses are scalar arithmetic.

use super::Vectorizer;
use super::simd::Simd;
use crate::backend::cpu::analysis::shape::Shape;
use crate::ir::{IntPredicate, Linear, Opcode, Value};

/// How many instructions a guess is followed back through, at most, along any one path.
const DEPTH: u32 = 6;

/// If `holds`, each active lane of a value is `first` plus its distance in the value's pattern.
#[derive(Clone, Copy)]
pub struct Guess<'c> {
    pub first: Value<'c>,
    pub holds: Value<'c>,
}

impl<'c> Guess<'c> {
    pub fn certain(b: &Simd<'c>, first: Value<'c>) -> Self {
        Self { first, holds: b.flag(true) }
    }
}

impl<'c> Vectorizer<'_, 'c> {
    /// The guess for a value that has a pattern, be it exact or likely.
    pub(super) fn guess(&mut self, source: Value<'c>) -> Option<Guess<'c>> {
        self.guess_within(source, DEPTH)
    }

    fn guess_within(&mut self, source: Value<'c>, depth: u32) -> Option<Guess<'c>> {
        let b = self.simd;
        let pattern = match self.shapes.of(source) {
            Shape::Exact(..) => return Some(Guess::certain(b, self.operand(source).value)),
            Shape::Likely(pattern) => pattern,
            Shape::Varying => return None,
        };
        if let Some(opcode) = self.linear_opcode(source).filter(|_| depth > 0) {
            let left = self.guess_within(source.operand(0), depth - 1)?;
            let right = self.guess_within(source.operand(1), depth - 1)?;
            return Some(Guess {
                first: b.binary(opcode, left.first, right.first),
                holds: b.both(left.holds, right.holds),
            });
        }
        let vector = self.operand(source).value;
        let first = b.lane(vector, 0);
        let differs = b.keep(b.icmp(IntPredicate::NE, vector, b.follow(first, &pattern)));
        let spoiled = b.narrow(self.storage.mask, Some(differs))?;
        Some(Guess { first, holds: b.not(b.any(spoiled)) })
    }

    /// The opcode of an instruction that follows its pattern whenever its operands follow theirs.
    fn linear_opcode(&self, source: Value<'c>) -> Option<Opcode> {
        let opcode = if source.is_disjoint_or() { Opcode::Add } else { source.opcode()? };
        let is_flat =
            |index| self.shapes.of(source.operand(index)).pattern().is_some_and(|p| p.is_uniform());
        let multiplies_flats = opcode == Opcode::Mul && is_flat(0) && is_flat(1);
        (Linear::of(source).is_some() || multiplies_flats).then_some(opcode)
    }
}
