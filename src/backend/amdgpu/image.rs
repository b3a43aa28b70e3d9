//! Images and texel buffers, without a sampler. The descriptor holds the format and the extent, so
//! the hardware converts texels and checks coordinates.

use super::atomic::Location;
use super::calls::{Lowering, malformed};
use super::descriptor::{Flag, Part};
use super::shield::copy_until_combined;
use crate::Result;
use crate::ir::{Builder, Dimension, ImageCall, ImageOp, ImageShape, Type, Value};
use spirv::ImageFormat;

/// The mask of all four channels.
pub const RGBA: u32 = 0b1111;

const COMPRESS_WRITES: Flag = Flag { dword: 6, bit: 20 };

/// The format in dword 1 of an FMASK's descriptor, which is zero if the image has none.
const FMASK_FORMAT: u32 = 0x3f << 20;
const FMASK_BITS_PER_SAMPLE: u32 = 4;

/// A texel of an image or of a texel buffer.
struct Texel<'c> {
    /// LLVM's name for the image's dimensionality; `None` for a texel buffer.
    dimension: Option<&'static str>,
    /// The coordinates, with the sample or the level last.
    position: Vec<Value<'c>>,
    has_level: bool,
    descriptor: Value<'c>,
}

impl<'c> Lowering<'_, 'c> {
    pub fn image(&mut self, image: &ImageCall<'c>, call: Value<'c>) -> Result<Value<'c>> {
        let is_buffer = image.shape.dimension == Dimension::Buffer;
        let part = if is_buffer { Part::Buffer } else { Part::Image };
        let (b, descriptor) = (self.b, self.descriptor(image.image, part)?);
        let reads = matches!(image.op, ImageOp::Load | ImageOp::Sample | ImageOp::Gather(_));
        let descriptor =
            if reads && !is_buffer { self.for_reading(descriptor) } else { descriptor };
        let operands = &image.operands;
        let value = || required(operands.value);
        let texel = || self.texel(image, descriptor);
        let result = match image.op {
            ImageOp::Sample | ImageOp::Gather(_) => self.sample(image, descriptor, call.ty())?,
            ImageOp::LevelOfDetail => self.level_of_detail(image, descriptor)?,
            ImageOp::Load => {
                let mut texel = texel()?;
                if image.shape.multisampled {
                    texel = self.through_fmask(image, texel)?;
                }
                self.load_texel(&texel, call.ty(), image)
            }
            ImageOp::Store => {
                let value = stored_channels(b, value()?, image.shape.format);
                self.store_texel(&texel()?, value, image.coherent)
            }
            ImageOp::Atomic(op) => self.atomic(call, &self.location(&texel()?), op, value()?),
            ImageOp::CompareExchange => {
                self.location(&texel()?).compare_exchange(b, required(operands.expected)?, value()?)
            }
            ImageOp::Size if is_buffer => {
                b.insert_element(call.ty().zero(), b.lane(descriptor, 2), b.u32(0))
            }
            ImageOp::Size => self.size(image.shape, descriptor, operands.lod.unwrap_or(b.u32(0))),
            ImageOp::Levels => b.lane(self.query(image.shape, descriptor, b.u32(0)), 3),
            ImageOp::Samples => self.samples(descriptor),
        };
        // LLVM would let the texture unit convert to halves, which need not round to the nearest.
        let may_be_narrowed = reads && self.makes_halves && result.ty().scalar().is_float();
        Ok(if may_be_narrowed { copy_until_combined(b, result) } else { result })
    }

    fn for_reading(&self, descriptor: Value<'c>) -> Value<'c> {
        match self.plan.gpu.has_compressed_read_bug() {
            true => COMPRESS_WRITES.cleared_in(self.b, descriptor),
            false => descriptor,
        }
    }

    /// Replaces the sample of `texel` by the place where the image keeps that sample's colour.
    fn through_fmask(&mut self, image: &ImageCall<'c>, mut texel: Texel<'c>) -> Result<Texel<'c>> {
        let Some(descriptor) = self.fmask_descriptor(image.image)? else { return Ok(texel) };
        let (b, sample) = (self.b, required(texel.position.pop())?);
        let entry = Texel {
            dimension: Some(self.dimension(ImageShape { multisampled: false, ..image.shape })),
            position: texel.position.clone(),
            has_level: false,
            descriptor: self.for_reading(descriptor),
        };
        let places = b.bitcast(self.transfer(&entry, b.f32(), None, b.u32(0)), b.i32());
        let first_bit = b.and(b.mul(sample, b.u32(FMASK_BITS_PER_SAMPLE)), b.u32(31));
        let place = b.and(b.lshr(places, first_bit), b.u32((1 << FMASK_BITS_PER_SAMPLE) - 1));
        let has_fmask = b.is_nonzero(b.and(b.lane(descriptor, 1), b.u32(FMASK_FORMAT)));
        texel.position.push(b.select(has_fmask, place, sample));
        Ok(texel)
    }

    /// Whether a 1D image lies in memory as a 2D image of one row, and is addressed as one.
    pub fn is_widened(&self, shape: ImageShape) -> bool {
        shape.dimension == Dimension::One && self.plan.gpu.widens_1d_images()
    }

    pub fn dimension(&self, shape: ImageShape) -> &'static str {
        let dimension = if self.is_widened(shape) { Dimension::Two } else { shape.dimension };
        match (dimension, shape.arrayed, shape.multisampled) {
            (Dimension::One | Dimension::Buffer, false, _) => "1d",
            (Dimension::One | Dimension::Buffer, true, _) => "1darray",
            (Dimension::Two, false, false) => "2d",
            (Dimension::Two, true, false) => "2darray",
            (Dimension::Two, false, true) => "2dmsaa",
            (Dimension::Two, true, true) => "2darraymsaa",
            (Dimension::Three, ..) => "3d",
            (Dimension::Cube, ..) => "cube",
        }
    }

    fn texel(&self, image: &ImageCall<'c>, descriptor: Value<'c>) -> Result<Texel<'c>> {
        let (b, shape, operands) = (self.b, image.shape, &image.operands);
        let is_image = shape.dimension != Dimension::Buffer;
        let level = operands.lod.filter(|lod| is_image && !shape.multisampled && !lod.is_zero());
        let mut position = b.lanes(required(operands.coordinates)?);
        if self.is_widened(shape) {
            position.insert(1, b.u32(0));
        }
        position.extend(shape.multisampled.then(|| operands.sample.unwrap_or(b.u32(0))).or(level));
        let dimension = is_image.then(|| self.dimension(shape));
        Ok(Texel { dimension, position, has_level: level.is_some(), descriptor })
    }

    /// The overloaded types and the arguments with which every intrinsic on a texel ends.
    fn address(
        &self,
        texel: &Texel<'c>,
        policy: Value<'c>,
        reports_residency: bool,
    ) -> (Vec<Type<'c>>, Vec<Value<'c>>) {
        let (b, zero) = (self.b, self.b.u32(0));
        match texel.dimension {
            Some(_) => {
                let reports = b.u32(reports_residency.into());
                let arguments =
                    [&texel.position[..], &[texel.descriptor, reports, policy]].concat();
                (vec![b.i32(), texel.descriptor.ty()], arguments)
            }
            None => (Vec::new(), vec![texel.descriptor, texel.position[0], zero, zero, policy]),
        }
    }

    /// Loads `data`, or stores it if it is a value.
    fn transfer(
        &self,
        texel: &Texel<'c>,
        ty: Type<'c>,
        stored: Option<Value<'c>>,
        policy: Value<'c>,
    ) -> Value<'c> {
        let verb = if stored.is_some() { "store" } else { "load" };
        let level = if texel.has_level { ".mip" } else { "" };
        let name = match texel.dimension {
            Some(dimension) => format!("amdgcn.image.{verb}{level}.{dimension}"),
            None => format!("amdgcn.struct.buffer.{verb}.format"),
        };
        let channels = texel.dimension.map(|_| self.b.u32((1 << ty.lanes()) - 1));
        let (overloads, address) = self.address(texel, policy, ty.is_struct());
        let arguments: Vec<_> = stored.into_iter().chain(channels).chain(address).collect();
        self.b.call_intrinsic(&name, &[&[ty], &overloads[..]].concat(), &arguments)
    }

    /// A 64-bit texel has one channel, which the hardware sees as two.
    fn load_texel(&self, texel: &Texel<'c>, ty: Type<'c>, image: &ImageCall<'c>) -> Value<'c> {
        let (b, policy) = (self.b, self.begin_load(image.coherent));
        if image.residency {
            return b
                .extract_value(self.transfer(texel, read_type(b, b.f32(), true), None, policy), 1);
        }
        let load = |channels| self.transfer(texel, b.f32().vector(channels), None, policy);
        if ty.scalar().bits() == 64 {
            return b.vector(&[b.bitcast(load(2), b.i64()), b.u64(0), b.u64(0), b.u64(1)]);
        }
        b.bitcast(load(4), ty)
    }

    fn store_texel(&self, texel: &Texel<'c>, value: Value<'c>, is_coherent: bool) -> Value<'c> {
        let b = self.b;
        let count = value.ty().bits() / 32;
        let channels = b.bitcast(value, b.f32().times(count));
        self.transfer(texel, channels.ty(), Some(channels), self.store_policy(is_coherent))
    }

    fn location(&self, texel: &Texel<'c>) -> Location<'c> {
        let (overloads, address) = self.address(texel, self.store_policy(true), false);
        let family = if texel.dimension.is_some() { "image" } else { "struct.buffer" };
        let suffix = texel.dimension.map(|dimension| format!(".{dimension}")).unwrap_or_default();
        Location { family, suffix, overloads, address }
    }

    /// The width, the height, the depth or the layers, and the levels.
    fn query(&self, shape: ImageShape, descriptor: Value<'c>, level: Value<'c>) -> Value<'c> {
        let b = self.b;
        let name = format!("amdgcn.image.getresinfo.{}", self.dimension(shape));
        let overloads = [b.f32().vector(4), b.i32(), descriptor.ty()];
        let arguments = [b.u32(RGBA), level, descriptor, b.u32(0), b.u32(0)];
        b.bitcast(b.call_intrinsic(&name, &overloads, &arguments), b.i32().vector(4))
    }

    fn size(&self, shape: ImageShape, descriptor: Value<'c>, level: Value<'c>) -> Value<'c> {
        let (b, size) = (self.b, self.query(shape, descriptor, level));
        match shape.dimension {
            Dimension::Cube if shape.arrayed => {
                b.insert_element(size, b.udiv(b.lane(size, 2), b.u32(6)), b.u32(2))
            }
            _ if self.is_widened(shape) => b.swizzle(size, [0, 2, 2, 3]),
            _ => size,
        }
    }

    /// A multisampled image keeps the logarithm of its sample count in place of its last level.
    fn samples(&self, descriptor: Value<'c>) -> Value<'c> {
        let (b, dword) = (self.b, self.b.lane(descriptor, 3));
        let position = self.plan.gpu.last_level_position();
        let logarithm = b.and(b.lshr(dword, b.u32(position)), b.u32(0xf));
        let one_unless_null = b.zext(b.is_nonzero(dword), b.i32());
        b.shl(one_unless_null, logarithm)
    }
}

/// The channels that a format has. Each needs a register, and time on its way to the texture unit.
fn stored_channels<'c>(b: &Builder<'c>, texel: Value<'c>, format: ImageFormat) -> Value<'c> {
    use ImageFormat::*;
    let count = match format {
        _ if texel.ty().scalar().bits() == 64 => 1,
        R32f | R16f | R16 | R8 | R16Snorm | R8Snorm | R32i | R16i | R8i | R32ui | R16ui | R8ui => 1,
        Rg32f | Rg16f | Rg16 | Rg8 | Rg16Snorm | Rg8Snorm | Rg32i | Rg16i | Rg8i | Rg32ui
        | Rg16ui | Rg8ui => 2,
        R11fG11fB10f => 3,
        _ => 4,
    };
    b.vector(&b.lanes(texel)[..count.min(texel.ty().lanes() as usize)])
}

/// What a read gives: the texel, perhaps with a code that is 0 if it was resident.
pub fn read_type<'c>(b: &Builder<'c>, texel: Type<'c>, reports_residency: bool) -> Type<'c> {
    if reports_residency { b.struct_of(&[texel, b.i32()]) } else { texel }
}

pub fn required<T>(operand: Option<T>) -> Result<T> {
    operand.ok_or_else(|| malformed("image call without an operand"))
}
