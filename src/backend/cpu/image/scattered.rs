//! Reading texels that lie anywhere, with a load for each lane.
//!
//! The two neighbours of a linear filter are one load. Where no gather is as quick, the loads are
//! many instructions, so each size has one routine.

use super::columns::{self, part, run_type, words};
use super::vectors::readable;
use crate::backend::common::image::{Expr, Place, Spacing, Texels, Words};
use crate::backend::cpu::{Isa, transpose};
use crate::ir::{Builder, Effects, Function, Space, Value};

/// The largest texel, and the most bytes that a gather takes for a lane.
const WIDEST: u32 = 16;
const WIDEST_GATHER: u32 = 8;

/// A lane that lacks its texel gets any other, or zeros if there is none [to read](readable).
/// Unless this `is_usual`, the code is short rather than quick.
pub fn read<'a>(
    isa: Isa,
    width: u32,
    texels: Texels<'a>,
    places: &[Place<'a>],
    spacing: Spacing,
    is_usual: bool,
) -> Vec<Words<'a>> {
    let (Texels { address, bytes, .. }, b) = (texels, texels.address.b);
    let zeros = b.add_constant("zeros", b.bytes(&[0; 2 * WIDEST as usize]), Space::FLAT, WIDEST);
    let base = |count: Expr<'a>| {
        count.equals(0).select(address.with(b.ptr_to_int(zeros, b.i64())), address)
    };
    let load = |base, index, length| load(isa, is_usual, base, index * bytes as i32, length);
    if !matches!(spacing, Spacing::Pairs | Spacing::Weighed) {
        let alone = |&place: &Place<'a>| {
            let count = readable(texels, place);
            let index = place.index().unsigned_min(count.saturating_sub(1)).spread(width);
            words(b, &load(base(count), index, bytes))
        };
        return places.iter().map(alone).collect();
    }
    let pair = |places: &[Place<'a>]| {
        let count = readable(texels, places[0]);
        // A lone texel is read with the neighbour that shares its alignment, and so its page.
        let before = (count.equals(1) & !(address & bytes as i32).equals(0)).resize(b.i32());
        let [index, next] = [0, 1].map(|at| places[at].index());
        let is_weighed = spacing == Spacing::Weighed;
        let start = if is_weighed { index } else { index.max(0) };
        let start = start.unsigned_min(count.saturating_sub(2)).spread(width);
        let both = load(base(count) - before.resize(b.i64()) * bytes as i32, start, 2 * bytes);
        let [first, second] = match both[..] {
            [value] => {
                let (word, bits) = (Expr { b, value }, 8 * bytes as i32);
                [word & ((1 << bits) - 1), word >> bits].map(|texel| words(b, &[texel.value]))
            }
            _ => [0, 1].map(|half| words(b, &both[half * both.len() / 2..][..both.len() / 2])),
        };
        let at = |index: Expr<'a>| {
            let is_first = index.equals(start - before);
            std::array::from_fn(|word| is_first.select(first[word], second[word]))
        };
        [at(index), if is_weighed { second } else { at(next) }]
    };
    places.chunks(2).flat_map(pair).collect()
}

/// The columns of the `bytes` at an address plus each lane's offset.
fn load<'a>(
    isa: Isa,
    is_usual: bool,
    base: Expr<'a>,
    offsets: Expr<'a>,
    bytes: u32,
) -> Vec<Value<'a>> {
    let (b, width) = (base.b, offsets.ty().lanes());
    if !isa.gathers_quickly() || bytes < 4 || (bytes > WIDEST_GATHER && is_usual) {
        let all = b.call(routine(b, bytes, width), &[base.value, offsets.value]);
        return (0..bytes.div_ceil(4)).map(|index| part(b, all, index, width)).collect();
    } else if bytes > WIDEST_GATHER {
        let halves = [base, base + bytes as i32 / 2];
        return halves.map(|half| load(isa, is_usual, half, offsets, bytes / 2)).concat();
    }
    let pointers = b.offset(b.int_to_ptr(base.value, b.pointer(Space::FLAT)), offsets.value);
    let (ty, all) = (b.int(8 * bytes).vector(width), b.bool().vector(width).ones());
    let run =
        b.call_intrinsic("masked.gather", &[ty, pointers.ty()], &[pointers, all, ty.poison()]);
    columns::of_run(b, b.bitcast(run, run_type(b, bytes, width)), bytes)
}

/// The function that does it with a load for each lane.
fn routine<'c>(b: &Builder<'c>, bytes: u32, width: u32) -> Function<'c> {
    let name = format!("scattered.{bytes}");
    b.function(&name).unwrap_or_else(|| {
        let (result, offsets) = (b.i32().vector(bytes.div_ceil(4) * width), b.i32().vector(width));
        let ty = result.function(&[b.i64(), offsets], false);
        let function = b.add_routine(&name, Effects::ReadsAnything, ty);
        let (b, parameters) = (&Builder::at_end(function.append_block()), function.parameters());
        b.ret(Some(b.concatenate(load_each(b, parameters[0], parameters[1], bytes))));
        function
    })
}

fn load_each<'c>(
    b: &Builder<'c>,
    address: Value<'c>,
    offsets: Value<'c>,
    bytes: u32,
) -> Vec<Value<'c>> {
    let (base, width) = (b.global_pointer(address), offsets.ty().lanes());
    // Loading each offset is quicker than taking it out of its register.
    let staged = b.alloca(offsets.ty(), 4 * width);
    b.store(offsets, staged, 4 * width).set_volatile(true);
    let load = |ty, lane: u32| {
        let offset = b.load(b.i32(), b.offset(staged, b.u32(4 * lane)), 4);
        b.load(ty, b.offset(base, b.zext(offset, b.i64())), 1)
    };
    if bytes < WIDEST {
        let texels: Vec<_> = (0..width).map(|lane| load(b.int(8 * bytes), lane)).collect();
        return columns::of_run(b, b.bitcast(b.vector(&texels), run_type(b, bytes, width)), bytes);
    }
    let every_fourth = [0, 1, 2, 3].map(|first: u32| {
        let loads = (first..width).step_by(4).map(|lane| load(run_type(b, bytes, 1), lane));
        columns::settled(b, b.concatenate(loads.collect()))
    });
    let of_texel = |texel: u32| {
        let own = || (0..width).map(move |at| at / 4 * (bytes / 4) + 4 * texel + at % 4);
        let settle = |vector| columns::settled(b, vector);
        transpose::fours(b, &every_fourth.map(|all| settle(b.swizzle(all, own()))), settle)
    };
    (0..bytes / WIDEST).flat_map(of_texel).collect()
}
