//! Image calls, as SPIR-V's own image instructions.

use super::access::Update;
use super::emitter::{Emitter, unexpected};
use super::scalar::{Kind, Scalar, U32};
use super::writer::{Writer, ids};
use crate::Result;
use crate::ir::{Dimension, Handle, ImageCall, ImageOp, ImageShape, Value};
use crate::model::ResourceKind;
use rspirv::dr::Operand;
use spirv::{Capability, Dim, ImageFormat, ImageOperands, Op, Scope, StorageClass, Word};

/// The image of one call.
#[derive(Clone, Copy)]
struct Image {
    ty: Word,
    /// The type of a texel's components, and their kind.
    component: Word,
    kind: Kind,
    storage: bool,
    is_attachment: bool,
}

impl Image {
    /// Gives the lanes of a value the components' type, which may be signed.
    fn cast(self, w: &Writer, lanes: &[Scalar]) -> Word {
        let ty = w.vector_type(self.component, lanes.len());
        if self.component == w.ty(self.kind) {
            w.compose(lanes)
        } else {
            w.compute(Op::Bitcast, ty, ids(&[w.compose(lanes)]))
        }
    }

    /// Takes apart a result that has `lanes` components.
    fn split(self, w: &Writer, result: Word, lanes: usize) -> Vec<Scalar> {
        let ty = w.vector_type(w.ty(self.kind), lanes);
        let result = if self.component == w.ty(self.kind) {
            result
        } else {
            w.compute(Op::Bitcast, ty, ids(&[result]))
        };
        lanes_of(w, self.kind, result, lanes)
    }
}

fn lanes_of(w: &Writer, kind: Kind, vector: Word, lanes: usize) -> Vec<Scalar> {
    match lanes {
        1 => vec![Scalar { id: vector, kind }],
        _ => (0..lanes as u32).map(|lane| w.extract(kind, vector, lane)).collect(),
    }
}

impl<'c> Emitter<'_, 'c> {
    pub fn image(&mut self, call: &ImageCall<'c>, instruction: Value<'c>) -> Result<Vec<Scalar>> {
        let (w, image) = (self.w, self.declare_image(call, instruction)?);
        let required = |operand: Option<Value<'c>>| operand.ok_or_else(|| unexpected(instruction));
        if call.op.is_query() {
            return self.query(call, image, instruction.ty().lanes() as usize);
        }
        let coordinates = match image.is_attachment {
            true => w.declare(
                Op::ConstantNull,
                Some(w.vector_type(w.integer_type(32, true), 2)),
                Vec::new(),
            ),
            false => self.vector(required(call.operands.coordinates)?)?,
        };
        let update = match call.op {
            ImageOp::LevelOfDetail => {
                w.require(Capability::ImageQuery);
                if !call.implicit {
                    w.require_derivatives();
                }
                let arguments = ids(&[self.load_image(call, image)?, coordinates]);
                let levels =
                    w.compute(Op::ImageQueryLod, w.vector_type(image.component, 2), arguments);
                return Ok(image.split(w, levels, 2).repeat(2));
            }
            ImageOp::Atomic(op) => {
                Update::Combine(op, self.scalar(required(call.operands.value)?)?)
            }
            ImageOp::CompareExchange => Update::Replace {
                expected: self.scalar(required(call.operands.expected)?)?,
                new: self.scalar(required(call.operands.value)?)?,
            },
            ImageOp::Store => {
                let texel = image.cast(w, &self.scalars(required(call.operands.value)?)?);
                let arguments = ids(&[self.load_image(call, image)?, coordinates, texel]);
                w.perform(Op::ImageWrite, [arguments, self.image_operands(call, image)?].concat());
                return Ok(Vec::new());
            }
            _ => return self.read(call, image, coordinates),
        };
        let sample = call.operands.sample.map_or(Ok(w.u32(0)), |sample| self.scalar(sample))?;
        let arguments = ids(&[self.descriptor(call.image, image.ty)?, coordinates, sample.id]);
        let pointer = w.compute(
            Op::ImageTexelPointer,
            w.pointer_type(StorageClass::Image, image.component),
            arguments,
        );
        let pointer = self.mark(call.image, pointer)?;
        let old = update.perform(w, pointer, Scope::QueueFamily, image.component, |value| {
            image.cast(w, &[value])
        });
        Ok(image.split(w, old, 1))
    }

    fn vector(&mut self, value: Value<'c>) -> Result<Word> {
        Ok(self.w.compose(&self.scalars(value)?))
    }

    fn resource(&self, handle: Handle<'c>) -> Result<(usize, ResourceKind)> {
        let index = handle.resource.as_u64().ok_or_else(|| unexpected(handle.resource))? as usize;
        Ok((index, self.memories.reflection.resources[index].kind))
    }

    fn declare_image(&self, call: &ImageCall<'c>, instruction: Value<'c>) -> Result<Image> {
        let is_attachment = self.memories.attachment_index(self.resource(call.image)?.0).is_some();
        let (w, shape) =
            (self.w, ImageShape { arrayed: call.shape.arrayed && !is_attachment, ..call.shape });
        let storage = matches!(
            self.resource(call.image)?.1,
            ResourceKind::StorageImage | ResourceKind::StorageTexelBuffer
        );
        // A query says nothing about the texels, so it takes a type that fits any image.
        let (kind, signed, format) = match call.op {
            op if op.is_query() => (Kind::Float(32), false, ImageFormat::Unknown),
            _ if call.residency => (
                if shape.signed { U32 } else { Kind::Float(32) },
                shape.signed,
                ImageFormat::Unknown,
            ),
            _ => (
                Kind::of(call.operands.value.unwrap_or(instruction).ty()),
                shape.signed,
                shape.format,
            ),
        };
        let component =
            if let Kind::Int(bits) = kind { w.integer_type(bits, signed) } else { w.ty(kind) };
        let (dimension, capability) = match is_attachment {
            true => (Dim::DimSubpassData, Capability::InputAttachment),
            false => dimension(shape, storage),
        };
        let needs = [
            (true, capability),
            (kind.bits() == 64, Capability::Int64ImageEXT),
            (storage && shape.multisampled, Capability::StorageImageMultisample),
            (storage && shape.multisampled && shape.arrayed, Capability::ImageMSArray),
            (format != ImageFormat::Unknown, Capability::StorageImageExtendedFormats),
            (
                storage && format == ImageFormat::Unknown && call.op == ImageOp::Load,
                Capability::StorageImageReadWithoutFormat,
            ),
            (
                format == ImageFormat::Unknown && call.op == ImageOp::Store,
                Capability::StorageImageWriteWithoutFormat,
            ),
        ];
        needs
            .into_iter()
            .filter(|&(needed, _)| needed)
            .for_each(|(_, capability)| w.require(capability));
        let flags = [
            0,
            shape.arrayed.into(),
            shape.multisampled.into(),
            1 + u32::from(storage || is_attachment),
        ]
        .map(Operand::LiteralBit32);
        let operands =
            [ids(&[component]), vec![dimension.into()], flags.to_vec(), vec![format.into()]];
        Ok(Image {
            ty: w.declare(Op::TypeImage, None, operands.concat()),
            component,
            kind,
            storage,
            is_attachment,
        })
    }

    /// A pointer to a descriptor of type `ty`.
    fn descriptor(&mut self, handle: Handle<'c>, ty: Word) -> Result<Word> {
        let (resource, element, class) = (
            self.resource(handle)?.0,
            self.element(handle.element)?,
            StorageClass::UniformConstant,
        );
        let variable = *self
            .handles
            .entry((resource, ty))
            .or_insert_with(|| self.memories.bind(resource, class, ty));
        Ok(self.memories.descriptor_chain(
            resource,
            self.w.pointer_type(class, ty),
            variable,
            element,
            &[],
        ))
    }

    fn mark(&mut self, handle: Handle<'c>, id: Word) -> Result<Word> {
        let element = self.element(handle.element)?;
        Ok(self.memories.mark_varying(self.resource(handle)?.0, element, id))
    }

    fn load_descriptor(&mut self, handle: Handle<'c>, ty: Word) -> Result<Word> {
        let pointer = self.descriptor(handle, ty)?;
        self.mark(handle, self.w.compute(Op::Load, ty, ids(&[pointer])))
    }

    /// The image, joined with the sampler if the call has one.
    fn load_image(&mut self, call: &ImageCall<'c>, image: Image) -> Result<Word> {
        let w = self.w;
        let sampled_type = || w.declare(Op::TypeSampledImage, None, ids(&[image.ty]));
        let bare = if self.resource(call.image)?.1 == ResourceKind::CombinedImageSampler {
            let combined = self.load_descriptor(call.image, sampled_type())?;
            if call.operands.sampler == Some(call.image) {
                return Ok(combined);
            }
            self.mark(call.image, w.compute(Op::Image, image.ty, ids(&[combined])))?
        } else {
            self.load_descriptor(call.image, image.ty)?
        };
        let Some(handle) = call.operands.sampler else { return Ok(bare) };
        let sampler = self.load_descriptor(handle, w.declare(Op::TypeSampler, None, Vec::new()))?;
        let joined = w.compute(Op::SampledImage, sampled_type(), ids(&[bare, sampler]));
        self.mark(if call.image.element.is_constant() { handle } else { call.image }, joined)
    }

    fn read(
        &mut self,
        call: &ImageCall<'c>,
        image: Image,
        coordinates: Word,
    ) -> Result<Vec<Scalar>> {
        let w = self.w;
        let reference = call.operands.reference.map(|depth| self.scalar(depth)).transpose()?;
        let (ops, extra, lanes) = match (call.op, reference, call.implicit) {
            (ImageOp::Sample, None, false) => {
                ([Op::ImageSampleExplicitLod, Op::ImageSparseSampleExplicitLod], None, 4)
            }
            (ImageOp::Sample, None, true) => {
                ([Op::ImageSampleImplicitLod, Op::ImageSparseSampleImplicitLod], None, 4)
            }
            (ImageOp::Sample, _, false) => (
                [Op::ImageSampleDrefExplicitLod, Op::ImageSparseSampleDrefExplicitLod],
                reference,
                1,
            ),
            (ImageOp::Sample, _, true) => (
                [Op::ImageSampleDrefImplicitLod, Op::ImageSparseSampleDrefImplicitLod],
                reference,
                1,
            ),
            (ImageOp::Gather(channel), None, _) => {
                ([Op::ImageGather, Op::ImageSparseGather], Some(w.u32(channel)), 4)
            }
            (ImageOp::Gather(_), ..) => {
                ([Op::ImageDrefGather, Op::ImageSparseDrefGather], reference, 4)
            }
            _ if image.storage || image.is_attachment => {
                ([Op::ImageRead, Op::ImageSparseRead], None, 4)
            }
            _ => ([Op::ImageFetch, Op::ImageSparseFetch], None, 4),
        };
        let mut arguments = ids(&[self.load_image(call, image)?, coordinates]);
        arguments.extend(extra.map(|extra| Operand::IdRef(extra.id)));
        arguments.extend(self.image_operands(call, image)?);
        let (op, ty) = (ops[usize::from(call.residency)], w.vector_type(image.component, lanes));
        if call.residency {
            w.require(Capability::SparseResidency);
            let both =
                w.compute(op, w.declare(Op::TypeStruct, None, ids(&[w.ty(U32), ty])), arguments);
            let is_resident =
                w.op(Op::ImageSparseTexelsResident, Kind::Bool, &[w.extract(U32, both, 0)]);
            return Ok(vec![w.select(is_resident, w.u32(0), w.u32(1))]);
        }
        let mut texel = image.split(w, w.compute(op, ty, arguments), lanes);
        texel.resize(4, texel[0]);
        Ok(texel)
    }

    /// The optional operands, in the order of their bits.
    fn image_operands(&mut self, call: &ImageCall<'c>, image: Image) -> Result<Vec<Operand>> {
        let (w, given) = (self.w, call.operands);
        let (mut mask, mut arguments) = (ImageOperands::empty(), Vec::new());
        let constant_offset = given.offset.is_some_and(Value::is_constant);
        let optional = [
            (
                if call.implicit { ImageOperands::BIAS } else { ImageOperands::LOD },
                given.lod.filter(|_| has_levels(call.shape, image)),
            ),
            (ImageOperands::GRAD, given.gradients.map(|[x, _]| x)),
            (ImageOperands::GRAD, given.gradients.map(|[_, y]| y)),
            (
                if constant_offset { ImageOperands::CONST_OFFSET } else { ImageOperands::OFFSET },
                given.offset,
            ),
            (ImageOperands::SAMPLE, given.sample),
            (ImageOperands::MIN_LOD, given.min_lod),
        ];
        for (bit, value) in optional.into_iter().filter_map(|(bit, value)| Some((bit, value?))) {
            mask |= bit;
            arguments.push(if bit == ImageOperands::CONST_OFFSET {
                constant_offsets(w, value)
            } else {
                self.vector(value)?
            });
        }
        for (bit, capability) in [
            (ImageOperands::OFFSET, Capability::ImageGatherExtended),
            (ImageOperands::MIN_LOD, Capability::MinLod),
        ] {
            if mask.contains(bit) {
                w.require(capability);
            }
        }
        if matches!(call.op, ImageOp::Gather(_)) && given.lod.is_some() {
            w.require(Capability::ImageGatherBiasLodAMD);
        }
        mask.set(ImageOperands::NON_PRIVATE_TEXEL, image.storage);
        if image.storage && call.coherent {
            let store = call.op == ImageOp::Store;
            mask |= if store {
                ImageOperands::MAKE_TEXEL_AVAILABLE
            } else {
                ImageOperands::MAKE_TEXEL_VISIBLE
            };
            mask |= ImageOperands::VOLATILE_TEXEL;
            arguments.push(w.scope(Scope::QueueFamily).id);
        }
        Ok([vec![mask.into()], ids(&arguments)].concat())
    }

    fn query(&mut self, call: &ImageCall<'c>, image: Image, lanes: usize) -> Result<Vec<Scalar>> {
        let (w, shape) = (self.w, call.shape);
        w.require(Capability::ImageQuery);
        let mut arguments = vec![self.load_image(call, image)?];
        let extent = shape.axes() as usize + usize::from(shape.arrayed);
        let (op, count) = match call.op {
            ImageOp::Levels => (Op::ImageQueryLevels, 1),
            ImageOp::Samples => (Op::ImageQuerySamples, 1),
            _ if has_levels(shape, image) => {
                arguments.push(call.operands.lod.map_or(Ok(w.u32(0)), |lod| self.scalar(lod))?.id);
                (Op::ImageQuerySizeLod, extent)
            }
            _ => (Op::ImageQuerySize, extent),
        };
        let mut values = lanes_of(
            w,
            U32,
            w.compute(op, w.vector_type(w.ty(U32), count), ids(&arguments)),
            count,
        );
        values.resize(lanes, w.u32(0));
        Ok(values)
    }
}

fn has_levels(shape: ImageShape, image: Image) -> bool {
    !image.storage
        && !image.is_attachment
        && !shape.multisampled
        && shape.dimension != Dimension::Buffer
}

fn constant_offsets(w: &Writer, offsets: Value<'_>) -> Word {
    let int = w.integer_type(32, true);
    let constant = |offset: Value<'_>| {
        w.declare(Op::Constant, Some(int), vec![(offset.as_u64().unwrap_or(0) as u32).into()])
    };
    if !offsets.ty().is_vector() {
        return constant(offsets);
    }
    let lanes: Vec<_> = (0..).map_while(|lane| offsets.element(lane)).map(constant).collect();
    w.declare(Op::ConstantComposite, Some(w.vector_type(int, lanes.len())), ids(&lanes))
}

/// The dimensionality, and the capability that an image of this shape needs.
fn dimension(shape: ImageShape, storage: bool) -> (Dim, Capability) {
    let either = |sampled, stored| if storage { stored } else { sampled };
    match shape.dimension {
        Dimension::One => (Dim::Dim1D, either(Capability::Sampled1D, Capability::Image1D)),
        Dimension::Two => (Dim::Dim2D, Capability::Shader),
        Dimension::Three => (Dim::Dim3D, Capability::Shader),
        Dimension::Cube if shape.arrayed => {
            (Dim::DimCube, either(Capability::SampledCubeArray, Capability::ImageCubeArray))
        }
        Dimension::Cube => (Dim::DimCube, Capability::Shader),
        Dimension::Buffer => {
            (Dim::DimBuffer, either(Capability::SampledBuffer, Capability::ImageBuffer))
        }
    }
}
