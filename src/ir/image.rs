//! The `llpc.image.*` calls, as one struct that is built into a call and read back from it.
//!
//! There is a call for each kind of effect. Its arguments are the image's resource and element, the
//! constants that say what it does, and then every operand in a fixed order, with `i1 false` in
//! place of an absent one. See `docs/images.md`.

use super::{AtomicOp, Builder, Call, Function, Type, Value};
use spirv::ImageFormat;

const OPTIONAL_OPERANDS: usize = 12;

/// What an image call does.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ImageOp {
    Load,
    Store,
    CompareExchange,
    Sample,
    Size,
    Levels,
    Samples,
    /// Reads this channel of four texels.
    Gather(u32),
    Atomic(AtomicOp),
}

impl ImageOp {
    fn code(self) -> u32 {
        match self {
            Self::Load => 0,
            Self::Store => 1,
            Self::CompareExchange => 2,
            Self::Sample => 3,
            Self::Size => 4,
            Self::Levels => 5,
            Self::Samples => 6,
            Self::Gather(channel) => 8 + channel,
            Self::Atomic(op) => 12 + op as u32,
        }
    }

    fn from_code(code: u64) -> Option<Self> {
        use ImageOp::*;
        match code {
            8..12 => Some(Gather(code as u32 - 8)),
            12.. => AtomicOp::from_code(code - 12).map(Atomic),
            _ => [Load, Store, CompareExchange, Sample, Size, Levels, Samples]
                .get(code as usize)
                .copied(),
        }
    }
}

/// The dimensionality of an image.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Dimension {
    One,
    Two,
    Three,
    Cube,
    Buffer,
}

/// What the shader's type says about an image.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct ImageShape {
    pub dimension: Dimension,
    pub arrayed: bool,
    pub multisampled: bool,
    /// Whether integer texels are signed.
    pub signed: bool,
    /// `Unknown` unless a storage image names its format.
    pub format: ImageFormat,
}

impl ImageShape {
    /// The axes of one layer or face.
    pub fn axes(self) -> u32 {
        match self.dimension {
            Dimension::One | Dimension::Buffer => 1,
            Dimension::Two | Dimension::Cube => 2,
            Dimension::Three => 3,
        }
    }

    /// The components of a direction or position to sample at, and of each gradient.
    pub fn sampling_axes(self) -> u32 {
        if self.dimension == Dimension::Cube { 3 } else { self.axes() }
    }

    /// Whether integer coordinates end with a layer. The faces of a cube are layers.
    pub fn is_layered(self) -> bool {
        self.arrayed || self.dimension == Dimension::Cube
    }

    fn code(self) -> u32 {
        let bytes = [
            self.dimension as u8,
            self.arrayed.into(),
            u8::from(self.multisampled) | u8::from(self.signed) << 1,
            self.format as u8,
        ];
        u32::from_le_bytes(bytes)
    }

    fn from_code(code: u64) -> Option<Self> {
        use Dimension::*;
        let [dimension, arrayed, flags, format, ..] = code.to_le_bytes();
        Some(Self {
            dimension: *[One, Two, Three, Cube, Buffer].get(usize::from(dimension))?,
            arrayed: arrayed != 0,
            multisampled: flags & 1 != 0,
            signed: flags & 2 != 0,
            format: ImageFormat::from_u32(format.into())?,
        })
    }
}

/// One descriptor of a resource.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Handle<'c> {
    /// An index into `Reflection::resources`. After lowering it is a constant.
    pub resource: Value<'c>,
    pub element: Value<'c>,
}

/// The operands that differ between operations. Numbers are `i32` or `float`.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct ImageOperands<'c> {
    pub sampler: Option<Handle<'c>>,
    /// A scalar or a vector with the layer last: floats with a sampler, integers without.
    pub coordinates: Option<Value<'c>>,
    /// A float with a sampler, an integer without.
    pub lod: Option<Value<'c>>,
    pub sample: Option<Value<'c>>,
    /// The change of the coordinates along x and along y.
    pub gradients: Option<[Value<'c>; 2]>,
    /// Texels to add along each axis, after scaling.
    pub offset: Option<Value<'c>>,
    /// The depth to compare with.
    pub reference: Option<Value<'c>>,
    pub min_lod: Option<Value<'c>>,
    /// The texel to store, or the scalar of an atomic.
    pub value: Option<Value<'c>>,
    /// What a compare-exchange compares with.
    pub expected: Option<Value<'c>>,
}

/// An image call.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct ImageCall<'c> {
    pub op: ImageOp,
    pub shape: ImageShape,
    /// Whether a load or store is coherent, volatile or atomic.
    pub coherent: bool,
    pub image: Handle<'c>,
    pub operands: ImageOperands<'c>,
}

impl<'c> ImageCall<'c> {
    /// The argument that holds the sampler's resource.
    pub const SAMPLER_OPERAND: u32 = 5;

    /// The arguments that have to be constants: the resources, and the codes.
    pub const CONSTANT_OPERANDS: [usize; 5] = [0, 2, 3, 4, Self::SAMPLER_OPERAND as usize];

    /// Makes the call.
    pub fn build(&self, b: &Builder<'c>, result: Type<'c>) -> Value<'c> {
        let call = match self.op {
            ImageOp::Size | ImageOp::Levels | ImageOp::Samples => Call::ImageQuery,
            ImageOp::Load | ImageOp::Sample | ImageOp::Gather(_) if !self.coherent => {
                Call::ImageRead
            }
            _ => Call::ImageAccess,
        };
        let operands = &self.operands;
        let optional: [_; OPTIONAL_OPERANDS] = [
            operands.sampler.map(|sampler| sampler.resource),
            operands.sampler.map(|sampler| sampler.element),
            operands.coordinates,
            operands.lod,
            operands.sample,
            operands.gradients.map(|[x, _]| x),
            operands.gradients.map(|[_, y]| y),
            operands.offset,
            operands.reference,
            operands.min_lod,
            operands.value,
            operands.expected,
        ];
        let mut arguments = vec![self.image.resource, self.image.element];
        arguments.extend(
            [self.op.code(), self.shape.code(), self.coherent.into()].map(|code| b.u32(code)),
        );
        arguments.extend(optional.map(|operand| operand.unwrap_or(b.flag(false))));
        b.llpc(call, result, &arguments)
    }

    /// The call that `instruction` makes, if it is an image call.
    pub fn of(instruction: Value<'c>) -> Option<Self> {
        Call::of(instruction).filter(|call| call.is_image())?;
        let mut arguments = instruction.operands().into_iter();
        let mut next = || arguments.next().filter(|argument| !argument.ty().is_bool());
        let handle = |(resource, element)| Handle { resource, element };
        Some(Self {
            image: handle(next().zip(next())?),
            op: ImageOp::from_code(next()?.as_u64()?)?,
            shape: ImageShape::from_code(next()?.as_u64()?)?,
            coherent: !next()?.is_zero(),
            operands: ImageOperands {
                sampler: next().zip(next()).map(handle),
                coordinates: next(),
                lod: next(),
                sample: next(),
                gradients: next().zip(next()).map(Into::into),
                offset: next(),
                reference: next(),
                min_lod: next(),
                value: next(),
                expected: next(),
            },
        })
    }

    /// Whether `instruction` has every argument of an image call, and known codes.
    pub(super) fn is_complete(instruction: Value<'c>) -> bool {
        instruction.operands().len() == Self::SAMPLER_OPERAND as usize + OPTIONAL_OPERANDS
            && Self::of(instruction).is_some()
    }

    /// Each image call in `function` with its instruction, in order.
    pub fn all_in(function: Function<'c>) -> Vec<(Self, Value<'c>)> {
        let instructions = function.instructions().into_iter();
        instructions.filter_map(|instruction| Some((Self::of(instruction)?, instruction))).collect()
    }
}
