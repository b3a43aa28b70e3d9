//! Reading texels that lie anywhere, with a load for each lane.
//!
//! That beats x86's gathers, most of all for wide texels and for the two neighbours of a linear
//! filter, which are one load. The loads are many instructions, so each size has one routine.

use super::columns::{self, join, part, run_type, words};
use crate::backend::common::image::{Expr, Place, Spacing, Texels, Words};
use crate::ir::{Builder, Effects, Function, Space};

/// The most bytes that a lane loads at once.
const WIDEST: u32 = 16;

/// A lane whose texel is not inside gets any other, and zeros if the view has none.
pub fn read<'a>(
    texels: Texels<'a>,
    width: u32,
    places: &[Place<'a>],
    spacing: Spacing,
) -> Vec<Words<'a>> {
    let (Texels { address, bytes, count, .. }, b) = (texels, texels.address.b);
    let zeros = b.add_constant("zeros", b.bytes(&[0; WIDEST as usize]), Space::FLAT, WIDEST);
    let is_empty = count.with(b.lane(count.value, 0)).equals(0);
    let base = is_empty.select(address.with(b.ptr_to_int(zeros, b.i64())), address);
    let load = |base: Expr<'a>, index: Expr<'a>, loaded: u32| {
        let offsets = (index * bytes as i32).spread(width);
        let all = b.call(routine(b, loaded, width), &[base.value, offsets.value]);
        (0..loaded.div_ceil(4)).map(|index| part(b, all, index, width)).collect::<Vec<_>>()
    };
    if spacing != Spacing::Pairs || 2 * bytes > WIDEST {
        let last = (count - 1).max(0);
        let alone = |at: &Place<'a>| words(b, &load(base, at.index().unsigned_min(last), bytes));
        return places.iter().map(alone).collect();
    }
    // A view's only texel is read with the neighbour that shares its alignment, and so its page.
    let is_odd = !(address & bytes as i32).equals(0);
    let lowest = (count.equals(1) & is_odd).select(count.like(-1), 0);
    let pair = |places: &[Place<'a>]| {
        let start = places[0].index().min(count - 2).max(lowest);
        let both = load(base - bytes as i32, start + 1, 2 * bytes);
        let [first, second] = match both[..] {
            [value] => {
                let (word, bits) = (Expr { b, value }, 8 * bytes as i32);
                [word & ((1 << bits) - 1), word >> bits].map(|texel| words(b, &[texel.value]))
            }
            _ => [0, 1].map(|half| words(b, &both[half * both.len() / 2..][..both.len() / 2])),
        };
        [places[0], places[1]].map(|place| {
            let is_first = place.index().equals(start);
            std::array::from_fn(|index| is_first.select(first[index], second[index]))
        })
    };
    places.chunks(2).flat_map(pair).collect()
}

/// The function that loads `bytes` at an address plus each lane's offset, and gives their columns.
fn routine<'c>(b: &Builder<'c>, bytes: u32, width: u32) -> Function<'c> {
    let name = format!("scattered.{bytes}");
    b.function(&name).unwrap_or_else(|| {
        let (result, offsets) = (b.i32().vector(bytes.div_ceil(4) * width), b.i32().vector(width));
        let ty = result.function(&[b.i64(), offsets], false);
        let function = b.add_routine(&name, Effects::ReadsAnything, ty);
        let (b, parameters) = (&Builder::at_end(function.append_block()), function.parameters());
        // Loading each offset is quicker than taking it out of its register.
        let staged = b.alloca(offsets, 16);
        b.store(parameters[1], staged, 16).set_volatile(true);
        let base = b.global_pointer(parameters[0]);
        let load = |ty, lane: u32| {
            let offset = b.load(b.i32(), b.offset(staged, b.u32(4 * lane)), 4);
            b.load(ty, b.offset(base, b.zext(offset, b.i64())), 1)
        };
        let ty = run_type(b, bytes, 1);
        let run = match bytes {
            WIDEST => join(b, &(0..width).map(|lane| load(ty, lane)).collect::<Vec<_>>()),
            _ => b.vector(&(0..width).map(|lane| load(b.int(8 * bytes), lane)).collect::<Vec<_>>()),
        };
        let run = b.bitcast(run, run_type(b, bytes, width));
        b.ret(Some(join(b, &columns::of_run(b, run, bytes))));
        function
    })
}
