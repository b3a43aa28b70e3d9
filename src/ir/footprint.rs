//! What an instruction does to memory, be it one of LLVM's or an `llpc.*` call.

use super::{Call, Function, Handle, ImageCall, ImageOp, MatrixAccess, Opcode, Space, Value};
use std::collections::BTreeSet;

/// The memory that an access goes to.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Region<'c> {
    Buffer(Handle<'c>),
    Image(Handle<'c>),
    Space(Space),
}

impl Region<'_> {
    /// Whether a write to it can change what a buffer holds.
    pub fn may_hold_buffers(self) -> bool {
        !matches!(self, Self::Space(Space::PRIVATE | Space::WORKGROUP))
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Touch {
    Read,
    Write,
    /// An atomic read and write.
    Update,
}

/// One access.
#[derive(Debug, Clone, Copy)]
pub struct Footprint<'c> {
    pub region: Region<'c>,
    /// The offset in a buffer, the coordinates in an image, or the pointer.
    pub position: Value<'c>,
    pub touch: Touch,
    /// Whether it is coherent, volatile or atomic, so that invocations may talk through it.
    pub is_coherent: bool,
    /// What a compare-exchange compares with.
    pub expected: Option<Value<'c>>,
}

impl<'c> Footprint<'c> {
    pub fn of(instruction: Value<'c>) -> Option<Self> {
        match Call::of(instruction) {
            Some(call) if call.is_image() => Self::of_image(ImageCall::of(instruction)?),
            Some(Call::MatrixAccess) => MatrixAccess::of(instruction)?.footprint(),
            Some(call) => Self::of_buffer(call, instruction),
            None => Self::of_pointer(instruction),
        }
    }

    fn of_image(call: ImageCall<'c>) -> Option<Self> {
        let touch = match call.op {
            ImageOp::Load | ImageOp::Sample | ImageOp::Gather(_) => Touch::Read,
            ImageOp::Store => Touch::Write,
            ImageOp::Atomic(_) | ImageOp::CompareExchange => Touch::Update,
            ImageOp::Size | ImageOp::Levels | ImageOp::Samples | ImageOp::LevelOfDetail => {
                return None;
            }
        };
        Some(Self {
            region: Region::Image(call.image),
            position: call.operands.coordinates?,
            touch,
            is_coherent: call.coherent,
            expected: call.operands.expected,
        })
    }

    fn of_buffer(call: Call, instruction: Value<'c>) -> Option<Self> {
        let (touch, is_coherent) = match call {
            Call::BufferLoad | Call::BufferLoadInvariant => (Touch::Read, false),
            Call::BufferLoadCoherent => (Touch::Read, true),
            Call::BufferStore => (Touch::Write, false),
            Call::BufferStoreCoherent => (Touch::Write, true),
            Call::BufferAtomic | Call::BufferCompareExchange => (Touch::Update, true),
            _ => return None,
        };
        let operand = |index| instruction.operand(index);
        Some(Self {
            region: Region::Buffer(Handle { resource: operand(0), element: operand(1) }),
            position: operand(2),
            touch,
            is_coherent,
            expected: (call == Call::BufferCompareExchange).then(|| operand(4)),
        })
    }

    fn of_pointer(instruction: Value<'c>) -> Option<Self> {
        let position = instruction.address()?;
        let touch = match instruction.opcode()? {
            Opcode::Load => Touch::Read,
            Opcode::Store => Touch::Write,
            _ => Touch::Update,
        };
        Some(Self {
            region: Region::Space(position.ty().space()?),
            position,
            touch,
            is_coherent: touch == Touch::Update || instruction.is_volatile(),
            expected: instruction.is(Opcode::CmpXchg).then(|| instruction.operand(1)),
        })
    }

    /// The buffer or image, once lowering has made it a constant.
    pub fn resource(self) -> Option<u32> {
        let (Region::Buffer(handle) | Region::Image(handle)) = self.region else { return None };
        handle.resource.as_u64().map(|index| index as u32)
    }

    pub fn reads(self) -> bool {
        self.touch != Touch::Write
    }

    pub fn writes(self) -> bool {
        self.touch != Touch::Read
    }

    /// Whether other invocations can reach the memory and change it.
    pub fn is_shared(self) -> bool {
        !matches!(self.region, Region::Space(Space::PRIVATE | Space::CONSTANT))
    }
}

/// What a function may write, apart from workgroup and private memory.
pub struct Writes {
    /// In order, and each once.
    pub resources: Vec<u32>,
    pub through_pointers: bool,
}

impl Writes {
    pub fn of(function: Function<'_>) -> Self {
        let accesses = function.instructions().into_iter().filter_map(Footprint::of);
        let writes: Vec<_> = accesses.filter(|access| access.writes()).collect();
        let resources: BTreeSet<_> = writes.iter().filter_map(|write| write.resource()).collect();
        Self {
            resources: resources.into_iter().collect(),
            through_pointers: writes.iter().any(|it| it.region == Region::Space(Space::GLOBAL)),
        }
    }
}
