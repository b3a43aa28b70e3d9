//! The `llpc.image.*` calls, as one struct that is built into a call and read back from it.
//!
//! There is a call for each kind of effect. Its arguments are the image's resource and element, the
//! constants that say what it does, and then every operand in a fixed order, with `i1 false` in
//! place of an absent one. See `docs/ir.md`.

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
    /// The level that sampling would read, and its level of detail before any clamp.
    LevelOfDetail,
    /// Reads this channel of four texels.
    Gather(u32),
    Atomic(AtomicOp),
}

impl ImageOp {
    /// Whether it turns texels into values, or values into texels.
    pub fn converts(self) -> bool {
        matches!(self, Self::Load | Self::Store | Self::Sample | Self::Gather(_))
    }

    /// Whether it reads only the descriptor.
    pub fn is_query(self) -> bool {
        matches!(self, Self::Size | Self::Levels | Self::Samples)
    }

    fn code(self) -> u32 {
        match self {
            Self::Load => 0,
            Self::Store => 1,
            Self::CompareExchange => 2,
            Self::Sample => 3,
            Self::Size => 4,
            Self::Levels => 5,
            Self::Samples => 6,
            Self::LevelOfDetail => 7,
            Self::Gather(channel) => 8 + channel,
            Self::Atomic(op) => 12 + op as u32,
        }
    }

    fn from_code(code: u64) -> Option<Self> {
        use ImageOp::*;
        match code {
            8..12 => Some(Gather(code as u32 - 8)),
            12.. => AtomicOp::from_code(code - 12).map(Atomic),
            _ => [Load, Store, CompareExchange, Sample, Size, Levels, Samples, LevelOfDetail]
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

impl<'c> Handle<'c> {
    /// The `ty` that lies so many bytes into the descriptor.
    pub fn field(self, b: &Builder<'c>, ty: Type<'c>, offset: usize) -> Value<'c> {
        b.llpc(Call::DescriptorLoad, ty, &[self.resource, self.element, b.u32(offset as u32)])
    }

    /// The bytes of a buffer.
    pub fn range(self, b: &Builder<'c>) -> Value<'c> {
        b.llpc(Call::BufferRange, b.i32(), &[self.resource, self.element])
    }
}

/// The operands that differ between operations. Numbers are `i32` or `float`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct ImageOperands<'c, T = Value<'c>> {
    pub sampler: Option<Handle<'c>>,
    /// A scalar or a vector with the layer last: floats with a sampler, integers without.
    pub coordinates: Option<T>,
    /// A float with a sampler, an integer without.
    pub lod: Option<T>,
    pub sample: Option<T>,
    /// The change of the coordinates along x and along y.
    pub gradients: Option<[T; 2]>,
    /// Texels to add along each axis, after scaling.
    pub offset: Option<T>,
    /// The depth to compare with.
    pub reference: Option<T>,
    pub min_lod: Option<T>,
    /// The texel to store, or the scalar of an atomic.
    pub value: Option<T>,
    /// What a compare-exchange compares with.
    pub expected: Option<T>,
}

/// An image call. `T` stands for each operand.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct ImageCall<'c, T = Value<'c>> {
    pub op: ImageOp,
    pub shape: ImageShape,
    /// Whether a load or store is coherent, volatile or atomic.
    pub coherent: bool,
    /// Whether a fragment's quad gives the level of detail. Then `operands.lod` is a bias.
    pub implicit: bool,
    /// Whether the result is not the texel, but an `i32` that is 0 if all that it reads is resident.
    pub residency: bool,
    pub image: Handle<'c>,
    pub operands: ImageOperands<'c, T>,
}

impl Default for ImageOperands<'_> {
    fn default() -> Self {
        Self::from_slots(None, &mut || None)
    }
}

impl<'c, T> ImageOperands<'c, T> {
    fn from_slots(sampler: Option<Handle<'c>>, next: &mut dyn FnMut() -> Option<T>) -> Self {
        Self {
            sampler,
            coordinates: next(),
            lod: next(),
            sample: next(),
            gradients: next().zip(next()).map(Into::into),
            offset: next(),
            reference: next(),
            min_lod: next(),
            value: next(),
            expected: next(),
        }
    }

    /// All but the sampler, in the order of the arguments.
    pub fn into_slots(self) -> [Option<T>; OPTIONAL_OPERANDS - 2] {
        let [along_x, along_y] = self.gradients.map_or([None, None], |both| both.map(Some));
        let Self { coordinates, lod, sample, offset, reference, min_lod, value, expected, .. } =
            self;
        [coordinates, lod, sample, along_x, along_y, offset, reference, min_lod, value, expected]
    }
}

impl<'c, T> ImageCall<'c, T> {
    /// The arguments before the first operand of type `T`.
    pub const HEAD: usize = 7;

    /// Reads the arguments of the head, and then the operands.
    pub fn from_parts(
        head: &[Value<'c>],
        mut operands: impl Iterator<Item = Option<T>>,
    ) -> Option<Self> {
        let &[resource, element, op, shape, flags, sampler, its_element] = head else {
            return None;
        };
        let flags = flags.as_u64()?;
        let sampler = Some(Handle { resource: sampler, element: its_element });
        let sampler = sampler.filter(|sampler| !sampler.resource.ty().is_bool());
        Some(Self {
            image: Handle { resource, element },
            op: ImageOp::from_code(op.as_u64()?)?,
            shape: ImageShape::from_code(shape.as_u64()?)?,
            coherent: flags & 1 != 0,
            implicit: flags & 2 != 0,
            residency: flags & 4 != 0,
            operands: ImageOperands::from_slots(sampler, &mut || operands.next().flatten()),
        })
    }

    /// The same call with another form of each operand.
    pub fn map<U>(self, mut change: impl FnMut(T) -> U) -> ImageCall<'c, U> {
        let Self { op, shape, coherent, implicit, residency, image, operands } = self;
        let (sampler, mut slots) = (operands.sampler, operands.into_slots().into_iter());
        let operands = ImageOperands::from_slots(sampler, &mut || slots.next()?.map(&mut change));
        ImageCall { op, shape, coherent, implicit, residency, image, operands }
    }
}

impl<'c> ImageCall<'c> {
    /// The argument that holds the sampler's resource.
    pub const SAMPLER_OPERAND: u32 = 5;

    /// The arguments that have to be constants: the resources, and the codes.
    pub const CONSTANT_OPERANDS: [usize; 5] = [0, 2, 3, 4, Self::SAMPLER_OPERAND as usize];

    /// Makes the call.
    pub fn build(&self, b: &Builder<'c>, result: Type<'c>) -> Value<'c> {
        let call = match self.op {
            _ if self.implicit => Call::ImageImplicit,
            op if op.is_query() => Call::ImageQuery,
            ImageOp::Load | ImageOp::Sample | ImageOp::Gather(_) if !self.coherent => {
                Call::ImageRead
            }
            _ => Call::ImageAccess,
        };
        let sampler = self.operands.sampler;
        let sampler = [sampler.map(|it| it.resource), sampler.map(|it| it.element)];
        let optional = sampler.into_iter().chain(self.operands.into_slots());
        let mut arguments = vec![self.image.resource, self.image.element];
        let flags = u32::from(self.coherent)
            | u32::from(self.implicit) << 1
            | u32::from(self.residency) << 2;
        arguments.extend([self.op.code(), self.shape.code(), flags].map(|code| b.u32(code)));
        arguments.extend(optional.map(|operand| operand.unwrap_or(b.flag(false))));
        b.llpc(call, result, &arguments)
    }

    /// The call that `instruction` makes, if it is an image call.
    pub fn of(instruction: Value<'c>) -> Option<Self> {
        Call::of(instruction).filter(|call| call.is_image())?;
        let arguments = instruction.operands();
        let (head, operands) = arguments.split_at_checked(Self::HEAD)?;
        Self::from_parts(head, operands.iter().map(|&it| (!it.ty().is_bool()).then_some(it)))
    }

    /// Whether `instruction` has every argument of an image call, and known codes.
    pub(super) fn is_complete(instruction: Value<'c>) -> bool {
        instruction.operands().len() == Self::SAMPLER_OPERAND as usize + OPTIONAL_OPERANDS
            && Self::of(instruction).is_some()
    }

    /// Each image call in `function` with its instruction, in order.
    pub fn all_in(function: Function<'c>) -> Vec<(Self, Value<'c>)> {
        Self::each_in(function).collect()
    }

    /// The same, each read when its turn comes, so that it sees what has replaced its operands.
    pub fn each_in(function: Function<'c>) -> impl Iterator<Item = (Self, Value<'c>)> {
        let calls = Call::all_in(function).into_iter().filter(|(call, _)| call.is_image());
        calls.filter_map(|(_, instruction)| Some((Self::of(instruction)?, instruction)))
    }
}
