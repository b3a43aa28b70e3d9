//! The product of matrices, a block of sums in registers at a time.
//!
//! Each line of the result is a sum of the lines of one factor, the *vectors*, times components of
//! the other, the *scalars*.

use super::method::Method;
use super::routine::Element;
use super::words::{Words, each_tile, repeat};
use crate::backend::cpu::{Isa, costs};
use crate::ir::{Builder, Value};

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Product {
    /// Of the scalars and of the vectors.
    pub factors: [Element; 2],
    /// The lines of the result, and the components of each.
    pub lines: u32,
    pub length: u32,
    /// The terms of each sum.
    pub depth: u32,
    /// Whether the scalars of one sum lie side by side, and not those of one term.
    pub has_adjacent_terms: bool,
}

impl Product {
    /// `result` may be `addend`.
    pub fn build<'c>(
        &self,
        b: &Builder<'c>,
        isa: Isa,
        [scalars, vectors, addend, result]: [Value<'c>; 4],
    ) {
        let (Self { factors, lines, length, depth, .. }, method) =
            (*self, Method::of(self.factors, isa));
        let packer = |side: usize| method.packer(b, isa, factors[side]);
        let scalars = match self.has_adjacent_terms {
            true => packer(0).along_lines(scalars, [lines, depth]),
            false => packer(0).across_lines(scalars, [depth, lines]).transposed(),
        };
        let vectors = packer(1).across_lines(vectors, [depth, length]);
        let width = isa.lanes().min(length);
        let across = (length / width).min(costs::MATRIX_BLOCK_VECTORS);
        let down = (isa.registers() / 2 / across).min(lines);
        let block = Block { method, down, across, width };
        each_tile(b, [lines, length], [down, across * width], |corner @ [line, place]| {
            let [addend, result] =
                [addend, result].map(|start| Words::new(start, length).from(b, corner));
            let initial = block.load(b, addend, down);
            let sums = repeat(b, depth / method.terms(), &initial, |step, sums| {
                block.add(b, sums, scalars.from(b, [line, step]), vectors.from(b, [step, place]))
            });
            for (pointer, sum) in block.pointers(b, result, down).into_iter().zip(sums) {
                b.store(sum, pointer, 4);
            }
        });
    }
}

/// The sums that are in registers at once: `down` lines of `across` registers of `width` words.
struct Block {
    method: Method,
    down: u32,
    across: u32,
    width: u32,
}

impl Block {
    /// Where each register of the first `lines` lies.
    fn pointers<'c>(&self, b: &Builder<'c>, words: Words<'c>, lines: u32) -> Vec<Value<'c>> {
        let pointer = |index| words.at(b, index / self.across, index % self.across * self.width);
        (0..lines * self.across).map(pointer).collect()
    }

    fn load<'c>(&self, b: &Builder<'c>, words: Words<'c>, lines: u32) -> Vec<Value<'c>> {
        let ty = self.method.word(b).vector(self.width);
        self.pointers(b, words, lines).into_iter().map(|from| b.load(ty, from, 4)).collect()
    }

    /// Adds to each line of `sums` the first line of `vectors`, times that line's first scalar.
    fn add<'c>(
        &self,
        b: &Builder<'c>,
        sums: &[Value<'c>],
        scalars: Words<'c>,
        vectors: Words<'c>,
    ) -> Vec<Value<'c>> {
        let (vectors, mut next) = (self.load(b, vectors, 1), Vec::new());
        for (line, sums) in (0..self.down).zip(sums.chunks(vectors.len())) {
            let scalar =
                b.splat(b.load(self.method.word(b), scalars.at(b, line, 0), 4), self.width);
            next.extend(
                sums.iter().zip(&vectors).map(|(&sum, &it)| self.method.add(b, sum, scalar, it)),
            );
        }
        next
    }
}
