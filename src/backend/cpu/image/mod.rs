//! Images, a vector of invocations at a time.
//!
//! A load, store, sample or gather stays one call until the function has been vectorised, so the
//! passes before see little of it. [`expand`] then builds its vector code, once for all calls alike.
//!
//! | Module | Job |
//! |---|---|
//! | [`calls`] | The two forms that a call takes on the way |
//! | [`expand`], [`sites`], [`routine`] | Group calls, and build each in place or as a function |
//! | [`strips`] | Keeps decoded texels for the next taps of a linear filter |
//! | [`vectors`] | Chooses how texels are moved |
//! | [`windows`], [`scattered`] | Read texels that lie near each other, or anywhere |
//! | [`prefetch`] | Asks for those that come later |
//! | [`columns`] | Between texels as they lie in memory and a vector for each of their words |

pub mod calls;
mod columns;
pub mod expand;
mod prefetch;
pub mod routine;
mod scattered;
mod sites;
mod strips;
mod vectors;
mod windows;

use super::Cpu;
use super::launch::Images;
use crate::Result;
use crate::abi::{Channel, TexelFormat};
use crate::backend::common::image::{self, States};
use crate::ir::{Builder, Call, Dimension, Function, ImageCall, ImageOp, Value};
use crate::model::Unit;

/// Lowers the calls that each invocation makes by itself: queries, atomics and coherent accesses.
pub fn lower(unit: &mut Unit<'_>, function: Function<'_>, cpu: &mut Cpu) -> Result<()> {
    if Cpu::is_coarse(unit, cpu) {
        return image::run(unit, function);
    }
    let (bound, calls) = (&unit.options.bound, ImageCall::all_in(function));
    let is_kept = |call: &ImageCall<'_>| call.op.converts() && !call.coherent;

    if calls.iter().any(|(call, _)| !is_kept(call) && !call.op.is_query()) {
        function.module().alias_buffers();
    }
    let kept = || calls.iter().map(|(call, _)| call).filter(|call| is_kept(call));
    let is_light = |call: &ImageCall<'_>| {
        let states = States::of(call, bound);
        let reads_four =
            call.operands.sampler.is_some() && (call.op != ImageOp::Sample || states.may_blend());
        let formats = states.formats(call);
        !reads_four && !formats.is_empty() && formats.iter().all(|format| format.bytes <= 8)
    };
    let is_id_along_x =
        |&(call, id): &(Call, Value<'_>)| call == Call::WorkgroupId && id.operand(0).is_zero();
    cpu.launch.images = kept().next().map(|_| Images {
        have_rows: kept().any(|call| call.shape.dimension != Dimension::Buffer)
            && Call::all_in(function).iter().any(is_id_along_x),
        are_light: kept().filter(|call| call.op != ImageOp::Store).all(is_light),
    });
    image::lower_where(bound, function, |call| !is_kept(call))?;
    let b = Builder::new(function.module());
    for (call, instruction) in ImageCall::each_in(function) {
        drop_missing_channels(&b, call, instruction, &States::of(&call, bound).formats(&call));
    }
    Ok(())
}

/// Shows LLVM the channels that none of `formats` stores, so that it drops the work on them.
fn drop_missing_channels<'c>(
    b: &Builder<'c>,
    mut call: ImageCall<'c>,
    instruction: Value<'c>,
    formats: &[TexelFormat],
) {
    let fill = |index: usize| {
        let first: Channel = formats.first()?.channels[index];
        let is_same = |format: &TexelFormat| format.channels[index] == first;
        (first.bits == 0 && formats.iter().all(is_same)).then_some(first.fill)
    };
    let fills: Vec<_> = (0..4).filter_map(|index| Some((index, fill(index as usize)?))).collect();
    let filled = |texel: Value<'c>| {
        let ty = texel.ty().scalar();
        let constant =
            |fill: u8| if ty.is_float() { ty.float(fill.into()) } else { ty.int(fill.into()) };
        fills
            .iter()
            .fold(texel, |texel, &(at, fill)| b.insert_element(texel, constant(fill), b.u32(at)))
    };
    if fills.is_empty() || matches!(call.op, ImageOp::Gather(_)) {
        return;
    }
    b.move_before(instruction);
    call.operands.value = call.operands.value.map(filled);
    match call.build(b, instruction.ty()) {
        _ if call.op == ImageOp::Store => instruction.erase(),
        texel => instruction.replace_with(filled(texel)),
    }
}
