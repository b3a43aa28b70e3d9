//! Tests of whether accesses lie within a buffer's range.
//!
//! What depends only on the range is a separate instruction, which LLVM moves out of loops. For an
//! access with one index, all that remains in the loop is one comparison of that index.

use super::simd::{Simd, Spread};
use crate::backend::cpu::analysis::indices::MAX_SPREAD;
use crate::ir::{IntPredicate, Opcode, Value};
use smallvec::SmallVec;
use std::ops::Range;

/// An index in all lanes.
#[derive(Clone)]
pub struct SpreadIndex<'c> {
    pub lanes: Spread<'c>,
    /// The first lane's, certain or guessed, if the access has a pattern.
    pub first: Option<Value<'c>>,
    pub stride: u32,
}

/// A buffer's range, and the indices that an access to it is made of.
#[derive(Clone)]
pub struct BufferRange<'c> {
    pub bytes: Spread<'c>,
    /// The lowest valid offset.
    pub floor: u32,
    pub indices: SmallVec<[SpreadIndex<'c>; 2]>,
}

impl<'c> BufferRange<'c> {
    /// The first lane's term, in 64 bits, where it cannot wrap.
    pub fn first_term(&self, b: &Simd<'c>) -> Option<Value<'c>> {
        let bytes = |index: &SpreadIndex<'c>| {
            Some(b.with_constant(Opcode::Mul, b.sext(index.first?, b.i64()), index.stride.into()))
        };
        self.indices.iter().map(bytes).reduce(|sum, next| Some(b.add(sum?, next?)))?
    }

    /// Whether the bytes at `reach` from the first lane's term are in range.
    pub fn holds(&self, b: &Simd<'c>, reach: Range<i64>) -> Option<Value<'c>> {
        match self.indices[..] {
            [SpreadIndex { first, stride, .. }] => {
                let (steps, count) = self.valid_indices(b, stride, reach);
                Some(is_below(b, b.sext(first?, b.i64()), steps, b.zext(count, b.i64())))
            }
            _ => Some(self.holds_offset(b, self.first_term(b)?, reach)),
        }
    }

    /// The same for one offset of 64 bits.
    pub fn holds_offset(&self, b: &Simd<'c>, offset: Value<'c>, reach: Range<i64>) -> Value<'c> {
        let room = b.zext(self.room(b, reach.end - reach.start), b.i64());
        is_below(b, offset, reach.start - i64::from(self.floor), room)
    }

    /// The same for each of `count` neighbouring units from there, as a vector of `i1`.
    pub fn holds_units(&self, b: &Simd<'c>, offset: Value<'c>, unit: u32, count: u32) -> Value<'c> {
        let is_near = is_below(b, offset, MAX_SPREAD, b.u64((1 << 31) + MAX_SPREAD as u64));
        let room = b.select(is_near, self.room(b, unit.into()), b.u32(0));
        let distance = |index: u32| b.u32((index * unit).wrapping_sub(self.floor));
        let distances = Value::const_vector(&(0..count).map(distance).collect::<Vec<_>>());
        let offsets = b.add(b.splat(b.trunc(offset, b.i32()), count), distances);
        is_below(b, offsets, 0, b.splat(room, count))
    }

    /// The same for each lane, as a vector of `i1`. `terms` may have wrapped.
    pub fn holds_each(&self, b: &Simd<'c>, terms: &Spread<'c>, reach: Range<i64>) -> Value<'c> {
        let spread = |value| b.expand(&Spread { value, shape: self.bytes.shape.clone() });
        if let [index] = &self.indices[..] {
            let (steps, count) = self.valid_indices(b, index.stride, reach);
            return is_below(b, b.expand(&index.lanes), steps, spread(count));
        }
        let room = spread(self.room(b, reach.end - reach.start));
        let mut all = is_below(b, b.expand(terms), reach.start - i64::from(self.floor), room);
        // No sum wraps while each index stays within what holds its array, give or take a margin.
        let mut holder = 1 << 31;
        for index in &self.indices {
            let (stride, lanes) = (i64::from(index.stride), b.expand(&index.lanes));
            let count = lanes.ty().int(((holder + 2 * MAX_SPREAD) / stride + 1) as u64);
            all = b.and(all, is_below(b, lanes, MAX_SPREAD / stride, count));
            holder = stride;
        }
        all
    }

    /// How many offsets from the floor on have `length` bytes in range.
    fn room(&self, b: &Simd<'c>, length: i64) -> Value<'c> {
        let unusable = (i64::from(self.floor) + length - 1).min(u32::MAX.into());
        b.math("usub.sat", &[self.bytes.value, self.bytes.value.ty().int(unusable as u64)])
    }

    /// An index is valid if it lies below a count once so many steps are added to it.
    fn valid_indices(&self, b: &Simd<'c>, stride: u32, reach: Range<i64>) -> (i64, Value<'c>) {
        let (stride, start) = (i64::from(stride), reach.start - i64::from(self.floor));
        let end = start.rem_euclid(stride) + reach.end - reach.start;
        let room = self.room(b, end);
        let count = match stride {
            1 => room,
            // The room is below 2 GiB, so this rounds up without wrapping.
            _ => {
                let stride = stride.min(1 << 31) as u64;
                b.with_constant(
                    Opcode::UDiv,
                    b.with_constant(Opcode::Add, room, stride - 1),
                    stride,
                )
            }
        };
        (start.div_euclid(stride), count)
    }
}

/// Whether `0 <= value + added < count`.
fn is_below<'c>(b: &Simd<'c>, value: Value<'c>, added: i64, count: Value<'c>) -> Value<'c> {
    b.icmp(IntPredicate::ULT, b.with_constant(Opcode::Add, value, added as u64), count)
}
