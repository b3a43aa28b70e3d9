//! The product of matrices, a block of sums in registers at a time.
//!
//! Each line of the result is a sum of the lines of one factor, the *vectors*, times components of
//! the other, the *scalars*.

use super::routine::{Element, Words, each_tile, repeat};
use crate::backend::cpu::{Isa, costs};
use crate::ir::{Builder, Encoding, Type, Value};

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

/// The instruction that multiplies words and adds them to a sum.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Method {
    Floats,
    Integers,
    /// Each word is two 16-bit integers. With VNNI, LLVM fuses the addition.
    IntegerPairs,
    BFloat16Pairs,
}

impl Product {
    /// `result` may be `addend`.
    pub fn build<'c>(
        &self,
        b: &Builder<'c>,
        isa: Isa,
        [scalars, vectors, addend, result]: [Value<'c>; 4],
    ) {
        let method = Method::of(self.factors, isa);
        let (width, steps) = (isa.lanes().min(self.length), self.depth / method.terms());
        let size = |length| [self.depth, length];
        let scalars = match self.has_adjacent_terms {
            true => Words {
                start: method.pack_neighbours(
                    b,
                    isa,
                    self.factors[0],
                    scalars,
                    self.lines * self.depth,
                ),
                length: steps,
            },
            false => method.pack_lines(b, isa, self.factors[0], scalars, size(self.lines)),
        };
        let vectors = method.pack_lines(b, isa, self.factors[1], vectors, size(self.length));
        let across = (self.length / width).min(costs::MATRIX_BLOCK_VECTORS);
        let down = (isa.registers() / 2 / across).min(self.lines);
        let block =
            || (0..down).flat_map(move |line| (0..across).map(move |at| (line, at * width)));
        let (word, ty) = (method.word(b), method.word(b).vector(width));
        each_tile(
            b,
            [self.lines, self.length],
            [down, across * width],
            |corner @ [line, place]| {
                let [addend, result] = [addend, result]
                    .map(|start| Words { start, length: self.length }.from(b, corner));
                let sums: Vec<_> =
                    block().map(|(line, place)| b.load(ty, addend.at(b, line, place), 4)).collect();
                let sums = repeat(b, steps, &sums, |step, sums| {
                    let vectors = vectors.from(b, [step, place]);
                    let vectors: Vec<_> =
                        (0..across).map(|at| b.load(ty, vectors.at(b, 0, at * width), 4)).collect();
                    let scalars = scalars
                        .from(b, if self.has_adjacent_terms { [line, step] } else { [step, line] });
                    let add_line = |(line, sums): (u32, &[Value<'c>])| {
                        let pointer = if self.has_adjacent_terms {
                            scalars.at(b, line, 0)
                        } else {
                            scalars.at(b, 0, line)
                        };
                        let scalar = b.splat(b.load(word, pointer, 4), width);
                        sums.iter()
                            .zip(&vectors)
                            .map(|(&sum, &vector)| method.add(b, sum, scalar, vector))
                            .collect::<Vec<_>>()
                    };
                    (0..).zip(sums.chunks(across as usize)).flat_map(add_line).collect()
                });
                block().zip(sums).for_each(|((line, place), sum)| {
                    _ = b.store(sum, result.at(b, line, place), 4)
                });
            },
        );
    }
}

impl Method {
    fn of(factors: [Element; 2], isa: Isa) -> Self {
        let are_bfloat16 = factors.map(|factor| factor.encoding == Encoding::BFloat16);
        match are_bfloat16 {
            [true, true] if isa.has_bfloat16_dots() => Self::BFloat16Pairs,
            [first, _] if first || factors[0].is_float => Self::Floats,
            _ if factors.iter().all(|factor| factor.bits == 8) => Self::IntegerPairs,
            _ => Self::Integers,
        }
    }

    /// The terms in one word.
    fn terms(self) -> u32 {
        if matches!(self, Self::Floats | Self::Integers) { 1 } else { 2 }
    }

    /// The type of a sum, which factors are loaded as too.
    fn word<'c>(self, b: &Builder<'c>) -> Type<'c> {
        if matches!(self, Self::Integers | Self::IntegerPairs) { b.i32() } else { b.f32() }
    }

    fn add<'c>(self, b: &Builder<'c>, sum: Value<'c>, x: Value<'c>, y: Value<'c>) -> Value<'c> {
        let lanes = sum.ty().lanes();
        match self {
            Self::Floats => b.math("fmuladd", &[x, y, sum]),
            Self::Integers => b.add(b.mul(x, y), sum),
            Self::IntegerPairs => {
                let name = match lanes {
                    4 => "x86.sse2.pmadd.wd",
                    8 => "x86.avx2.pmadd.wd",
                    _ => "x86.avx512.pmaddw.d.512",
                };
                b.add(call_on_bits(b, name, &[x, y]), sum)
            }
            Self::BFloat16Pairs => {
                call_on_bits(b, &format!("x86.avx512bf16.dpbf16ps.{}", 32 * lanes), &[sum, x, y])
            }
        }
    }

    /// Whether it takes such words as they are.
    fn takes(self, element: Element) -> bool {
        element.is_float || element.bits == 32
    }

    /// Loads `count` words, as integers with the bits that this multiplies.
    fn load_terms<'c>(
        self,
        b: &Builder<'c>,
        element: Element,
        pointer: Value<'c>,
        count: u32,
    ) -> Value<'c> {
        let words = b.load(b.i32().vector(count), pointer, 4);
        let (own, ty) = (
            b.trunc(words, words.ty().with_int(element.bits)),
            words.ty().with_int(32 / self.terms()),
        );
        match self {
            Self::Floats => b.shl(words, ty.int(16)),
            _ => b.resize(own, ty, element.encoding == Encoding::Signed),
        }
    }

    /// The `count` words at `start`, or a copy in which each word has the terms of so many
    /// neighbours as this takes.
    fn pack_neighbours<'c>(
        self,
        b: &Builder<'c>,
        isa: Isa,
        element: Element,
        start: Value<'c>,
        count: u32,
    ) -> Value<'c> {
        if self.takes(element) {
            return start;
        }
        let (length, terms) = (isa.lanes(), self.terms());
        let copy = Words {
            start: b.alloca(b.i32().array_of((count / terms).into()), 64),
            length: length / terms,
        };
        each_tile(b, [count / length, 1], [1; 2], |corner| {
            let from = Words { start, length }.from(b, corner).start;
            b.store(self.load_terms(b, element, from, length), copy.from(b, corner).start, 4);
        });
        copy.start
    }

    /// The same where the terms of a sum lie in neighbouring lines.
    fn pack_lines<'c>(
        self,
        b: &Builder<'c>,
        isa: Isa,
        element: Element,
        start: Value<'c>,
        [lines, length]: [u32; 2],
    ) -> Words<'c> {
        if self.takes(element) || self.terms() == 1 {
            return Words {
                start: self.pack_neighbours(b, isa, element, start, lines * length),
                length,
            };
        }
        let copy =
            Words { start: b.alloca(b.i32().array_of((lines / 2 * length).into()), 64), length };
        let width = isa.lanes().min(length);
        each_tile(b, [lines / 2, length], [1, width], |corner| {
            let pair = Words { start, length: 2 * length }.from(b, corner);
            let words = |place| {
                b.zext(
                    self.load_terms(b, element, pair.at(b, 0, place), width),
                    b.i32().vector(width),
                )
            };
            let (low, high) = (words(0), words(length));
            b.store(b.or(low, b.shl(high, high.ty().int(16))), copy.from(b, corner).start, 4);
        });
        copy
    }
}

/// Calls an intrinsic with the bits of `arguments`, in whatever types it takes them.
fn call_on_bits<'c>(b: &Builder<'c>, name: &str, arguments: &[Value<'c>]) -> Value<'c> {
    let intrinsic = b.intrinsic(name, &[]);
    let (types, _) = intrinsic.ty().as_function().unwrap_or_default();
    let cast = arguments.iter().zip(types).map(|(&argument, ty)| b.bitcast(argument, ty));
    b.call(intrinsic, &cast.collect::<Vec<_>>())
}
