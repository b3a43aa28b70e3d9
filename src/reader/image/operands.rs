//! The optional operands of image instructions: a mask, then ids in the order of its bits.

use crate::Result;
use crate::error::{ensure, invalid};
use crate::ir::{Call, Dimension, ImageCall, ImageOp, Value};
use crate::reader::{Id, Translator};
use spirv::{Capability, ImageOperands as Mask};

/// The operands that take no id.
const FLAGS: Mask = Mask::NON_PRIVATE_TEXEL
    .union(Mask::VOLATILE_TEXEL)
    .union(Mask::SIGN_EXTEND)
    .union(Mask::ZERO_EXTEND)
    .union(Mask::NONTEMPORAL);

impl<'a> Translator<'a> {
    /// Adds the operands in `words` to `call`, but for the four offsets of a gather, which it
    /// gives.
    pub(super) fn add_image_operands(
        &mut self,
        call: &mut ImageCall<'a>,
        mut words: &[u32],
    ) -> Result<Option<Vec<Value<'a>>>> {
        let bits = words.split_off_first().copied().unwrap_or(0);
        let mask = Mask::from_bits(bits)
            .ok_or_else(|| invalid!("{bits:#x} is not a mask of image operands"))?;
        let mut refused = mask - permitted(call);
        if matches!(call.op, ImageOp::Gather(_))
            && self.reflection.graphics.is_some()
            && mask.intersects(Mask::LOD | Mask::BIAS)
            && self.index.declares(Capability::ImageGatherBiasLodAMD)
        {
            call.implicit = !mask.contains(Mask::LOD) && self.expect_fragment().is_ok();
            refused -= if call.implicit { Mask::BIAS } else { Mask::LOD };
        }
        ensure!(refused.is_empty(), "{refused:?} does not apply to this instruction and image");
        let mut id = || {
            words.split_off_first().copied().ok_or_else(|| invalid!("an image operand is missing"))
        };
        let (shape, is_implicit) = (call.shape, call.implicit);
        let (operands, mut offsets) = (&mut call.operands, None);
        for operand in (0..u32::BITS).map(|bit| Mask::from_bits_retain(1 << bit) & (mask - FLAGS)) {
            match operand {
                Mask::NONE => {}
                Mask::BIAS if is_implicit => operands.lod = Some(self.leading_floats(id()?, 1)?),
                Mask::BIAS => {
                    // A level is the logarithm of a gradient's length.
                    let b = self.b;
                    let factor = b.llpc(Call::Exp2, b.f32(), &[self.leading_floats(id()?, 1)?]);
                    let factors = b.vector(&vec![factor; shape.sampling_axes() as usize]);
                    operands.gradients =
                        operands.gradients.map(|both| both.map(|along| b.fmul(along, factors)));
                }
                Mask::LOD if operands.sampler.is_some() => {
                    operands.lod = Some(self.leading_floats(id()?, 1)?)
                }
                Mask::LOD => operands.lod = Some(self.int32(id()?)?),
                Mask::GRAD => {
                    let mut gradient = || self.leading_floats(id()?, shape.sampling_axes());
                    operands.gradients = Some([gradient()?, gradient()?]);
                }
                Mask::CONST_OFFSET | Mask::OFFSET => {
                    operands.offset = Some(self.leading_ints(self.int(id()?)?, shape.axes())?)
                }
                Mask::CONST_OFFSETS | Mask::OFFSETS => offsets = Some(self.gather_offsets(id()?)?),
                Mask::SAMPLE => operands.sample = Some(self.int32(id()?)?),
                Mask::MIN_LOD => operands.min_lod = Some(self.leading_floats(id()?, 1)?),
                _ => _ = id()?,
            }
        }
        ensure!(shape.multisampled == operands.sample.is_some(), "the Sample operand is missing");
        call.shape.signed =
            (shape.signed || mask.contains(Mask::SIGN_EXTEND)) && !mask.contains(Mask::ZERO_EXTEND);
        if operands.sampler.is_none() {
            call.coherent |= mask.intersects(Mask::NON_PRIVATE_TEXEL | Mask::VOLATILE_TEXEL);
            self.fold_into_coordinates(call);
        }
        Ok(offsets)
    }

    /// Without a sampler, an offset is a plain sum, and an image of one level needs no level.
    fn fold_into_coordinates(&self, call: &mut ImageCall<'a>) {
        let (b, operands) = (self.b, &mut call.operands);
        if let Some((offset, coordinates)) = operands.offset.take().zip(operands.coordinates) {
            let mut sums = b.lanes(coordinates);
            sums.iter_mut()
                .zip(b.lanes(offset))
                .for_each(|(sum, offset)| *sum = b.add(*sum, offset));
            operands.coordinates = Some(b.vector(&sums));
        }
        if call.shape.multisampled || call.shape.dimension == Dimension::Buffer {
            operands.lod = None;
        }
    }

    fn gather_offsets(&mut self, id: Id) -> Result<Vec<Value<'a>>> {
        let array = self.operand(id)?;
        let offset = |index| {
            let offset = self.part(array, index)?.value()?;
            self.leading_ints(offset, 2)
        };
        (0..4).map(offset).collect()
    }

    /// The first `count` components of an integer, each an `i32`.
    pub(super) fn leading_ints(&self, value: Value<'a>, count: u32) -> Result<Value<'a>> {
        let ty = value.ty();
        ensure!(ty.scalar().is_int() && ty.lanes() >= count, "{ty:?} is not {count} integers");
        Ok(self.narrow(value, self.b.i32().times(count)))
    }

    /// The first `count` components of a float, each of 32 bits.
    pub(in crate::reader) fn leading_floats(&self, id: Id, count: u32) -> Result<Value<'a>> {
        let value = self.float(id)?;
        ensure!(value.ty().lanes() >= count, "%{id} has fewer than {count} components");
        Ok(self.narrow(value, self.b.f32().times(count)))
    }
}

fn permitted(call: &ImageCall<'_>) -> Mask {
    let mut mask = FLAGS | Mask::MAKE_TEXEL_AVAILABLE | Mask::MAKE_TEXEL_VISIBLE;
    mask |= match call.op {
        ImageOp::Sample if call.implicit || call.operands.gradients.is_some() => {
            Mask::BIAS | Mask::MIN_LOD
        }
        ImageOp::Sample => Mask::LOD | Mask::GRAD | Mask::MIN_LOD,
        ImageOp::Gather(_) => Mask::CONST_OFFSETS | Mask::OFFSETS,
        _ => Mask::LOD,
    };
    mask.set(Mask::SAMPLE, call.shape.multisampled);
    match call.shape.dimension {
        Dimension::Cube => mask - Mask::CONST_OFFSETS - Mask::OFFSETS,
        _ => mask | Mask::CONST_OFFSET | Mask::OFFSET,
    }
}
