//! A *run* is a vector of texels as they lie in memory. A *column* is one word of each.

use crate::backend::common::image::{Expr, Texels, Words};
use crate::ir::{Builder, Type, Value};

/// The `index`th `lanes` of a vector.
pub fn part<'c>(b: &Builder<'c>, vector: Value<'c>, index: u32, lanes: u32) -> Value<'c> {
    b.slice(vector, index * lanes, lanes)
}

pub fn run_type<'c>(b: &Builder<'c>, bytes: u32, texels: u32) -> Type<'c> {
    b.int(8 * bytes.min(4)).vector(texels * bytes.div_ceil(4))
}

pub fn of_run<'c>(b: &Builder<'c>, run: Value<'c>, bytes: u32) -> Vec<Value<'c>> {
    if bytes <= 4 {
        return vec![b.zext(run, run.ty().with_scalar(b.i32()))];
    }
    let every_other = |first| b.swizzle(run, (first..run.ty().lanes()).step_by(2));
    let [evens, odds] = [0, 1].map(|first| of_run(b, every_other(first), bytes / 2));
    evens.into_iter().zip(odds).flat_map(<[_; 2]>::from).collect()
}

pub fn to_run<'c>(b: &Builder<'c>, columns: &[Value<'c>], bytes: u32) -> Value<'c> {
    if bytes <= 4 {
        return b.trunc(columns[0], columns[0].ty().with_scalar(b.int(8 * bytes)));
    }
    let every_other =
        |first: usize| columns[first..].iter().copied().step_by(2).collect::<Vec<_>>();
    let [evens, odds] = [0, 1].map(|first| to_run(b, &every_other(first), bytes / 2));
    let lanes = evens.ty().lanes();
    b.shuffle(evens, odds, (0..2 * lanes).map(|at| at / 2 + at % 2 * lanes))
}

/// The columns, padded with zeros.
pub fn words<'a>(b: &'a Builder<'a>, columns: &[Value<'a>]) -> Words<'a> {
    std::array::from_fn(|index| Expr { b, value: columns.get(index).copied().unwrap_or(b.u32(0)) })
}

/// The same, or the low and high halves of the first two if that is how `texels` are read.
pub fn as_read<'a>(texels: Texels<'a>, words: Words<'a>) -> Words<'a> {
    if !texels.in_halves {
        return words;
    }
    let (b, width) = (texels.count.b, words[0].ty().lanes());
    let both = [words[0], words[1]].map(|word| {
        let mixed = b.bitcast(word.value, b.i16().vector(2 * width));
        settled(b, b.swizzle(mixed, (0..2 * width).map(|at| at % width * 2 + at / width)))
    });
    std::array::from_fn(|at| Expr { b, value: part(b, both[at / 2], at as u32 % 2, width) })
}

/// Keeps LLVM from merging the shuffles before and after it, which takes long and ends in more.
pub fn settled<'c>(b: &Builder<'c>, vector: Value<'c>) -> Value<'c> {
    let floats = b.bitcast(vector, b.f32().vector(vector.ty().bytes() / 4));
    b.bitcast(b.math("arithmetic.fence", &[floats]), vector.ty())
}
