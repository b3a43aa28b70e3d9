//! Words with no known pattern that may yet lie within two registers, as those of a butterfly or of
//! a resampling do. A run-time test finds out, and a permutation then replaces the gather or scatter.

use super::addresses::{Addresses, Bounds};
use super::simd::{Mask, Simd};
use crate::ir::{IntPredicate, Opcode, ReduceOp, Type, Value};

impl<'c> Simd<'c> {
    /// The parts of a vector that fill a register each.
    fn registers(&self, vector: Value<'c>) -> impl Iterator<Item = Value<'c>> {
        let lanes = self.isa.lanes();
        (0..self.width).step_by(lanes as usize).map(move |first| self.slice(vector, first, lanes))
    }

    /// Whether each distance in bytes is that of a word of two registers.
    fn are_near(&self, distances: Value<'c>) -> Value<'c> {
        let beyond =
            self.with_constant(Opcode::And, distances, !u64::from(8 * self.isa.lanes() - 4));
        self.keep(self.equal(beyond, beyond.ty().zero()))
    }

    pub fn load_nearby(
        &self,
        addresses: &Addresses<'_, 'c>,
        ty: Type<'c>,
        mask: Mask<'c>,
        otherwise: impl FnOnce() -> Vec<Value<'c>>,
    ) -> Vec<Value<'c>> {
        let (lanes, offsets) = (self.isa.lanes(), addresses.offsets());
        let may_try =
            addresses.may_be_near && ty.bytes() == 4 && self.isa.permutes() && self.width >= lanes;
        let (last_start, has_room) = match &addresses.bounds {
            Bounds::Workgroup(arena) if may_try => (self.u32(arena.reach()), self.flag(true)),
            Bounds::Known(range) | Bounds::Checked(range) if may_try => {
                let last = self.with_constant(Opcode::Sub, range.bytes.value, (8 * lanes).into());
                (last, self.icmp(IntPredicate::SGE, last, self.u32(0)))
            }
            _ => return otherwise(),
        };
        // In workgroup memory, the lanes are often those of an aligned block in another order.
        let kept = if addresses.is_arena() { !u64::from(4 * lanes - 1) } else { u64::MAX };
        let start = |own| {
            self.math(
                "umin",
                &[self.with_constant(Opcode::And, self.lane(own, 0), kept), last_start],
            )
        };
        let starts: Vec<_> = self.registers(offsets).map(start).collect();
        let spread = starts.iter().map(|&start| self.splat(start, lanes)).collect();
        let distances = self.sub(offsets, self.concatenate(spread));
        let near = self.narrow(addresses.admitted(mask, 4), Some(self.are_near(distances)));
        let quick = || {
            let pick = |(indices, &start)| {
                self.look_up(
                    self.load(self.i32().vector(2 * lanes), addresses.pointer(start), 1),
                    indices,
                )
            };
            let indices = self.registers(self.with_constant(Opcode::LShr, distances, 2));
            vec![self.low_bits_as(self.concatenate(indices.zip(&starts).map(pick).collect()), ty)]
        };
        self.if_else(self.both(has_room, self.covers(near, mask)), quick, otherwise)
    }

    /// The addresses must also rise from lane to lane, so that their order gives the permutation.
    pub fn store_nearby(
        &self,
        addresses: &Addresses<'_, 'c>,
        vector: Value<'c>,
        mask: Mask<'c>,
        otherwise: impl FnOnce() -> Vec<Value<'c>>,
    ) -> Vec<Value<'c>> {
        let (lanes, is_word) = (self.isa.lanes(), vector.ty().scalar().bytes() == 4);
        let is_able = self.isa.has_mask_registers() && self.width >= lanes;
        if !(addresses.may_be_near && addresses.is_arena() && is_word && is_able) {
            return otherwise();
        }
        let terms = self.expand(&addresses.term);
        let distances =
            self.sub(terms, self.swizzle(terms, (0..self.width).map(|lane| lane / lanes * lanes)));
        let before = |lane| if lane % lanes == 0 { self.width } else { lane - 1 };
        let earlier = self.shuffle(distances, terms.ty().ones(), (0..self.width).map(before));
        let rises = self.icmp(IntPredicate::SGT, distances, earlier);
        let quick = || {
            let places =
                self.shl(terms.ty().int(1), self.with_constant(Opcode::LShr, distances, 2));
            let written = self.blend(mask, places, places.ty().zero());
            for first in (0..self.width).step_by(lanes as usize) {
                let own = |vector| self.slice(vector, first, lanes);
                let offset = self.with_constant(
                    Opcode::Add,
                    self.lane(terms, first),
                    addresses.displacement as u64,
                );
                let start = self.offset(addresses.base, addresses.bounds.extended(self, offset));
                let [places, written] =
                    [places, written].map(|bits| self.reduce(ReduceOp::Or, own(bits), None));
                self.store_in_order(own(self.to_bits(vector)), start, places, written);
            }
            Vec::new()
        };
        self.if_else(self.all(Some(self.and(rises, self.are_near(distances)))), quick, otherwise)
    }

    /// Gives the words of a register, in order, to those from `start` that have a bit in `places`.
    /// Only those with a bit in `written` are stored.
    fn store_in_order(
        &self,
        words: Value<'c>,
        start: Value<'c>,
        places: Value<'c>,
        written: Value<'c>,
    ) {
        let (ty, lanes) = (words.ty(), self.isa.lanes());
        let mut sources = self.slice(self.lane_numbers(), 0, lanes);
        for first in [0, lanes] {
            let half = |bits| {
                self.trunc(self.with_constant(Opcode::LShr, bits, first.into()), self.int(lanes))
            };
            let truths = |bits| self.bitcast(half(bits), self.bool().vector(lanes));
            let picks = self.call_intrinsic(
                "x86.avx512.mask.expand",
                &[ty],
                &[sources, ty.zero(), truths(places)],
            );
            let pointer = self.offset(start, self.u64((4 * first).into()));
            self.store_masked(self.look_up(words, picks), pointer, Some(truths(written)));
            let taken = self.zext(self.math("ctpop", &[half(places)]), self.i32());
            sources = self.add(sources, self.splat(taken, lanes));
        }
    }
}
