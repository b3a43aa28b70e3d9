//! Operations across the lanes of a vector.

use super::Vectorizer;
use super::simd::{Mask, Simd, Spread};
use crate::ir::{Call, Opcode, ReduceOp, Value};
use crate::{Error, Result};

impl<'c> Vectorizer<'_, 'c> {
    pub(super) fn subgroup(&mut self, call: Call, instruction: Value<'c>) -> Result<Value<'c>> {
        let unexpected = || Error::internal("vectorize", format!("no rule for `{instruction:?}`"));
        let (b, mask) = (self.simd, self.storage.mask);
        let operands: Vec<_> =
            instruction.operands().iter().map(|&source| self.operand(source)).collect();
        let value = operands.first().ok_or_else(unexpected)?;
        let op =
            || instruction.operand(1).as_u64().and_then(ReduceOp::from_code).ok_or_else(unexpected);
        let is_uniform = self.shapes.of(instruction).is_uniform();
        Ok(match call {
            Call::Ballot => b.zext(b.bits(b.narrow(mask, Some(b.expand(value)))), b.i64()),
            Call::BroadcastFirst => b.first_active(value, mask),
            Call::Broadcast | Call::Shuffle if is_uniform => {
                b.read_lane(b.expand(value), b.first_active(&operands[1], mask))
            }
            Call::Shuffle => b.permute(b.expand(value), &operands[1], |_, source| source),
            Call::ShuffleXor if operands[1].value.is_constant() && operands[1].shape.is_exact() => {
                b.permute(b.expand(value), &operands[1], |lane, flipped| lane ^ flipped)
            }
            Call::ShuffleXor => {
                let sources = Spread::varying(b.xor(b.lane_numbers(), b.expand(&operands[1])));
                b.permute(b.expand(value), &sources, |_, source| source)
            }
            Call::Reduce if is_uniform => b.reduce(op()?, b.expand(value), mask),
            Call::Reduce => {
                let cluster = instruction.operand(2).as_u64().ok_or_else(unexpected)?;
                b.reduce_clusters(op()?, b.expand(value), mask, cluster as u32)
            }
            Call::ScanInclusive => b.inclusive_scan(op()?, b.expand(value), mask),
            Call::ScanExclusive => b.exclusive_scan(op()?, b.expand(value), mask),
            _ => return Err(unexpected()),
        })
    }
}

impl<'c> Simd<'c> {
    fn read_lane(&self, vector: Value<'c>, lane: Value<'c>) -> Value<'c> {
        self.extract_element(vector, self.with_constant(Opcode::And, lane, (self.width - 1).into()))
    }

    /// Gives each lane the lane that `selector` names. If it is constant, `source` interprets it.
    fn permute(
        &self,
        vector: Value<'c>,
        selector: &Spread<'c>,
        source: impl Fn(u32, u32) -> u32,
    ) -> Value<'c> {
        let known =
            |lane| Some(source(lane, selector.shape.known_bits(lane, self.width.ilog2())? as u32));
        if let Some(picks) = (0..self.width).map(known).collect::<Option<Vec<_>>>() {
            return self.swizzle(vector, picks);
        }
        let ty = vector.ty();
        if ty.scalar().bits() > 32 {
            return self.permute_by(vector, selector);
        }
        // With AVX-512, LLVM 22 cannot select a variable permutation of narrower elements.
        let words = self.zext(self.to_bits(vector), ty.with_int(32));
        let permuted = match self.isa.permutes() && self.width > self.isa.lanes() {
            true => self.look_up(words, self.expand(selector)),
            false => self.permute_by(words, selector),
        };
        self.low_bits_as(permuted, ty.scalar())
    }

    /// LLVM makes one variable permutation of this, if it is one register.
    fn permute_by(&self, vector: Value<'c>, selector: &Spread<'c>) -> Value<'c> {
        let sources =
            self.with_constant(Opcode::And, self.expand(selector), (self.width - 1).into());
        let lanes =
            self.lanes(sources).into_iter().map(|source| self.extract_element(vector, source));
        self.vector(&lanes.collect::<Vec<_>>())
    }

    /// The combination of all active lanes, by halving the vector.
    pub fn reduce(&self, op: ReduceOp, vector: Value<'c>, mask: Mask<'c>) -> Value<'c> {
        let mut vector = self.blend(mask, vector, op.identity(vector.ty()));
        while let half @ 2.. = vector.ty().lanes() / 2 {
            vector = op.combine(
                self,
                self.swizzle(vector, 0..half),
                self.swizzle(vector, half..2 * half),
            );
        }
        op.combine(self, self.lane(vector, 0), self.lane(vector, 1))
    }

    fn reduce_clusters(
        &self,
        op: ReduceOp,
        vector: Value<'c>,
        mask: Mask<'c>,
        cluster: u32,
    ) -> Value<'c> {
        let exchange = |vector, step: u32| {
            op.combine(
                self,
                vector,
                self.swizzle(vector, (0..self.width).map(|lane| lane ^ (1 << step))),
            )
        };
        (0..cluster.ilog2()).fold(self.blend(mask, vector, op.identity(vector.ty())), exchange)
    }

    fn inclusive_scan(&self, op: ReduceOp, vector: Value<'c>, mask: Mask<'c>) -> Value<'c> {
        let add_farther =
            |sums, step: u32| op.combine(self, self.shifted_up(op, sums, 1 << step), sums);
        (0..self.width.ilog2())
            .fold(self.blend(mask, vector, op.identity(vector.ty())), add_farther)
    }

    pub fn exclusive_scan(&self, op: ReduceOp, vector: Value<'c>, mask: Mask<'c>) -> Value<'c> {
        let active = self.blend(mask, vector, op.identity(vector.ty()));
        self.inclusive_scan(op, self.shifted_up(op, active, 1), None)
    }

    /// Moves each value so many lanes up, with the identity below.
    fn shifted_up(&self, op: ReduceOp, vector: Value<'c>, by: u32) -> Value<'c> {
        self.shuffle(
            op.identity(vector.ty()),
            vector,
            (0..self.width).map(|lane| self.width + lane - by),
        )
    }
}
