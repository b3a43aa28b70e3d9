//! The software image path, for targets that do not use image instructions.
//!
//! Each image call becomes descriptor loads, arithmetic and global memory accesses, for one
//! invocation. Whatever depends only on the descriptors, such as the format and the filter, is a
//! branch or a loop bound that all invocations with the same descriptors take together.

mod blend;
mod cube;
mod expression;
mod format;
mod sampling;
mod view;

use crate::abi::TexelFormat;
use crate::ir::{Builder, Call, Cfg, Function, ImageCall, ImageOp, Type, Value};
use crate::model::Unit;
use crate::{Error, Result};
use expression::{Expr, unwrap_all};
use sampling::Sampling;
use std::collections::BTreeSet;
use view::{Descriptor, Location, View};

const NAME: &str = "lower-images";

/// Shares descriptor loads between calls, drops unused channels, and folds known formats.
const CLEAN_UP: &str = "early-cse,adce,instcombine<no-verify-fixpoint>";

/// Replaces every image call. Needs their resources constant.
pub fn run(unit: &mut Unit<'_>, function: Function<'_>) -> Result<()> {
    let calls = ImageCall::all_in(function);
    if calls.is_empty() {
        return Ok(());
    }
    keep_loops_rolled(function, &calls);
    let b = Builder::new(function.module());
    for (call, instruction) in calls {
        match b.with_control_flow(instruction, || lower(&b, call, instruction.ty()))?.as_slice() {
            [] => instruction.erase(),
            lanes => instruction.replace_with(b.vector(lanes)),
        }
    }
    unit.follow_up = Some(CLEAN_UP);
    Ok(())
}

/// A call that decodes any format becomes hundreds of instructions. Unrolling a loop around it
/// would gain nothing and take seconds to compile, even if the shader asks for that.
fn keep_loops_rolled<'c>(function: Function<'c>, calls: &[(ImageCall<'c>, Value<'c>)]) {
    let cfg = Cfg::new(function);
    let long = calls.iter().filter(|(call, instruction)| {
        Call::of(*instruction) != Some(Call::ImageQuery)
            && known_format(*call, instruction.ty()).is_none()
    });
    let blocks = long.filter_map(|(_, instruction)| cfg.index(instruction.block()?));
    let loops: BTreeSet<_> = blocks.flat_map(|block| cfg.loops_around(block)).collect();
    loops.into_iter().for_each(|id| cfg.hint(&cfg.loops[id], &["llvm.loop.unroll.disable"]));
}

/// Gives the scalars of the result.
fn lower<'a>(b: &'a Builder<'a>, call: ImageCall<'a>, result: Type<'a>) -> Result<Vec<Value<'a>>> {
    let missing = || Error::internal(NAME, format!("{:?} lacks an operand", call.op));
    let operands = call.operands;
    let lanes = |operand: Option<_>| operand.map(|value| Expr::lanes(b, value)).ok_or_else(missing);
    let view =
        View::new(Descriptor { b, handle: call.image }, call.shape, known_format(call, result));
    let lod = operands.lod.map_or(view.int(0), |value| Expr { b, value });
    let locate = || {
        let sample = operands.sample.map(|value| Expr { b, value });
        Ok::<_, Error>(view.locate(&view.level(lod), &lanes(operands.coordinates)?, sample))
    };
    let sampling = || {
        let sampler = Descriptor { b, handle: operands.sampler.ok_or_else(missing)? };
        Ok::<_, Error>(Sampling::new(
            &view,
            sampler,
            operands,
            lanes(operands.coordinates)?,
            result.scalar(),
        ))
    };
    Ok(match call.op {
        ImageOp::Load => {
            unwrap_all(view.format.decode(view.read(locate()?, call.coherent), result.scalar()))
        }
        ImageOp::Store => {
            let texel = lanes(operands.value)?.try_into().map_err(|_| missing())?;
            view.write(locate()?, view.format.encode(texel), call.coherent);
            Vec::new()
        }
        ImageOp::Atomic(op) => {
            let value = operands.value.ok_or_else(missing)?;
            atomically(locate()?, result, |pointer| b.atomic(op, pointer, value))
        }
        ImageOp::CompareExchange => {
            let (expected, new) = operands.expected.zip(operands.value).ok_or_else(missing)?;
            atomically(locate()?, result, |pointer| {
                b.extract_value(b.compare_exchange(pointer, expected, new), 0)
            })
        }
        ImageOp::Sample => unwrap_all(sampling()?.sample()),
        ImageOp::Gather(channel) => unwrap_all(sampling()?.gather(channel)),
        ImageOp::Size => {
            let mut size = view.extent_at(lod);
            size.resize(4, view.array_length());
            size.iter().map(|size| size.value).collect()
        }
        ImageOp::Levels => vec![view.levels.value],
        ImageOp::Samples => vec![view.samples.value],
    })
}

/// The old value, or zero where there is no texel.
fn atomically<'a>(
    at: Location<'a>,
    ty: Type<'a>,
    update: impl FnOnce(Value<'a>) -> Value<'a>,
) -> Vec<Value<'a>> {
    at.inside.b.if_else(at.inside.value, || vec![update(at.pointer)], || vec![ty.zero()])
}

/// The format, if the shader fixes it. An atomic cares only for the size of its texel.
fn known_format(call: ImageCall<'_>, result: Type<'_>) -> Option<TexelFormat> {
    use ash::vk::Format;
    match call.op {
        ImageOp::Atomic(_) | ImageOp::CompareExchange => {
            TexelFormat::of(if result.bits() == 64 { Format::R64_UINT } else { Format::R32_UINT })
        }
        _ => TexelFormat::of_shader(call.shape.format),
    }
}
