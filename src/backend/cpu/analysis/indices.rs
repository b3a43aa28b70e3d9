//! The array indices that an offset into a buffer is made of.
//!
//! An offset wraps at 32 bits, which keeps its lanes' pattern simple. Robust access must drop an
//! index that is so large that it wraps, so its checks look at the indices.

use crate::ir::{Builder, Effects, Value};
use smallvec::SmallVec;

/// `i32 (term, displacement, floor, index, stride, ...)` gives the sum of the first two, and notes
/// what the term is made of. They stay apart, since a phi at a loop's exit would hide an addition.
const MARK: &str = "llpc.cpu.indices";

/// The most bytes that lanes lie apart, or that a displacement adds, where an access has a pattern.
pub const MAX_SPREAD: i64 = 1 << 28;

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Index<'c> {
    pub value: Value<'c>,
    pub stride: u32,
}

#[derive(Clone, Default, PartialEq, Eq)]
pub struct Indices<'c> {
    /// The outermost first. Their multiples add up to the access's term.
    pub list: SmallVec<[Index<'c>; 2]>,
    /// Where the outermost array starts. An offset below it comes from a negative index.
    pub floor: u32,
}

impl<'c> Indices<'c> {
    /// A term of which nothing more is known is its own index.
    pub fn of_term(term: Value<'c>) -> Self {
        Self { list: [Index { value: term, stride: 1 }].into_iter().collect(), floor: 0 }
    }

    pub fn mark(&self, b: &Builder<'c>, term: Value<'c>, displacement: u32) -> Value<'c> {
        let signature = || b.i32().function(&[b.i32(); 3], true);
        let mut arguments = vec![term, b.u32(displacement), b.u32(self.floor)];
        arguments.extend(self.list.iter().flat_map(|index| [index.value, b.u32(index.stride)]));
        b.call(b.declare(MARK, Effects::Speculatable, signature), &arguments)
    }

    pub fn of_mark(mark: Value<'c>) -> Self {
        let operands = mark.operands();
        let number = |constant: Value<'c>| constant.as_u64().unwrap_or(0) as u32;
        let index = |pair: &[Value<'c>]| Index { value: pair[0], stride: number(pair[1]) };
        Self { list: operands[3..].chunks(2).map(index).collect(), floor: number(operands[2]) }
    }
}

pub fn is_mark(instruction: Value<'_>) -> bool {
    instruction.callee().is_some_and(|callee| callee.name() == MARK)
}
