//! Operations that x86 does on one register at a time, and LLVM has no general form of.

use super::simd::Simd;
use crate::ir::{Opcode, Value};

/// The dot product of the four bytes in each lane of two vectors.
#[derive(Clone, Copy)]
pub struct Dot<'c> {
    pub words: [Value<'c>; 2],
    pub signed: [bool; 2],
    /// Whether no byte of the first is above 127.
    pub is_small: bool,
}

impl<'c> Simd<'c> {
    /// Applies `operation` to each `words` of vectors of words.
    fn by_register<const N: usize>(
        &self,
        words: u32,
        vectors: [Value<'c>; N],
        operation: impl Fn([Value<'c>; N]) -> Value<'c>,
    ) -> Value<'c> {
        let lanes = vectors[0].ty().lanes();
        let at = |first| operation(vectors.map(|vector| self.slice(vector, first, words)));
        self.slice(self.concatenate((0..lanes).step_by(words as usize).map(at).collect()), 0, lanes)
    }

    /// For each index, that word of `table`, whose length is a power of two that the instructions
    /// can permute. Only an index's low bits count.
    pub fn look_up(&self, table: Value<'c>, indices: Value<'c>) -> Value<'c> {
        let words = self.isa.lanes();
        let firsts = (0..table.ty().lanes()).step_by(words as usize);
        let registers: Vec<_> = firsts.map(|first| self.slice(table, first, words)).collect();
        self.by_register(words, [indices], |[indices]| self.look_up_in(&registers, indices))
    }

    fn look_up_in(&self, registers: &[Value<'c>], indices: Value<'c>) -> Value<'c> {
        let call = |name, arguments: &[Value<'c>]| self.call_intrinsic(name, &[], arguments);
        match (registers, self.isa.permutes_two_registers()) {
            (&[only], true) => call("x86.avx512.permvar.si.512", &[only, indices]),
            (&[only], false) => call("x86.avx2.permd", &[only, indices]),
            (&[low, high], true) => call("x86.avx512.vpermi2var.d.512", &[low, indices, high]),
            _ => {
                let (low, high) = registers.split_at(registers.len() / 2);
                let bit = (low.len() as u32 * self.isa.lanes()).ilog2();
                let is_high =
                    self.condition(self.with_constant(Opcode::Shl, indices, (31 - bit).into()));
                self.select(is_high, self.look_up_in(high, indices), self.look_up_in(low, indices))
            }
        }
    }

    /// The high word of each unsigned product. x86 multiplies the even words of two registers.
    pub fn high_product(&self, left: Value<'c>, right: Value<'c>) -> Value<'c> {
        let pairs = self.i64().vector(self.width / 2);
        let [even, odd] =
            [(Opcode::And, u32::MAX), (Opcode::LShr, 32)].map(|(opcode, constant)| {
                let own =
                    |words| self.with_constant(opcode, self.bitcast(words, pairs), constant.into());
                self.bitcast(self.mul(own(left), own(right)), left.ty())
            });
        self.shuffle(even, odd, (0..self.width).map(|lane| (lane | 1) + lane % 2 * self.width))
    }

    pub fn add_dots(&self, dots: &[Dot<'c>]) -> Value<'c> {
        let ty = dots[0].words[0].ty();
        let words = ty.lanes().clamp(4, self.isa.lanes());
        if self.isa.has_byte_dots() {
            return self.add_dots_at_once(dots, words);
        }
        let each = dots.iter().map(|dot| self.dot_by_pairs(dot, words));
        each.reduce(|sum, dot| self.add(sum, dot)).unwrap_or(ty.zero())
    }

    fn dot_by_pairs(
        &self,
        &Dot { words: factors, signed, is_small }: &Dot<'c>,
        words: u32,
    ) -> Value<'c> {
        let (of_shorts, of_bytes) = match words {
            4 => ("x86.sse2.pmadd.wd", "x86.ssse3.pmadd.ub.sw.128"),
            8 => ("x86.avx2.pmadd.wd", "x86.avx2.pmadd.ub.sw"),
            _ => ("x86.avx512.pmaddw.d.512", "x86.avx512.pmaddubs.w.512"),
        };
        let (shorts, bytes) = (self.int(16).vector(2 * words), self.i8().vector(4 * words));
        let add_pairs = |name, left, right| self.call_intrinsic(name, &[], &[left, right]);
        self.by_register(words, factors, |[left, right]| {
            if is_small && signed[1] {
                // The sum of two such products fits 16 bits.
                let sums =
                    add_pairs(of_bytes, self.bitcast(left, bytes), self.bitcast(right, bytes));
                return add_pairs(of_shorts, sums, shorts.int(1));
            }
            let extended = |word, signed, up| {
                let down = if signed { Opcode::AShr } else { Opcode::LShr };
                self.with_constant(
                    down,
                    self.with_constant(Opcode::Shl, self.bitcast(word, shorts), up),
                    8,
                )
            };
            let [even, odd] = [8, 0].map(|up| {
                add_pairs(of_shorts, extended(left, signed[0], up), extended(right, signed[1], up))
            });
            self.add(even, odd)
        })
    }

    /// The instruction takes one factor as unsigned and one as signed. Flipping the top bits of a
    /// factor of the wrong kind moves each byte by 128, which a second product takes off again.
    fn add_dots_at_once(&self, dots: &[Dot<'c>], words: u32) -> Value<'c> {
        let ty = dots[0].words[0].ty();
        let (name, tops) = (format!("x86.avx512.vpdpbusd.{}", 32 * words), ty.int(0x8080_8080));
        let bytes = |register| self.bitcast(register, self.i8().vector(4 * words));
        let add = |sum, [unsigned, signed]: [Value<'c>; 2]| {
            self.by_register(words, [sum, unsigned, signed], |[sum, unsigned, signed]| {
                self.call_intrinsic(&name, &[], &[sum, bytes(unsigned), bytes(signed)])
            })
        };
        let product_and_excess = |&Dot { words: [left, right], signed, is_small }: &Dot<'c>| match [
            signed[0] && !is_small,
            signed[1],
        ] {
            [false, true] => ([left, right], None),
            [true, false] => ([right, left], None),
            [true, true] => ([self.xor(left, tops), right], Some([tops, right])),
            [false, false] if is_small => ([right, left], None),
            [false, false] => ([left, self.xor(right, tops)], Some([left, tops])),
        };
        let (products, excesses): (Vec<_>, Vec<_>) = dots.iter().map(product_and_excess).unzip();
        let excess = excesses.into_iter().flatten().fold(ty.zero(), add);
        products.into_iter().fold(self.neg(excess), add)
    }
}
