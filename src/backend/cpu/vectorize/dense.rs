//! Rows that fill memory without gaps, as an array of `vec4` does, moved as whole vectors.

use super::addresses::Regular;
use super::simd::Simd;
use crate::backend::cpu::analysis::shape::Pattern;
use crate::ir::Value;

impl<'c> Simd<'c> {
    pub fn moves_densely(&self, pattern: &Pattern, columns: u32) -> bool {
        self.isa.permutes_two_registers() && columns > 1 && pattern.has_stride(4 * columns)
    }

    fn vector_at(&self, regular: &Regular<'c>, index: u32) -> Value<'c> {
        regular.at(self, i64::from(4 * self.width * index))
    }

    pub fn load_dense(&self, regular: &Regular<'c>, columns: u32) -> Vec<Value<'c>> {
        let load =
            |index| self.load(self.i32().vector(self.width), self.vector_at(regular, index), 1);
        let unzip = |vectors: Vec<Value<'c>>, _| {
            let every_other = |first: u32| {
                let picks = move || (0..self.width).map(move |lane| 2 * lane + first);
                vectors.chunks(2).map(move |pair| self.shuffle(pair[0], pair[1], picks()))
            };
            every_other(0).chain(every_other(1)).collect()
        };
        (0..columns.ilog2()).fold((0..columns).map(load).collect(), unzip)
    }

    pub fn store_dense(&self, regular: &Regular<'c>, columns: &[Value<'c>]) -> Vec<Value<'c>> {
        let width = self.width;
        let zip = |vectors: Vec<Value<'c>>, _| {
            let (evens, odds) = vectors.split_at(vectors.len() / 2);
            let halves = |(&even, &odd)| {
                let picks = |first| (first..first + width).map(|at: u32| at / 2 + at % 2 * width);
                [0, width].map(|first| self.shuffle(even, odd, picks(first)))
            };
            evens.iter().zip(odds).flat_map(halves).collect()
        };
        for (index, vector) in (0..).zip((0..columns.len().ilog2()).fold(columns.to_vec(), zip)) {
            self.store(vector, self.vector_at(regular, index), 1);
        }
        Vec::new()
    }
}
