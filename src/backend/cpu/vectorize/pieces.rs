//! Accesses with a pattern, as the vector accesses of a [`Cover`] and a network of shuffles.

use super::addresses::Regular;
use super::simd::{Mask, Simd};
use crate::backend::cpu::analysis::cover::{Cover, Place};
use crate::ir::{Type, Value};
use rustc_hash::FxHashSet;

/// Between two addresses that lie no farther apart than this, all can be read.
const PAGE_BYTES: u64 = 4096;

/// What lies between the lanes' own bytes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Gaps {
    /// The same buffer or arena, or words that a store masks out.
    Harmless,
    MayBeUnmapped,
}

/// A number for each word of a register that holds or needs one.
type Names = Vec<Option<usize>>;

#[derive(Clone)]
struct Register<'c> {
    value: Value<'c>,
    names: Names,
}

impl<'c> Simd<'c> {
    /// How many lanes one cover serves.
    fn covered_lanes(&self) -> u32 {
        self.width.min(self.isa.lanes())
    }

    /// A cover for each register of `count` columns of `size` bytes, if that beats an access for
    /// each lane. Its elements are in the order of the columns.
    pub fn covers_of(
        &self,
        regular: &Regular<'c>,
        size: u32,
        count: u32,
        gaps: Gaps,
    ) -> Option<Vec<Cover>> {
        let lanes = self.covered_lanes();
        (size <= 4).then_some(())?;
        let (lowest, highest) = regular.pattern.bounds();
        let within = lowest..=highest + i64::from(size * count) - 1;
        let cover = |first: u32| {
            let column = |column: u32| {
                (first..first + lanes).map(move |lane| {
                    let place = regular.place(lane);
                    Place { offset: place.offset + i64::from(4 * column), ..place }
                })
            };
            let elements: Vec<_> = (0..count).flat_map(column).collect();
            Cover::new(&elements, size, &within, lanes).filter(|cover| {
                let shuffles_quickly =
                    self.isa.permutes_two_registers() || count == 1 || cover.registers(lanes) <= 2;
                let has_no_gaps = || {
                    let used: FxHashSet<_> = cover.cells.iter().map(|cell| cell.word).collect();
                    size == 4 && used.len() == cover.words()
                };
                let is_readable =
                    gaps == Gaps::Harmless || regular.pattern.span() <= PAGE_BYTES || has_no_gaps();
                is_readable
                    && shuffles_quickly
                    && 2 * cover.pieces.len() <= (lanes * count.div_ceil(4)) as usize
            })
        };
        (0..self.width).step_by(lanes as usize).map(cover).collect()
    }

    pub fn load_pieces(
        &self,
        regular: &Regular<'c>,
        covers: &[Cover],
        ty: Type<'c>,
    ) -> Vec<Value<'c>> {
        let lanes = self.covered_lanes() as usize;
        let load_cover = |cover: &Cover| {
            let per_register = lanes / cover.piece_words as usize;
            let register = |(index, pieces): (usize, &[Place])| Register {
                value: self.load_side_by_side(regular, pieces, cover.piece_words),
                names: (index * lanes..(index + 1) * lanes).map(Some).collect(),
            };
            let held = cover.pieces.chunks(per_register).enumerate().map(register).collect();
            let columns = cover.cells.chunks(lanes);
            let wanted: Vec<Names> =
                columns.clone().map(|cells| cells.iter().map(|c| Some(c.word)).collect()).collect();
            let delivered = columns.zip(self.deliver(held, &wanted));
            let elements = delivered
                .map(|(cells, words)| self.fields(words, ty, |lane| cells[lane as usize].shift));
            elements.collect::<Vec<_>>()
        };
        let parts: Vec<_> = covers.iter().map(load_cover).collect();
        let column = |column: usize| self.concatenate(parts.iter().map(|p| p[column]).collect());
        (0..parts[0].len()).map(column).collect()
    }

    fn load_side_by_side(&self, regular: &Regular<'c>, pieces: &[Place], words: u32) -> Value<'c> {
        let ty = self.i32().times(words);
        let mut loads: Vec<_> =
            pieces.iter().map(|&piece| self.load(ty, regular.at(self, piece), 1)).collect();
        loads.resize((self.covered_lanes() / words) as usize, ty.poison());
        if words == 1 { self.vector(&loads) } else { self.concatenate(loads) }
    }

    /// The covers of a store of `count` columns of words, if no two lanes share a word and nothing
    /// else need be written.
    pub fn covers_to_store(&self, regular: &Regular<'c>, count: u32) -> Option<Vec<Cover>> {
        (regular.pattern.keeps_apart(regular.cluster, 4 * count)).then_some(())?;
        let can_store =
            |cover: &Cover| self.isa.has_mask_registers() || cover.words() == cover.cells.len();
        self.covers_of(regular, 4, count, Gaps::Harmless)
            .filter(|covers| covers.iter().all(can_store))
    }

    pub fn store_pieces(
        &self,
        regular: &Regular<'c>,
        covers: &[Cover],
        columns: &[Value<'c>],
        mask: Mask<'c>,
    ) {
        let lanes = self.covered_lanes();
        for (first, cover) in (0..).step_by(lanes as usize).zip(covers) {
            let column = |(index, &column): (usize, &Value<'c>)| Register {
                value: self.slice(self.to_bits(column), first, lanes),
                names: (index * lanes as usize..(index + 1) * lanes as usize).map(Some).collect(),
            };
            let mut elements = vec![None; cover.registers(lanes) * lanes as usize];
            for (element, cell) in cover.cells.iter().enumerate() {
                elements[cell.word] = Some(element);
            }
            let wanted: Vec<_> = elements.chunks(lanes as usize).map(<[_]>::to_vec).collect();
            let registers = self.deliver(columns.iter().enumerate().map(column).collect(), &wanted);
            let words = cover.piece_words;
            let pieces = cover.pieces.iter().zip(elements.chunks(words as usize));
            for (word, (&piece, elements)) in (0..).step_by(words as usize).zip(pieces) {
                let value = self.slice(registers[(word / lanes) as usize], word % lanes, words);
                let is_whole = mask.is_none() && elements.iter().all(Option::is_some);
                let writers = (!is_whole).then(|| self.writers(elements, first, mask));
                self.store_masked(value, regular.at(self, piece), writers);
            }
        }
    }

    /// For each word of a piece, whether an active lane from `first` on stores one of its elements.
    fn writers(&self, elements: &[Option<usize>], first: u32, mask: Mask<'c>) -> Value<'c> {
        let lanes = self.covered_lanes();
        let is_used: Vec<_> = elements.iter().map(|element| self.flag(element.is_some())).collect();
        let Some(truths) = mask else { return Value::const_vector(&is_used) };
        // LLVM 22 gets some shuffles of mask registers wrong.
        let words = self.sext(self.slice(truths, first, lanes), self.i32().vector(lanes));
        let owners = elements.iter().map(|element| element.unwrap_or(0) as u32 % lanes);
        self.and(self.condition(self.swizzle(words, owners)), Value::const_vector(&is_used))
    }

    /// The `wanted` registers, by shuffles of two registers each. Where more are `held`, they are
    /// first merged by pairs, for so few of the wanted at a time that what those need fits.
    fn deliver(&self, mut held: Vec<Register<'c>>, wanted: &[Names]) -> Vec<Value<'c>> {
        let needed: FxHashSet<_> = wanted.iter().flatten().flatten().collect();
        let is_needed = |name: &Option<usize>| name.is_some_and(|name| needed.contains(&name));
        held.retain(|register| register.names.iter().any(is_needed));
        if held.len() <= 2 {
            return wanted.iter().map(|names| self.pick(&held, names)).collect();
        }
        let merge = |pair: &[Register<'c>]| {
            let lanes = pair[0].names.len();
            let mut names: Names =
                pair.iter().flat_map(|register| register.names.clone()).filter(is_needed).collect();
            if pair.len() == 1 || names.len() > lanes {
                return pair.to_vec();
            }
            names.resize(lanes, None);
            vec![Register { value: self.pick(pair, &names), names }]
        };
        let merged: Vec<_> = held.chunks(2).flat_map(merge).collect();
        if merged.len() < held.len() {
            return self.deliver(merged, wanted);
        }
        let halves = wanted.chunks(wanted.len().div_ceil(2));
        halves.flat_map(|half| self.deliver(held.clone(), half)).collect()
    }

    /// One shuffle of one or two registers.
    fn pick(&self, held: &[Register<'c>], names: &Names) -> Value<'c> {
        let all = || held.iter().flat_map(|register| &register.names);
        let source = |(lane, name): (u32, &Option<usize>)| {
            name.and_then(|_| all().position(|other| other == name)).map_or(lane, |at| at as u32)
        };
        let second = held.get(1).map_or(held[0].value.ty().poison(), |register| register.value);
        self.shuffle(held[0].value, second, (0..).zip(names).map(source))
    }
}
