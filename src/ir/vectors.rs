//! Cutting vectors up and putting them together.

use super::{Builder, Opcode, Type, Value};

impl<'c> Builder<'c> {
    /// `count` lanes from `first` on. Lanes beyond the vector repeat it.
    pub fn slice(&self, vector: Value<'c>, first: u32, count: u32) -> Value<'c> {
        match vector.ty().lanes() {
            lanes if lanes == count => vector,
            lanes => self.swizzle(vector, (first..first + count).map(|lane| lane % lanes)),
        }
    }

    /// The one of `count` lanes that `index` names, by selects. Beyond them it is the first.
    pub fn pick_lane(
        &self,
        index: Value<'c>,
        count: u32,
        lane: impl Fn(u32) -> Value<'c>,
    ) -> Value<'c> {
        let is_named = |at: u32| self.equal(index, index.ty().int(at.into()));
        (1..count).fold(lane(0), |other, at| self.select(is_named(at), lane(at), other))
    }

    /// The bits of the scalars `from`, lowest first, as `count` values of type `to`.
    pub fn repack(&self, from: &[Value<'c>], to: Type<'c>, count: u32) -> Vec<Value<'c>> {
        if from[0].ty() == to {
            return from.into();
        }
        let (from_bits, to_bits) = (from[0].ty().bits(), to.bits());
        let part = |index: u32| {
            let start = index * to_bits;
            let pieces = (start / from_bits..(start + to_bits).div_ceil(from_bits)).map(|source| {
                let (bits, at) = (self.to_bits(from[source as usize]), source * from_bits);
                let low = self.with_constant(Opcode::LShr, bits, start.saturating_sub(at).into());
                let piece = self.resize(low, to.as_int(), false);
                self.with_constant(Opcode::Shl, piece, at.saturating_sub(start).into())
            });
            self.bitcast(pieces.reduce(|low, high| self.or(low, high)).unwrap_or(to.zero()), to)
        };
        (0..count).map(part).collect()
    }

    /// The vectors one after another. Their number is a power of two.
    pub fn concatenate(&self, mut parts: Vec<Value<'c>>) -> Value<'c> {
        while parts.len() > 1 {
            parts = parts
                .chunks(2)
                .map(|pair| self.shuffle(pair[0], pair[1], 0..2 * pair[0].ty().lanes()))
                .collect();
        }
        parts[0]
    }
}
