//! Image instructions.

use super::atomic::Atomic;
use super::pointer::Base;
use super::types::ImageType;
use super::{Data, Id, Instruction, Kind, Translator, Ty};
use crate::Result;
use crate::error::{ensure, invalid};
use crate::ir::{Handle, Type, Value};
use spirv::Op;

/// An image that an instruction names.
#[derive(Clone, Copy)]
pub struct Image<'a> {
    pub ty: ImageType<'a>,
    pub handle: Handle<'a>,
    pub sampler: Option<Handle<'a>>,
}

impl<'a> Translator<'a> {
    pub(super) fn image_family(
        &mut self,
        inst: Instruction<'a>,
        ty: Ty<'a>,
    ) -> Result<Option<Data<'a>>> {
        let fields = match inst.op {
            Op::SampledImage => {
                let (image, sampler) =
                    (self.image(inst.word(0)?)?.handle, self.operand(inst.word(1)?)?);
                ensure!(
                    matches!(sampler.ty.kind, Kind::Sampler),
                    "the second operand is not a sampler"
                );
                ensure!(
                    matches!(ty.kind, Kind::SampledImage(_)),
                    "the result is not a sampled image"
                );
                [&[image.resource, image.element], &self.fields(sampler)?[..]].concat()
            }
            Op::Image => {
                ensure!(matches!(ty.kind, Kind::Image(_)), "the result is not an image");
                let image = self.image(inst.word(0)?)?.handle;
                vec![image.resource, image.element]
            }
            Op::ImageTexelPointer => return Ok(Some(Data::Texel(self.arena.alloc(inst)))),
            _ => return Ok(None),
        };
        Ok(Some(self.join_fields(ty, &fields)?.data))
    }

    /// An image, a sampled image, or a pointer to an image.
    fn image(&self, id: Id) -> Result<Image<'a>> {
        let operand = self.operand(id)?;
        if let Data::Pointer(pointer) = operand.data
            && let (Base::Descriptor(handle), Kind::Image(ty)) =
                (pointer.base, pointer.pointee.kind)
        {
            return Ok(Image { ty, handle, sampler: None });
        }
        let (Kind::Image(ty) | Kind::SampledImage(ty)) = operand.ty.kind else {
            return Err(invalid!("%{id} is not an image"));
        };
        let fields = self.fields(operand)?;
        let handle = |at: usize| Handle { resource: fields[at], element: fields[at + 1] };
        Ok(Image { ty, handle: handle(0), sampler: (fields.len() > 2).then(|| handle(2)) })
    }

    pub(super) fn image_write(&mut self, inst: Instruction<'a>) -> Result<()> {
        Err(super::unsupported_instruction(inst))
    }

    pub(super) fn image_atomic(
        &mut self,
        texel: Instruction<'a>,
        _: Atomic<'a>,
        _: Type<'a>,
    ) -> Result<Value<'a>> {
        Err(super::unsupported_instruction(texel))
    }
}
