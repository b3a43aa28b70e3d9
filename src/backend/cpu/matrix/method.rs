//! The instructions that a product multiplies with, and the form in which each takes its factors.

use super::routine::Element;
use super::words::{Words, each_tile};
use crate::backend::cpu::Isa;
use crate::ir::{Builder, Encoding, Opcode, Type, Value};

/// The instruction that multiplies words and adds them to a sum.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Method {
    Floats,
    Integers,
    /// Each word is two 16-bit integers. With VNNI, LLVM fuses the addition.
    IntegerPairs,
    BFloat16Pairs,
}

impl Method {
    pub fn of(factors: [Element; 2], isa: Isa) -> Self {
        let are_bfloat16 = factors.map(|factor| factor.encoding == Encoding::BFloat16);
        match are_bfloat16 {
            [true, true] if isa.has_bfloat16_dots() => Self::BFloat16Pairs,
            [first, _] if first || factors[0].is_float => Self::Floats,
            _ if factors.iter().all(|factor| factor.bits == 8) => Self::IntegerPairs,
            _ => Self::Integers,
        }
    }

    /// The terms in one word.
    pub fn terms(self) -> u32 {
        if matches!(self, Self::Floats | Self::Integers) { 1 } else { 2 }
    }

    /// The type of a sum, which factors are loaded as too.
    pub fn word<'c>(self, b: &Builder<'c>) -> Type<'c> {
        if matches!(self, Self::Integers | Self::IntegerPairs) { b.i32() } else { b.f32() }
    }

    pub fn add<'c>(self, b: &Builder<'c>, sum: Value<'c>, x: Value<'c>, y: Value<'c>) -> Value<'c> {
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

    pub fn packer<'a, 'c>(self, b: &'a Builder<'c>, isa: Isa, element: Element) -> Packer<'a, 'c> {
        Packer { b, method: self, element, width: isa.lanes() }
    }
}

/// Gives a factor the words that a method takes, in a copy on the stack if it has others.
pub struct Packer<'a, 'c> {
    b: &'a Builder<'c>,
    method: Method,
    element: Element,
    width: u32,
}

impl<'c> Packer<'_, 'c> {
    /// For a factor in which the terms of a sum lie along a line.
    pub fn along_lines(&self, start: Value<'c>, [lines, length]: [u32; 2]) -> Words<'c> {
        if self.element.is_float || self.element.bits == 32 {
            return Words::new(start, length);
        }
        let (b, width, terms) = (self.b, self.width, self.method.terms());
        let copy = self.allocate(lines * length);
        each_tile(b, [lines * length / width, 1], [1; 2], |corner| {
            let packed = self.load(Words::new(start, width).from(b, corner).start, width);
            b.store(packed, Words::new(copy, width / terms).from(b, corner).start, 4);
        });
        Words::new(copy, length / terms)
    }

    /// For one in which each term has a line.
    pub fn across_lines(&self, start: Value<'c>, size @ [lines, length]: [u32; 2]) -> Words<'c> {
        if self.method.terms() == 1 {
            return self.along_lines(start, size);
        }
        let (b, width) = (self.b, self.width.min(length));
        let copy = Words::new(self.allocate(lines * length), length);
        each_tile(b, [lines / 2, length], [1, width], |corner| {
            let pair = Words::new(start, 2 * length).from(b, corner);
            let words = |at| b.zext(self.load(pair.at(b, 0, at), width), b.i32().vector(width));
            let packed = b.or(words(0), b.with_constant(Opcode::Shl, words(length), 16));
            b.store(packed, copy.from(b, corner).start, 4);
        });
        copy
    }

    fn allocate(&self, components: u32) -> Value<'c> {
        self.b.alloca(self.b.i32().array_of((components / self.method.terms()).into()), 64)
    }

    /// Loads `count` components, as integers with the bits that the method multiplies.
    fn load(&self, pointer: Value<'c>, count: u32) -> Value<'c> {
        let (b, Element { bits, encoding, .. }) = (self.b, self.element);
        let words = b.load(b.i32().vector(count), pointer, 4);
        if self.method == Method::Floats {
            // A bfloat16 is the high half of a float.
            return b.with_constant(Opcode::Shl, words, 16);
        }
        let term = words.ty().with_int(32 / self.method.terms());
        b.resize(b.trunc(words, words.ty().with_int(bits)), term, encoding == Encoding::Signed)
    }
}

/// Calls an intrinsic with the bits of `arguments`, in whatever types it takes them.
fn call_on_bits<'c>(b: &Builder<'c>, name: &str, arguments: &[Value<'c>]) -> Value<'c> {
    let intrinsic = b.intrinsic(name, &[]);
    let (types, _) = intrinsic.ty().as_function().unwrap_or_default();
    let cast = arguments.iter().zip(types).map(|(&argument, ty)| b.bitcast(argument, ty));
    b.call(intrinsic, &cast.collect::<Vec<_>>())
}
