//! The operands, loads and stores of [`Quads`](crate::backend::cpu::analysis::quads).

use super::Vectorizer;
use super::addresses::Regular;
use super::simd::{Mask, Simd, Spread};
use crate::backend::cpu::analysis::access::Access;
use crate::backend::cpu::analysis::cover::Place;
use crate::backend::cpu::analysis::quads::is_one;
use crate::ir::Value;

/// The bytes of one lane's quad.
const QUAD_BYTES: i64 = 16;

impl<'c> Vectorizer<'_, 'c> {
    /// The operand of `user` that `pick` names, in the order of lanes that `user` has.
    pub(super) fn operand_of(
        &mut self,
        user: Value<'c>,
        pick: impl Fn(Value<'c>) -> Value<'c>,
    ) -> Spread<'c> {
        let (b, source) = (self.simd, pick(user));
        let Some((part, quad)) =
            self.quads.part(user).filter(|_| self.quads.part(source).is_none())
        else {
            return self.operand(source);
        };
        let sources = quad.map(pick);
        if !is_one(sources) {
            // The words of a store may be of different types.
            let ty = source.ty().vector(b.width);
            let columns = sources.map(|source| b.bitcast(b.expand(&self.operand(source)), ty));
            return Spread::varying(b.part_of(&columns, part));
        }
        let is_at_hand =
            source.block() == user.block() && !self.storage.is_in_earlier_segment(source);
        let operand = self.operand(source);
        match self.broadcasts.get(&source).filter(|_| is_at_hand) {
            Some(parts) => Spread::varying(parts[part as usize]),
            None if operand.shape.is_uniform() => operand,
            None => Spread::varying(b.stretch(b.expand(&operand), part)),
        }
    }

    /// The `lanes` in the order that `value` has.
    pub(super) fn lanes_of(&self, value: Value<'c>, lanes: Mask<'c>) -> Mask<'c> {
        let Some((part, _)) = self.quads.part(value) else { return lanes };
        lanes.map(|truths| self.simd.stretch(truths, part))
    }

    /// Loads a word of workgroup memory once more for each register of a quad, into all of its lanes.
    pub(super) fn broadcast(&mut self, load: Value<'c>, access: &Access<'c>) {
        let (b, Some(regular)) = (self.simd, self.locate(access).regular()) else { return };
        let words = b.width.min(b.isa.lanes());
        let register =
            |lane| b.splat(b.load(access.ty, regular.at(b, regular.place(lane)), 1), words);
        let part = |part| {
            b.concatenate(b.lanes_in(part).step_by(words as usize / 4).map(register).collect())
        };
        self.broadcasts.insert(load, [0, 1, 2, 3].map(part));
    }
}

impl<'c> Simd<'c> {
    fn lanes_in(&self, part: u32) -> std::ops::Range<u32> {
        part * self.width / 4..(part + 1) * self.width / 4
    }

    /// Each lane of one part, four times.
    fn stretch(&self, vector: Value<'c>, part: u32) -> Value<'c> {
        let picks = self.lanes_in(part).flat_map(|lane| [lane; 4]);
        match vector.ty().scalar().is_bool() {
            // LLVM 22 gets some shuffles of mask registers wrong.
            true => {
                self.condition(self.swizzle(self.sext(vector, vector.ty().with_int(32)), picks))
            }
            false => self.swizzle(vector, picks),
        }
    }

    /// Picks from four vectors, as if they lay one after another.
    fn pick_from_four(&self, four: &[Value<'c>], picks: impl Iterator<Item = u32>) -> Value<'c> {
        let [front, back] = [0, 2].map(|at| self.concatenate(four[at..at + 2].to_vec()));
        self.shuffle(front, back, picks)
    }

    fn part_of(&self, columns: &[Value<'c>], part: u32) -> Value<'c> {
        let words = |lane| [0, 1, 2, 3].map(|column| column * self.width + lane);
        self.pick_from_four(columns, self.lanes_in(part).flat_map(words))
    }

    pub fn parts_of(&self, columns: &[Value<'c>]) -> Vec<Value<'c>> {
        (0..4).map(|part| self.part_of(columns, part)).collect()
    }

    pub fn columns_of(&self, parts: &[Value<'c>]) -> Vec<Value<'c>> {
        let column = |column| (0..self.width).map(move |lane| 4 * lane + column);
        (0..4).map(|at| self.pick_from_four(parts, column(at))).collect()
    }

    /// How many lanes at a time have quads that lie side by side, in every part.
    fn run_length(&self, regular: &Regular<'c>) -> u32 {
        let follows = |length: u32, lane: u32| {
            let first = regular.place(lane / length * length);
            let offset = first.offset + QUAD_BYTES * i64::from(lane % length);
            regular.place(lane) == Place { offset, ..first }
        };
        let lengths = (0..=(self.width / 4).ilog2()).rev().map(|power| 1 << power);
        let mut whole = lengths.filter(|&length| (0..self.width).all(|lane| follows(length, lane)));
        whole.next().unwrap_or(1)
    }

    /// The pointer to each run of lanes whose quads lie side by side.
    pub fn runs(&self, regular: &Regular<'c>) -> Vec<Value<'c>> {
        let firsts = (0..self.width).step_by(self.run_length(regular) as usize);
        firsts.map(|lane| regular.at(self, regular.place(lane))).collect()
    }

    /// The parts, from a pointer to each of some runs of equal length.
    pub fn load_parts(&self, runs: &[Value<'c>]) -> Vec<Value<'c>> {
        let ty = self.i32().vector(4 * self.width / runs.len() as u32);
        let part =
            |runs: &[_]| self.concatenate(runs.iter().map(|&at| self.load(ty, at, 1)).collect());
        runs.chunks(runs.len() / 4).map(part).collect()
    }

    pub fn store_parts(&self, runs: &[Value<'c>], parts: &[Value<'c>], mask: Mask<'c>) {
        let words = 4 * self.width / runs.len() as u32;
        for ((part, &vector), runs) in (0..).zip(parts).zip(runs.chunks(runs.len() / 4)) {
            let mask = mask.map(|truths| self.stretch(truths, part));
            for (first, &pointer) in (0..).step_by(words as usize).zip(runs) {
                let own = |vector| self.slice(vector, first, words);
                self.store_masked(own(vector), pointer, mask.map(own));
            }
        }
    }
}
