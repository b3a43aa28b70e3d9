//! Reading texels that lie anywhere, with a load for each lane.
//!
//! The two neighbours of a linear filter are one load. Where no gather is as quick, the loads are
//! many instructions, so each size has one routine.

use super::columns::{self, part, run_type, words};
use super::vectors::readable;
use crate::backend::common::image::{Expr, Place, Spacing, Texels, Words};
use crate::backend::cpu::Isa;
use crate::ir::{Builder, Effects, Function, Space, Value};

/// The most bytes that a lane loads at once.
const WIDEST: u32 = 16;

/// A lane that lacks its texel gets any other, or zeros if there is none [to read](readable).
pub fn read<'a>(
    isa: Isa,
    width: u32,
    texels: Texels<'a>,
    places: &[Place<'a>],
    spacing: Spacing,
) -> Vec<Words<'a>> {
    let (Texels { address, bytes, .. }, b) = (texels, texels.address.b);
    let zeros = b.add_constant("zeros", b.bytes(&[0; WIDEST as usize]), Space::FLAT, WIDEST);
    let base = |count: Expr<'a>| {
        count.equals(0).select(address.with(b.ptr_to_int(zeros, b.i64())), address)
    };
    if spacing != Spacing::Pairs || 2 * bytes > WIDEST {
        let alone = |&place: &Place<'a>| {
            let count = readable(texels, place);
            let index = place.index().unsigned_min((count - 1).max(0)).spread(width);
            words(b, &load(isa, base(count), index, bytes, bytes))
        };
        return places.iter().map(alone).collect();
    }
    let pair = |places: &[Place<'a>]| {
        let count = readable(texels, places[0]);
        // A lone texel is read with the neighbour that shares its alignment, and so its page.
        let before = (count.equals(1) & !(address & bytes as i32).equals(0)).resize(b.i32());
        let [index, next] = [0, 1].map(|at| places[at].index());
        let start = index.max(0).min((count - 2).max(0)).spread(width);
        let both =
            load(isa, base(count) - before.resize(b.i64()) * bytes as i32, start, bytes, 2 * bytes);
        let [first, second] = match both[..] {
            [value] => {
                let (word, bits) = (Expr { b, value }, 8 * bytes as i32);
                [word & ((1 << bits) - 1), word >> bits].map(|texel| words(b, &[texel.value]))
            }
            _ => [0, 1].map(|half| words(b, &both[half * both.len() / 2..][..both.len() / 2])),
        };
        [index, next].map(|index| {
            let is_first = index.equals(start - before);
            std::array::from_fn(|word| is_first.select(first[word], second[word]))
        })
    };
    places.chunks(2).flat_map(pair).collect()
}

/// The columns of the `bytes` that lie `index` steps of `stride` after an address.
fn load<'a>(isa: Isa, base: Expr<'a>, index: Expr<'a>, stride: u32, bytes: u32) -> Vec<Value<'a>> {
    let (b, width, offsets) = (base.b, index.ty().lanes(), index * stride as i32);
    if !isa.gathers_quickly() || !matches!(bytes, 4 | 8) {
        let all = b.call(routine(b, bytes, width), &[base.value, offsets.value]);
        return (0..bytes.div_ceil(4)).map(|index| part(b, all, index, width)).collect();
    }
    let pointers = b.offset(b.int_to_ptr(base.value, b.pointer(Space::FLAT)), offsets.value);
    let (ty, all) = (b.int(8 * bytes).vector(width), b.bool().vector(width).ones());
    let run =
        b.call_intrinsic("masked.gather", &[ty, pointers.ty()], &[pointers, all, ty.poison()]);
    columns::of_run(b, b.bitcast(run, run_type(b, bytes, width)), bytes)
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
            WIDEST => b.concatenate((0..width).map(|lane| load(ty, lane)).collect::<Vec<_>>()),
            _ => b.vector(&(0..width).map(|lane| load(b.int(8 * bytes), lane)).collect::<Vec<_>>()),
        };
        let run = b.bitcast(run, run_type(b, bytes, width));
        b.ret(Some(b.concatenate(columns::of_run(b, run, bytes))));
        function
    })
}
