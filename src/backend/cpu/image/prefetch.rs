//! Asks for texels before they are needed.

use crate::backend::common::image::{Expr, Texels};
use crate::backend::cpu::costs;

/// Later rows of invocations mostly read lower rows of texels. One lane in `step` asks for them.
pub fn below<'a>(texels: Texels<'a>, index: Expr<'a>, step: u32) {
    let distance = texels.pitch * costs::PREFETCHED_ROWS;
    for lane in (0..index.ty().lanes()).step_by(step as usize) {
        one(texels, index.with(index.b.lane(index.value, lane)) + distance);
    }
}

/// What a row of so many texels from the index `first` on will be when it has moved on.
pub fn ahead<'a>(texels: Texels<'a>, first: Expr<'a>, length: u32) {
    let (first, in_a_line) = (first + costs::PREFETCHED_TEXELS, costs::CACHE_LINE / texels.bytes);
    (0..length).step_by(in_a_line as usize).for_each(|at| one(texels, first + at as i32));
}

fn one<'a>(texels: Texels<'a>, index: Expr<'a>) {
    const SECOND_CACHE: u32 = 2;
    index.b.prefetch(texels.pointer(index), SECOND_CACHE);
}
