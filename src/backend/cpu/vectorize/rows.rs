//! Rows of 2 or 4 words at any addresses: one access for each lane, and a transposition.

use super::simd::Simd;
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
                vec![self.within_128(a, b, [0, 2, 4, 6]), self.within_128(a, b, [1, 3, 5, 7])]
            }
            _ => self.transpose(&registers),
        };
        columns.into_iter().map(|column| self.to_bits(column)).collect()
    }

    pub fn store_rows(&self, pointers: &[Value<'c>], columns: &[Value<'c>]) -> Vec<Value<'c>> {
        let count = columns.len() as u32;
        if count > 4 {
            self.store_rows(pointers, &columns[..4]);
            return self.store_rows(&self.moved(pointers, 16), &columns[4..]);
        }
        let floats =
            || columns.iter().map(|&column| self.bitcast(column, self.f32().vector(self.width)));
        let registers = match columns {
            [_] => columns.to_vec(),
            [_, _] => self.interleave(&floats().collect::<Vec<_>>()).to_vec(),
            _ => self.transpose(&floats().collect::<Vec<_>>()),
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

    /// In each 128 bits, picks from the four words of `a` followed by the four of `b`.
    fn within_128(&self, a: Value<'c>, b: Value<'c>, picks: [u32; 4]) -> Value<'c> {
        let pick = |lane: u32| {
            lane / 4 * 4 + picks[lane as usize % 4] % 4 + picks[lane as usize % 4] / 4 * self.width
        };
        self.shuffle(a, b, (0..self.width).map(pick))
    }

    fn interleave(&self, pair: &[Value<'c>]) -> [Value<'c>; 2] {
        [[0, 4, 1, 5], [2, 6, 3, 7]].map(|picks| self.within_128(pair[0], pair[1], picks))
    }

    fn transpose(&self, four: &[Value<'c>]) -> Vec<Value<'c>> {
        let (front, back) = (self.interleave(&four[..2]), self.interleave(&four[2..]));
        let halves =
            |(a, b)| [[0, 1, 4, 5], [2, 3, 6, 7]].map(|picks| self.within_128(a, b, picks));
        front.into_iter().zip(back).flat_map(halves).collect()
    }
}
