//! Image instructions. Each becomes an [`ImageCall`] whose operands are checked and 32 bits wide,
//! so that no back end meets a combination that SPIR-V forbids.

mod operands;
mod sparse;

use super::atomic::Atomic;
use super::pointer::Base;
use super::types::ImageType;
use super::words::is_between;
use super::{Data, Id, Instruction, Kind, Translator, Ty};
use crate::error::{ensure, invalid};
use crate::ir::{Dimension, Handle, ImageCall, ImageOp, ImageOperands, ImageShape, Type, Value};
use crate::model::Stage;
use crate::{Error, Result};
use spirv::{Dim, ImageFormat, Op};

/// Whether an instruction finds its level of detail from derivatives.
pub fn has_implicit_level(op: Op) -> bool {
    matches!(
        op,
        Op::ImageSampleImplicitLod
            | Op::ImageSampleDrefImplicitLod
            | Op::ImageSampleProjImplicitLod
            | Op::ImageSampleProjDrefImplicitLod
            | Op::ImageQueryLod
    )
}

/// What an instruction wants of the texel that it reads.
#[derive(Clone, Copy)]
struct Wanted<'a> {
    ty: Type<'a>,
    /// Only whether it is resident.
    residency: bool,
}

type TexelReader<'a> = fn(&mut Translator<'a>, Instruction<'a>, Wanted<'a>) -> Result<Value<'a>>;

impl<'a> Translator<'a> {
    pub(super) fn image_family(
        &mut self,
        inst: Instruction<'a>,
        ty: Ty<'a>,
    ) -> Result<Option<Data<'a>>> {
        let value = match inst.op {
            Op::SampledImage | Op::Image => return self.repack_image(inst, ty).map(Some),
            Op::ImageTexelPointer => return Ok(Some(Data::Texel(self.arena.alloc(inst)))),
            Op::ImageQuerySize
            | Op::ImageQuerySizeLod
            | Op::ImageQueryLevels
            | Op::ImageQuerySamples => self.image_query(inst, ty.numeric()?)?,
            Op::ImageQueryLod => self.image_level_of_detail(inst, ty.numeric()?)?,
            op => match Self::texel_reader(op) {
                Some(read) => read(self, inst, Wanted { ty: ty.numeric()?, residency: false })?,
                None => return self.sparse_family(inst, ty),
            },
        };
        Ok(Some(value.into()))
    }

    fn texel_reader(op: Op) -> Option<TexelReader<'a>> {
        match op {
            Op::ImageRead | Op::ImageFetch => Some(Self::image_read),
            Op::ImageGather | Op::ImageDrefGather => Some(Self::image_gather),
            _ if is_between(op, Op::ImageSampleImplicitLod, Op::ImageSampleProjDrefExplicitLod) => {
                Some(Self::image_sample)
            }
            _ => None,
        }
    }

    /// Joins an image with a sampler, or takes it out again.
    fn repack_image(&self, inst: Instruction<'a>, ty: Ty<'a>) -> Result<Data<'a>> {
        let image = self.image(inst.word(0)?, ImageOp::Load)?.image;
        let mut fields = vec![image.resource, image.element];
        if inst.op == Op::SampledImage {
            let sampler = self.operand(inst.word(1)?)?;
            ensure!(
                matches!(sampler.ty.kind, Kind::Sampler),
                "the second operand is not a sampler"
            );
            ensure!(matches!(ty.kind, Kind::SampledImage(_)), "the result is not a sampled image");
            fields.extend(self.fields(sampler)?);
        } else {
            ensure!(matches!(ty.kind, Kind::Image(_)), "the result is not an image");
        }
        Ok(self.join_fields(ty, &fields)?.data)
    }

    /// Starts a call on an image, a sampled image, or a pointer to an image.
    fn image(&self, id: Id, op: ImageOp) -> Result<ImageCall<'a>> {
        let operand = self.operand(id)?;
        let (ty, image, sampler) = match (operand.data, operand.ty.kind) {
            (Data::Pointer(pointer), _) => match (pointer.base, pointer.pointee.kind) {
                (Base::Descriptor(handle), Kind::Image(ty)) => (ty, handle, None),
                _ => return Err(invalid!("%{id} does not point to an image descriptor")),
            },
            (_, Kind::Image(ty) | Kind::SampledImage(ty)) => {
                let fields = self.fields(operand)?;
                let handle = |at: usize| Handle { resource: fields[at], element: fields[at + 1] };
                (ty, handle(0), (fields.len() > 2).then(|| handle(2)))
            }
            _ => return Err(invalid!("%{id} is not an image")),
        };
        let (mut shape, mut operands) = (shape_of(ty)?, ImageOperands::default());
        if ty.dim == Dim::DimSubpassData {
            self.expect_fragment()?;
            ensure!(op == ImageOp::Load, "an input attachment can only be read");
            (shape.arrayed, shape.format) = (self.multiview, ImageFormat::Unknown);
            operands.coordinates = Some(self.own_texel());
        }
        if let ImageOp::Sample | ImageOp::Gather(_) | ImageOp::LevelOfDetail = op {
            let has_filter = !shape.multisampled && shape.dimension != Dimension::Buffer;
            ensure!(sampler.is_some() && has_filter, "%{id} cannot be sampled");
            operands.sampler = sampler;
        }
        let coherent = matches!(op, ImageOp::Load | ImageOp::Store) && self.may_be_coherent(image);
        Ok(ImageCall { op, shape, coherent, implicit: false, residency: false, image, operands })
    }

    /// Inside a function, a parameter may stand for any image of the shader.
    fn may_be_coherent(&self, image: Handle<'a>) -> bool {
        let resources = &self.reflection.resources;
        match image.resource.as_u64() {
            Some(index) => {
                resources.get(index as usize).is_some_and(|only| only.qualifiers.coherent)
            }
            None => resources.iter().any(|any| any.qualifiers.coherent && !any.kind.is_buffer()),
        }
    }

    /// Starts a call on the texel that the first two operands of `inst` name.
    fn texel(&self, inst: Instruction<'a>, op: ImageOp) -> Result<ImageCall<'a>> {
        let mut call = self.image(inst.word(0)?, op)?;
        let count = call.shape.axes() + u32::from(call.shape.is_layered());
        if call.operands.coordinates.is_none() {
            call.operands.coordinates = Some(self.leading_ints(self.int(inst.word(1)?)?, count)?);
        }
        Ok(call)
    }

    /// Four channels of the width that image calls have for `ty`.
    fn texel_type(&self, ty: Type<'a>) -> Result<Type<'a>> {
        let channel = ty.scalar();
        ensure!(!channel.is_bool() && ty.lanes() <= 4, "{ty:?} is not the type of a texel");
        Ok(match channel.bits() {
            _ if channel.is_float() => self.b.f32(),
            64 => channel,
            _ => self.b.i32(),
        }
        .vector(4))
    }

    /// The leading components of `value`, as `ty`.
    fn narrow(&self, value: Value<'a>, ty: Type<'a>) -> Value<'a> {
        let leading = self.b.vector(&self.b.lanes(value)[..ty.lanes() as usize]);
        self.b.resize_number(leading, ty, true)
    }

    /// A texel with the components of `value`, and then zeros.
    fn widen(&self, value: Value<'a>, signed: bool) -> Result<Value<'a>> {
        let channel = self.texel_type(value.ty())?.scalar();
        let wide = self.b.resize_number(value, value.ty().with_scalar(channel), signed);
        let mut channels = self.b.lanes(wide);
        channels.resize(4, channel.zero());
        Ok(self.b.vector(&channels))
    }

    fn read_texel(&self, call: ImageCall<'a>, ty: Type<'a>) -> Result<Value<'a>> {
        Ok(self.narrow(call.build(self.b, self.texel_type(ty)?), ty))
    }

    fn read_wanted(&self, call: ImageCall<'a>, wanted: Wanted<'a>) -> Result<Value<'a>> {
        match wanted.residency {
            true => Ok(ImageCall { residency: true, ..call }.build(self.b, self.b.i32())),
            false => self.read_texel(call, wanted.ty),
        }
    }

    fn image_read(&mut self, inst: Instruction<'a>, wanted: Wanted<'a>) -> Result<Value<'a>> {
        let mut call = self.texel(inst, ImageOp::Load)?;
        self.add_image_operands(&mut call, inst.rest(2))?;
        self.read_wanted(call, wanted)
    }

    pub(super) fn image_write(&mut self, inst: Instruction<'a>) -> Result<()> {
        let (mut call, texel) = (self.texel(inst, ImageOp::Store)?, self.value(inst.word(2)?)?);
        self.add_image_operands(&mut call, inst.rest(3))?;
        call.operands.value = Some(self.widen(texel, call.shape.signed)?);
        call.build(self.b, self.b.void());
        Ok(())
    }

    pub(super) fn image_atomic(
        &mut self,
        texel: Instruction<'a>,
        access: Atomic<'a>,
        ty: Type<'a>,
    ) -> Result<Value<'a>> {
        if self.texel_type(ty)?.scalar() != ty {
            return Err(Error::unsupported(format!("an image atomic on {ty:?}")));
        }
        let (op, value, expected) = match access {
            Atomic::Load => (ImageOp::Load, None, None),
            Atomic::Store(value) => (ImageOp::Store, Some(self.widen(value, false)?), None),
            Atomic::Modify(op, value) => (ImageOp::Atomic(op), Some(value), None),
            Atomic::CompareExchange { expected, new } => {
                (ImageOp::CompareExchange, Some(new), Some(expected))
            }
        };
        let mut call = ImageCall { coherent: true, ..self.texel(texel, op)? };
        let sample = Some(self.int32(texel.word(2)?)?).filter(|_| call.shape.multisampled);
        call.operands = ImageOperands { sample, value, expected, ..call.operands };
        match op {
            ImageOp::Load => self.read_texel(call, ty),
            ImageOp::Store => Ok(call.build(self.b, self.b.void())),
            _ => Ok(call.build(self.b, ty)),
        }
    }

    fn image_sample(&mut self, inst: Instruction<'a>, wanted: Wanted<'a>) -> Result<Value<'a>> {
        use Op::*;
        let (compares, projects) = match inst.op {
            ImageSampleDrefExplicitLod | ImageSampleDrefImplicitLod => (true, false),
            ImageSampleProjExplicitLod | ImageSampleProjImplicitLod => (false, true),
            ImageSampleProjDrefExplicitLod | ImageSampleProjDrefImplicitLod => (true, true),
            _ => (false, false),
        };
        let mut call = self.sampling(inst, ImageOp::Sample, compares.then_some(wanted.ty))?;
        if projects {
            ensure!(!call.shape.is_layered(), "an array or a cube has no projective coordinates");
            let (b, axes) = (self.b, call.shape.axes());
            let divisor = b.lane(self.leading_floats(inst.word(1)?, axes + 1)?, axes);
            let divide = |value| {
                b.vector(
                    &b.lanes(value)
                        .into_iter()
                        .map(|part| b.fdiv(part, divisor))
                        .collect::<Vec<_>>(),
                )
            };
            call.operands.coordinates = call.operands.coordinates.map(divide);
            call.operands.reference = call.operands.reference.map(divide);
        }
        if has_implicit_level(inst.op) {
            self.take_level_from_quad(inst, &mut call)?;
        }
        self.add_image_operands(&mut call, inst.rest(2 + usize::from(compares)))?;
        let ImageOperands { lod, gradients, .. } = call.operands;
        ensure!(
            call.implicit || lod.is_some() != gradients.is_some(),
            "just one of Lod and Grad must be given"
        );
        self.read_wanted(call, wanted)
    }

    fn image_level_of_detail(&self, inst: Instruction<'a>, ty: Type<'a>) -> Result<Value<'a>> {
        ensure!(ty.scalar().is_float() && ty.lanes() == 2, "the result is not two floats");
        let mut call = self.image(inst.word(0)?, ImageOp::LevelOfDetail)?;
        let coordinates = self.leading_floats(inst.word(1)?, call.shape.sampling_axes())?;
        call.operands.coordinates = Some(coordinates);
        self.take_level_from_quad(inst, &mut call)?;
        self.read_texel(call, ty)
    }

    /// Fragments leave that to the target. Others say how the coordinates, but for the layer, change.
    fn take_level_from_quad(&self, inst: Instruction<'a>, call: &mut ImageCall<'a>) -> Result<()> {
        call.implicit = self.shader.stage == Stage::Fragment;
        if let Some(all) = call.operands.coordinates.filter(|_| !call.implicit) {
            let position = self.b.vector(&self.b.lanes(all)[..call.shape.sampling_axes() as usize]);
            call.operands.gradients = Some(self.gradients(inst, position)?);
        }
        Ok(())
    }

    /// Starts a call with a sampler. `compared` is the result type of a depth comparison.
    fn sampling(
        &self,
        inst: Instruction<'a>,
        op: ImageOp,
        compared: Option<Type<'a>>,
    ) -> Result<ImageCall<'a>> {
        let mut call = self.image(inst.word(0)?, op)?;
        let count = call.shape.sampling_axes() + u32::from(call.shape.arrayed);
        call.operands.coordinates = Some(self.leading_floats(inst.word(1)?, count)?);
        if let Some(ty) = compared {
            let has_depth = ty.scalar().is_float() && call.shape.dimension != Dimension::Three;
            ensure!(has_depth, "a 3D or integer image has no depth to compare with");
            call.operands.reference = Some(self.leading_floats(inst.word(2)?, 1)?);
        }
        Ok(call)
    }

    fn image_gather(&mut self, inst: Instruction<'a>, wanted: Wanted<'a>) -> Result<Value<'a>> {
        let (compares, ty) = (inst.op == Op::ImageDrefGather, wanted.ty);
        let channel = if compares { 0 } else { self.constant_u32(inst.word(2)?)? };
        ensure!(
            channel < 4 && ty.lanes() == 4,
            "a gather reads one of four channels from four texels"
        );
        let mut call = self.sampling(inst, ImageOp::Gather(channel), compares.then_some(ty))?;
        ensure!(call.shape.axes() == 2, "a gather needs a 2D image or a cube");
        let Some(offsets) = self.add_image_operands(&mut call, inst.rest(3))? else {
            return self.read_wanted(call, wanted);
        };
        let b = self.b;
        let at = |offset| {
            let operands = ImageOperands { offset: Some(offset), ..call.operands };
            // The last texel of a gather is the one at its own offset.
            Ok(b.lane(self.read_wanted(ImageCall { operands, ..call }, wanted)?, 3))
        };
        let parts = offsets.into_iter().map(at).collect::<Result<Vec<_>>>()?;
        Ok(match wanted.residency {
            true => parts.into_iter().fold(b.u32(0), |all, one| b.or(all, one)),
            false => b.vector(&parts),
        })
    }

    fn image_query(&self, inst: Instruction<'a>, ty: Type<'a>) -> Result<Value<'a>> {
        let op = match inst.op {
            Op::ImageQueryLevels => ImageOp::Levels,
            Op::ImageQuerySamples => ImageOp::Samples,
            _ => ImageOp::Size,
        };
        let mut call = self.image(inst.word(0)?, op)?;
        let shape = call.shape;
        let (count, result) = match op {
            ImageOp::Size => (shape.axes() + u32::from(shape.arrayed), self.b.i32().vector(4)),
            _ => (1, self.b.i32()),
        };
        let is_int = ty.scalar().is_int() && !ty.scalar().is_bool();
        ensure!(is_int && ty.lanes() == count, "the result is not {count} integers");
        ensure!(
            op == ImageOp::Size || shape.dimension != Dimension::Buffer,
            "a buffer has only a size"
        );
        if inst.op == Op::ImageQuerySizeLod {
            call.operands.lod = Some(self.int32(inst.word(1)?)?);
        }
        Ok(self.narrow(call.build(self.b, result), ty))
    }
}

fn shape_of(ty: ImageType) -> Result<ImageShape> {
    let ImageType { arrayed, multisampled, signed, .. } = ty;
    let dimension = match ty.dim {
        Dim::Dim1D => Dimension::One,
        Dim::Dim2D | Dim::DimRect | Dim::DimSubpassData => Dimension::Two,
        Dim::Dim3D => Dimension::Three,
        Dim::DimCube => Dimension::Cube,
        Dim::DimBuffer => Dimension::Buffer,
        _ => return Err(Error::unsupported("a tile image")),
    };
    ensure!(!multisampled || dimension == Dimension::Two, "only 2D images can be multisampled");
    let has_no_layers = matches!(dimension, Dimension::Three | Dimension::Buffer);
    ensure!(!(arrayed && has_no_layers), "3D images and buffers cannot be arrayed");
    let format = if ty.sampled == 2 { ty.format } else { ImageFormat::Unknown };
    Ok(ImageShape { dimension, arrayed, multisampled, signed, format })
}
