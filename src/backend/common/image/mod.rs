//! The software image path, for targets that do not use image instructions.
//!
//! Each image call becomes descriptor loads, arithmetic and global memory accesses. What the shader
//! or [`Bound`](crate::Bound) says of the format and the sampler is compiled in, and the rest is a
//! branch or a loop bound that all invocations with the same descriptors take together.
//!
//! The same [`Operation`] builds the code for one invocation or for a vector of them.

mod blend;
mod cube;
mod expression;
mod format;
mod lanes;
mod line;
mod operation;
mod sampler;
mod sampling;
mod texture;
mod view;

pub use expression::Expr;
pub use format::Words;
pub use lanes::{Alone, Lanes, Place, Spacing, Texels};
pub use line::Line;
pub use operation::{Operation, States};
pub use texture::{centre_on_texel, lod};
pub use view::Descriptor;

use crate::abi::TexelFormat;
use crate::ir::{Builder, Cfg, Function, ImageCall, ImageOp, KEEP_ROLLED, Space, Type, Value};
use crate::model::{Bound, Unit};
use crate::{Error, Result};
use ash::vk::Format;
use std::collections::BTreeSet;
use view::{Known, View};

const NAME: &str = "lower-images";

/// Shares descriptor loads between calls, drops unused channels, and folds known formats.
const CLEAN_UP: &str = "early-cse,adce,instcombine<no-verify-fixpoint>";

/// Replaces every image call. Needs their resources constant.
pub fn run(unit: &mut Unit<'_>, function: Function<'_>) -> Result<()> {
    unit.follow_up = (!ImageCall::all_in(function).is_empty()).then_some(CLEAN_UP);
    lower_where(&unit.options.bound, function, |_| true)
}

/// The same, with no branch around a read. Reads can then overlap, and equal ones merge.
pub fn run_for_gpu(unit: &mut Unit<'_>, function: Function<'_>) -> Result<()> {
    const LARGEST_TEXEL: [u8; 16] = [0; 16];
    if ImageCall::each_in(function).next().is_none() {
        return Ok(());
    }
    let module = function.module();
    let zeros = module.add_constant("data", module.bytes(&LARGEST_TEXEL), Space::GLOBAL, 16);
    unit.follow_up = Some(CLEAN_UP);
    lower_with(&unit.options.bound, function, Some(zeros), |_| true)
}

/// Replaces the calls that are `chosen`, and the gradients of all.
pub fn lower_where(
    bound: &Bound,
    function: Function<'_>,
    chosen: impl Fn(&ImageCall<'_>) -> bool,
) -> Result<()> {
    lower_with(bound, function, None, chosen)
}

/// `zeros` is that of [`Alone`].
fn lower_with<'c>(
    bound: &Bound,
    function: Function<'c>,
    zeros: Option<Value<'c>>,
    chosen: impl Fn(&ImageCall<'_>) -> bool,
) -> Result<()> {
    let b = Builder::new(function.module());
    ImageCall::each_in(function).for_each(|(call, at)| replace_gradients(&b, call, at));
    let mut calls = ImageCall::all_in(function);
    calls.retain(|(call, _)| chosen(call));
    if !calls.is_empty() {
        keep_loops_rolled(function, bound, &calls);
    }
    for (call, instruction) in ImageCall::each_in(function).filter(|(call, _)| chosen(call)) {
        let build = || lower(&b, call, bound, zeros, instruction.ty());
        match b.with_control_flow(instruction, build)?.as_slice() {
            [] => instruction.erase(),
            lanes => instruction.replace_with(b.vector(lanes)),
        }
    }
    Ok(())
}

fn replace_gradients<'a>(b: &'a Builder<'a>, mut call: ImageCall<'a>, instruction: Value<'a>) {
    let Some((gradients, given)) = call.operands.gradients.take().zip(call.operands.coordinates)
    else {
        return;
    };
    b.move_before(instruction);
    let view = View::new(Descriptor::Named(b, call.image), call.shape, Known::NOTHING);
    let gradients = gradients.map(|gradient| Expr::lanes(b, gradient));
    let lod = sampling::lod_of_gradients(&view, &Expr::lanes(b, given), gradients);
    call.operands.lod = Some(lod.value);
    instruction.replace_with(call.build(b, instruction.ty()));
}

/// A call that samples, or decodes any format, becomes hundreds of instructions. Unrolling a loop
/// around it would gain nothing and take seconds to compile, even if the shader asks for that.
fn keep_loops_rolled<'c>(
    function: Function<'c>,
    bound: &Bound,
    calls: &[(ImageCall<'c>, Value<'c>)],
) {
    let long = calls.iter().filter(|(call, _)| {
        let is_unknown = || States::of(call, bound).formats(call).is_empty();
        call.operands.sampler.is_some() || (call.op.converts() && is_unknown())
    });
    let cfg = Cfg::new(function);
    let blocks = long.filter_map(|&(_, instruction)| cfg.block_of(instruction));
    let loops: BTreeSet<_> = blocks.flat_map(|block| cfg.loops_around(block)).collect();
    loops.into_iter().for_each(|id| cfg.hint(&cfg.loops[id], &[KEEP_ROLLED]));
}

/// Gives the scalars of the result.
fn lower<'a>(
    b: &'a Builder<'a>,
    call: ImageCall<'a>,
    bound: &Bound,
    zeros: Option<Value<'a>>,
    result: Type<'a>,
) -> Result<Vec<Value<'a>>> {
    let descriptor = Descriptor::Named(b, call.image);
    let view = || View::new(descriptor, call.shape, Known::NOTHING);
    let listed = call.map(|operand| Expr::lanes(b, operand));
    let channels = match call.op {
        ImageOp::Atomic(_) | ImageOp::CompareExchange => {
            return atomic(descriptor, &listed, result);
        }
        ImageOp::Size => {
            let view = view();
            let mut size = view.extent_at(listed.operands.lod.map_or(view.int(0), |lod| lod[0]));
            size.resize(4, view.array_length());
            size
        }
        ImageOp::LevelOfDetail => {
            let given = call.operands.sampler.zip(call.operands.lod);
            let (sampler, lod) =
                given.ok_or_else(|| Error::internal(NAME, "a query lacks an operand"))?;
            let levels =
                sampling::query(&view(), Descriptor::Named(b, sampler), Expr { b, value: lod });
            levels.repeat(2)
        }
        ImageOp::Levels => vec![view().levels],
        ImageOp::Samples => vec![view().samples],
        ImageOp::Load | ImageOp::Store | ImageOp::Sample | ImageOp::Gather(_) => Operation {
            call: &listed,
            view: descriptor,
            sampler: call.operands.sampler.map(|handle| Descriptor::Named(b, handle)),
            states: &States::of(&call, bound),
            lanes: &Alone { coherent: call.coherent, zeros },
            ty: result.scalar(),
        }
        .build()?,
    };
    Ok(channels.iter().map(|channel| channel.value).collect())
}

/// The old value, or zero where there is no texel. An atomic cares only for the size of its texel.
fn atomic<'a>(
    descriptor: Descriptor<'a>,
    call: &ImageCall<'a, Vec<Expr<'a>>>,
    ty: Type<'a>,
) -> Result<Vec<Value<'a>>> {
    let (b, operands) = (descriptor.builder(), &call.operands);
    let scalar = |operand: &Option<Vec<Expr<'a>>>| {
        let value = operand.as_ref().map(|list| list[0].value);
        value.ok_or_else(|| Error::internal(NAME, format!("{:?} lacks an operand", call.op)))
    };
    let format = TexelFormat::of(if ty.bits() == 64 { Format::R64_UINT } else { Format::R32_UINT });
    let view = View::new(descriptor, call.shape, Known { format, ..Known::NOTHING });
    let (texels, place) = (view.texels(ty.bytes()), view.locate_given(operands));
    let pointer = texels.pointer(place.index());
    let value = scalar(&operands.value)?;
    let update: Box<dyn FnOnce() -> _> = match call.op {
        ImageOp::Atomic(op) => Box::new(move || b.atomic(op, pointer, value)),
        _ => {
            let expected = scalar(&operands.expected)?;
            Box::new(move || b.extract_value(b.compare_exchange(pointer, expected, value), 0))
        }
    };
    Ok(b.if_else(texels.has(place).value, || vec![update()], || vec![ty.zero()]))
}
