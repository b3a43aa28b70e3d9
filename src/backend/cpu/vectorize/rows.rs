//! Rows of 2 or 4 words at any addresses: one access for each lane, and a transposition.

use super::simd::Simd;
use crate::backend::cpu::transpose;
use crate::ir::Value;

impl<'c> Simd<'c> {
    /// The lanes whose rows lie in register `register` of `count`, in order. x86 shuffles quickly
    /// only within 128 bits, so each group of four lanes is transposed in its own 128 bits.
    fn lanes_in_register(&self, register: u32, count: u32) -> impl Iterator<Item = usize> {
        (0..self.width)
            .filter(move |lane| lane % 4 / (4 / count) == register)
            .map(|lane| lane as usize)
    }

    pub fn moved(&self, pointers: &[Value<'c>], bytes: u32) -> Vec<Value<'c>> {
        pointers.iter().map(|&pointer| self.offset(pointer, self.u64(bytes.into()))).collect()
    }

    pub fn load_rows(&self, pointers: &[Value<'c>], count: u32) -> Vec<Value<'c>> {
        let row = |lane: usize| self.load(self.f32().vector(count), pointers[lane], 1);
        let register =
            |register| self.concatenate(self.lanes_in_register(register, count).map(row).collect());
        let registers: Vec<_> = (0..count).map(register).collect();
        let columns = match registers[..] {
            [a, b] => {
                // In each 128 bits, every other word of `a` and then of `b`.
                let pick = |lane: u32| lane / 4 * 4 + lane % 2 * 2 + lane % 4 / 2 * self.width;
                let words = |first| (0..self.width).map(move |lane| pick(lane) + first);
                vec![self.shuffle(a, b, words(0)), self.shuffle(a, b, words(1))]
            }
            _ => transpose::fours(self, &registers, |it| it),
        };
        columns.into_iter().map(|column| self.to_bits(column)).collect()
    }

    pub fn store_rows(&self, pointers: &[Value<'c>], columns: &[Value<'c>]) -> Vec<Value<'c>> {
        let count = columns.len() as u32;
        if count > 4 {
            self.store_rows(pointers, &columns[..4]);
            return self.store_rows(&self.moved(pointers, 16), &columns[4..]);
        }
        let floats = |at: usize| self.bitcast(columns[at], self.f32().vector(self.width));
        let registers = match count {
            1 => columns.to_vec(),
            2 => transpose::interleave(self, floats(0), floats(1)).to_vec(),
            _ => transpose::fours(self, &[0, 1, 2, 3].map(floats), |it| it),
        };
        for (index, register) in (0..).zip(registers) {
            for (row, lane) in (0..).zip(self.lanes_in_register(index, count)) {
                let row = if count == 1 {
                    self.lane(register, row)
                } else {
                    self.swizzle(register, row * count..(row + 1) * count)
                };
                self.store(row, pointers[lane], 1);
            }
        }
        Vec::new()
    }
}
