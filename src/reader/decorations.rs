//! The decorations that matter to a shader.

use super::words::Instruction;
use crate::Result;
use spirv::Decoration;

bitflags::bitflags! {
    /// Decorations that have no operand.
    #[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
    pub struct Flags: u32 {
        const BLOCK = 1;
        const BUFFER_BLOCK = 1 << 1;
        const ROW_MAJOR = 1 << 2;
        const COHERENT = 1 << 3;
        const NON_WRITABLE = 1 << 4;
        const ALIASED = 1 << 5;
        const NO_CONTRACTION = 1 << 6;
        const RESTRICT = 1 << 7;
        /// It comes with `COHERENT`.
        const VOLATILE = 1 << 8;
        const SATURATED = 1 << 9;
        const FLAT = 1 << 10;
        const NO_PERSPECTIVE = 1 << 11;
        const CENTROID = 1 << 12;
        const SAMPLE = 1 << 13;
        const INVARIANT = 1 << 14;
        const PER_VERTEX = 1 << 15;
        /// AMD's form of `PER_VERTEX`, for a variable that is no array.
        const EXPLICIT = 1 << 16;
    }
}

/// All that decorates one id or struct member.
#[derive(Debug, Clone, Copy, Default)]
pub struct Decorations {
    pub flags: Flags,
    pub offset: Option<u32>,
    /// `ArrayStride` on a type, and `MatrixStride` on a member.
    pub stride: Option<u32>,
    pub built_in: Option<u32>,
    pub spec_id: Option<u32>,
    pub set: Option<u32>,
    pub binding: Option<u32>,
    pub rounding: Option<u32>,
    pub fast_math: Option<u32>,
    pub location: Option<u32>,
    pub component: Option<u32>,
    /// `Index` on an output, and `InputAttachmentIndex` on an image.
    pub index: Option<u32>,
}

impl Decorations {
    /// Reads the decoration that `inst`'s operands start with. `None` if it changes nothing here.
    pub fn parse(inst: Instruction<'_>) -> Result<Option<Self>> {
        let mut parsed = Self::default();
        let operand = || inst.word(1).map(Some);
        match Decoration::from_u32(inst.word(0)?) {
            Some(Decoration::Block) => parsed.flags = Flags::BLOCK,
            Some(Decoration::BufferBlock) => parsed.flags = Flags::BUFFER_BLOCK,
            Some(Decoration::RowMajor) => parsed.flags = Flags::ROW_MAJOR,
            Some(Decoration::Coherent) => parsed.flags = Flags::COHERENT,
            Some(Decoration::Volatile) => parsed.flags = Flags::COHERENT | Flags::VOLATILE,
            Some(Decoration::Restrict) => parsed.flags = Flags::RESTRICT,
            Some(Decoration::NonWritable) => parsed.flags = Flags::NON_WRITABLE,
            Some(Decoration::Aliased) => parsed.flags = Flags::ALIASED,
            Some(Decoration::NoContraction) => parsed.flags = Flags::NO_CONTRACTION,
            Some(Decoration::SaturatedToLargestFloat8NormalConversionEXT) => {
                parsed.flags = Flags::SATURATED
            }
            Some(Decoration::Flat) => parsed.flags = Flags::FLAT,
            Some(Decoration::NoPerspective) => parsed.flags = Flags::NO_PERSPECTIVE,
            Some(Decoration::Centroid) => parsed.flags = Flags::CENTROID,
            Some(Decoration::Sample) => parsed.flags = Flags::SAMPLE,
            Some(Decoration::Invariant) => parsed.flags = Flags::INVARIANT,
            Some(Decoration::PerVertexKHR) => parsed.flags = Flags::PER_VERTEX,
            Some(Decoration::ExplicitInterpAMD) => parsed.flags = Flags::EXPLICIT,
            Some(Decoration::Location) => parsed.location = operand()?,
            Some(Decoration::Component) => parsed.component = operand()?,
            Some(Decoration::Index | Decoration::InputAttachmentIndex) => parsed.index = operand()?,
            Some(Decoration::Offset) => parsed.offset = operand()?,
            Some(Decoration::ArrayStride | Decoration::MatrixStride) => parsed.stride = operand()?,
            Some(Decoration::BuiltIn) => parsed.built_in = operand()?,
            Some(Decoration::SpecId) => parsed.spec_id = operand()?,
            Some(Decoration::DescriptorSet) => parsed.set = operand()?,
            Some(Decoration::Binding) => parsed.binding = operand()?,
            Some(Decoration::FPRoundingMode) => parsed.rounding = operand()?,
            Some(Decoration::FPFastMathMode) => parsed.fast_math = operand()?,
            _ => return Ok(None),
        }
        Ok(Some(parsed))
    }

    /// Adds `other`'s decorations to these.
    pub fn merge(&mut self, other: Self) {
        *self = Self {
            flags: self.flags | other.flags,
            offset: other.offset.or(self.offset),
            stride: other.stride.or(self.stride),
            built_in: other.built_in.or(self.built_in),
            spec_id: other.spec_id.or(self.spec_id),
            set: other.set.or(self.set),
            binding: other.binding.or(self.binding),
            rounding: other.rounding.or(self.rounding),
            fast_math: other.fast_math.or(self.fast_math),
            location: other.location.or(self.location),
            component: other.component.or(self.component),
            index: other.index.or(self.index),
        };
    }
}
