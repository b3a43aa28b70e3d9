//! Transposes squares of words, in the shuffles that x86 has at every width.

use crate::ir::{Builder, Value};

/// The first and the last two words of each four, of `left` and `right` in turn. No word leaves its
/// 16 bytes, which is the cheapest kind of shuffle.
pub fn interleave<'c>(b: &Builder<'c>, left: Value<'c>, right: Value<'c>) -> [Value<'c>; 2] {
    let width = left.ty().lanes();
    let picks = |half| (0..width).map(move |at| at / 4 * 4 + half + at % 4 / 2 + at % 2 * width);
    [0, 2].map(|half| b.shuffle(left, right, picks(half)))
}

/// Transposes each square of four words in four vectors. Every shuffle goes through `settle`.
pub fn fours<'c>(
    b: &Builder<'c>,
    four: &[Value<'c>],
    settle: impl Fn(Value<'c>) -> Value<'c>,
) -> Vec<Value<'c>> {
    let zipped = |left, right| interleave(b, left, right).map(&settle);
    let (evens, odds) = (zipped(four[0], four[2]), zipped(four[1], four[3]));
    [zipped(evens[0], odds[0]), zipped(evens[1], odds[1])].concat()
}

/// Transposes a square of at least four words: each four by itself, and then whole fours are dealt out.
pub fn square<'c>(b: &Builder<'c>, lines: &[Value<'c>]) -> Vec<Value<'c>> {
    let side = lines.len() as u32;
    let mut lines: Vec<_> = lines.chunks(4).flat_map(|four| fours(b, four, |it| it)).collect();
    for bit in 2..side.ilog2() {
        let exchange = |line: usize| {
            let (first, second) = (lines[line & !(1 << bit)], lines[line | 1 << bit]);
            let pick = |lane: u32| (2 * (lane / 4) + (line as u32 >> bit & 1)) * 4 + lane % 4;
            b.shuffle(first, second, (0..side).map(pick))
        };
        lines = (0..lines.len()).map(exchange).collect();
    }
    lines
}
