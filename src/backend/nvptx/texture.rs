//! Samples, gathers and fetches by the texture units, where the host has made a [`Texture`] for them.

use crate::Result;
use crate::abi::{Channel, ImageDescriptor};
use crate::backend::common::image;
use crate::backend::common::parameter::TEXTURE_BYTES;
use crate::ir::{Builder, Call, Function, ImageCall, ImageOp, Opcode, Value};
use crate::model::{Bound, Texture, TextureShape, Unit};
use std::mem::offset_of;

/// Needs to come before the software path takes the other calls.
pub fn run(unit: &mut Unit<'_>, function: Function<'_>) -> Result<()> {
    let bound = &unit.options.bound;
    if !bound.textures.is_empty() {
        // Turns gradients into levels of detail.
        image::lower_where(bound, function, |_| false)?;
        let b = Builder::new(function.module());
        for (call, instruction) in ImageCall::each_in(function) {
            b.move_before(instruction);
            lower(&b, bound, call, instruction).inspect(|&texel| instruction.replace_with(texel));
        }
    }
    Ok(())
}

fn lower<'c>(
    b: &'c Builder<'c>,
    bound: &Bound,
    call: ImageCall<'c>,
    instruction: Value<'c>,
) -> Option<Value<'c>> {
    let texture = Texture::for_call(&call, instruction.ty())?;
    let index = bound.textures.iter().position(|&listed| listed == texture)?;
    let (_, state) = bound.views.iter().find(|view| view.0 == texture.image)?;
    let has_levels = state.has_levels() && call.op != ImageOp::Load;
    // An offset would have another length in each level.
    if has_levels && (call.op != ImageOp::Sample || call.operands.offset.is_some()) {
        return None;
    }
    let sampler = bound.samplers.iter().find(|sampler| Some(sampler.0) == texture.sampler);
    let mut given = b.lanes(call.operands.coordinates?);
    let mut lod = call.operands.sampler.filter(|_| has_levels).map(|it| image::lod(b, &call, it));
    // The hardware may take another texel than software for a coordinate on an edge.
    if call.op == ImageOp::Sample && sampler.is_some_and(|it| it.1.takes_nearest_of_normalized()) {
        image::centre_on_texel(b, &call, &mut given, &mut lod);
    }
    let mut arguments =
        vec![b.llpc(Call::Texture, b.i64(), &[b.u32(index as u32 * TEXTURE_BYTES)])];
    arguments.extend(coordinates(b, &call, given, texture.shape));
    // Told that the level is 0, the assembler takes a faster instruction with one operand less.
    let is_gather = matches!(call.op, ImageOp::Gather(_));
    arguments.extend(lod.or((!is_gather).then(|| b.f32().zero())));
    let geometry = match texture.shape {
        TextureShape::Flat => "2d",
        TextureShape::Layers => "2d.array",
        TextureShape::Volume => "3d",
        TextureShape::Cube => "cube",
        TextureShape::Cubes => "cube.array",
    };
    let level = if is_gather { "" } else { ".level" };
    let fetch = |name: &str| {
        let name = format!("nvvm.{name}.{geometry}{level}.v4f32.f32");
        let texels = b.call_intrinsic(&name, &[], &arguments);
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

/// The layer comes first, as an integer.
fn coordinates<'c>(
    b: &Builder<'c>,
    call: &ImageCall<'c>,
    mut given: Vec<Value<'c>>,
    shape: TextureShape,
) -> Vec<Value<'c>> {
    if call.op == ImageOp::Load {
        return given.into_iter().map(|texel| b.sitofp(texel, b.f32())).collect();
    }
    let count = |offset: usize| b.uitofp(call.image.field(b, b.i32(), offset), b.f32());
    let layer = given.split_off(call.shape.sampling_axes() as usize).first().copied();
    let offsets = call.operands.offset.into_iter().flat_map(|offset| b.lanes(offset));
    for (axis, (coordinate, offset)) in given.iter_mut().zip(offsets).enumerate() {
        let size = count(offset_of!(ImageDescriptor, view.extent) + 4 * axis);
        *coordinate = b.fadd(*coordinate, b.fdiv(b.sitofp(offset, b.f32()), size));
    }
    if let Some(layer) = layer.filter(|_| call.shape.arrayed) {
        let layers = call.image.field(b, b.i32(), offset_of!(ImageDescriptor, view.layers));
        let faces = if shape == TextureShape::Cubes { 6 } else { 1 };
        let last = b.sub(b.with_constant(Opcode::UDiv, layers, faces), b.u32(1));
        // The conversion takes a negative number for 0.
        let nearest = b.call_intrinsic("nvvm.f2ui.rn", &[], &[layer]);
        given.insert(0, b.math("umin", &[nearest, last]));
    }
    given
}
