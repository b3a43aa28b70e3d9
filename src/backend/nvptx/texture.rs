//! Samples, gathers and fetches by the texture units, where the host has made a [`Texture`] for them.

use crate::Result;
use crate::abi::{Channel, ImageDescriptor};
use crate::backend::common::parameter::TEXTURE_BYTES;
use crate::ir::{Builder, Call, Function, ImageCall, ImageOp, Value};
use crate::model::{Bound, Texture, Unit};
use std::mem::offset_of;

/// Needs to come before the software path takes the other calls.
pub fn run(unit: &mut Unit<'_>, function: Function<'_>) -> Result<()> {
    let bound = &unit.options.bound;
    if !bound.textures.is_empty() {
        function
            .rewrite(|b, instruction| lower(b, bound, ImageCall::of(instruction)?, instruction));
    }
    Ok(())
}

fn lower<'c>(
    b: &Builder<'c>,
    bound: &Bound,
    call: ImageCall<'c>,
    instruction: Value<'c>,
) -> Option<Value<'c>> {
    let texture = Texture::for_call(&call, instruction.ty())?;
    let index = bound.textures.iter().position(|&listed| listed == texture)?;
    let (_, state) = bound.views.iter().find(|view| view.0 == texture.image)?;
    let mut arguments =
        vec![b.llpc(Call::Texture, b.i64(), &[b.u32(index as u32 * TEXTURE_BYTES)])];
    for (axis, coordinate) in (0..2).zip(b.lanes(call.operands.coordinates?)) {
        if call.op == ImageOp::Load {
            arguments.push(b.sitofp(coordinate, b.f32()));
            continue;
        }
        arguments.push(call.operands.offset.map_or(coordinate, |offset| {
            let field = b.u32(offset_of!(ImageDescriptor, view.extent) as u32 + 4 * axis);
            let size = b.llpc(
                Call::DescriptorLoad,
                b.i32(),
                &[call.image.resource, call.image.element, field],
            );
            b.fadd(
                coordinate,
                b.fdiv(b.sitofp(b.lane(offset, axis), b.f32()), b.uitofp(size, b.f32())),
            )
        }));
    }
    let fetch = |name: &str| {
        let texels = b.call_intrinsic(&format!("nvvm.{name}.2d.v4f32.f32"), &[], &arguments);
        [0, 1, 2, 3].map(|index| b.extract_value(texels, index))
    };
    let stored = |channel: Channel| channel.position.checked_div(channel.bits).map(usize::from);
    let constant = |channel: Channel| b.f32().float(channel.fill.into());
    let channels = state.texel_format().channels;
    Some(b.vector(&match call.op {
        ImageOp::Gather(index) => {
            let channel = channels[index as usize];
            let gather =
                |stored: usize| fetch(&format!("tld4.unified.{}", &"rgba"[stored..=stored]));
            stored(channel).map_or([constant(channel); 4], gather)
        }
        _ => {
            let texel = fetch("tex.unified");
            channels
                .map(|channel| stored(channel).map_or(constant(channel), |stored| texel[stored]))
        }
    }))
}
