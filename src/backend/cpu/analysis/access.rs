//! One view of every memory access, be it an instruction or an `llpc.*` call.

use super::indices::{self, Indices};
use crate::ir::{AtomicOp, Builder, Call, Effects, Opcode, Space, Type, Value};

const COMPARE_EXCHANGE: &str = "llpc.cpu.compare.exchange";

/// What an access's offset counts from.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Memory<'c> {
    Buffer {
        resource: u32,
        element: Value<'c>,
    },
    Descriptor {
        resource: u32,
        element: Value<'c>,
    },
    PushConstants,
    Constants,
    Workgroup,
    Private,
    /// The offset is a 64-bit address.
    Global,
}

impl<'c> Memory<'c> {
    /// The index into an array of descriptors.
    pub fn element(self) -> Option<Value<'c>> {
        match self {
            Self::Buffer { element, .. } | Self::Descriptor { element, .. } => Some(element),
            _ => None,
        }
    }

    /// Whether the two can be the same bytes.
    pub fn overlaps(self, other: Self) -> bool {
        let is_device = |memory| matches!(memory, Self::Buffer { .. } | Self::Global);
        self == other || (is_device(self) && is_device(other))
    }
}

#[derive(Debug, Clone, Copy)]
pub enum Operation<'c> {
    Load,
    Store(Value<'c>),
    Atomic(AtomicOp, Value<'c>),
    CompareExchange { expected: Value<'c>, new: Value<'c> },
}

/// A scalar access at `term + displacement`.
#[derive(Debug, Clone, Copy)]
pub struct Access<'c> {
    pub memory: Memory<'c>,
    pub term: Value<'c>,
    pub displacement: i64,
    /// The instruction that notes the term's [`Indices`], if they are known.
    pub mark: Option<Value<'c>>,
    pub ty: Type<'c>,
    pub operation: Operation<'c>,
    /// Other invocations use the same bytes meanwhile.
    pub coherent: bool,
    /// Nothing writes the bytes during the dispatch.
    pub invariant: bool,
}

/// A `cmpxchg` whose result is the old value alone.
pub fn compare_exchange<'c>(
    b: &Builder<'c>,
    pointer: Value<'c>,
    expected: Value<'c>,
    new: Value<'c>,
) -> Value<'c> {
    let ty = new.ty();
    let name = format!("{COMPARE_EXCHANGE}.{}.{}", ty.mangled(), pointer.ty().mangled());
    let signature = || ty.function(&[pointer.ty(), ty, ty], false);
    b.call(b.declare(&name, Effects::Synchronizes, signature), &[pointer, expected, new])
}

/// Whether an instruction only describes the address of the accesses that use it.
pub fn is_part_of_access(instruction: Value<'_>) -> bool {
    instruction.is(Opcode::IntToPtr) || indices::is_mark(instruction)
}

pub fn is_compare_exchange(instruction: Value<'_>) -> bool {
    instruction.callee().is_some_and(|callee| callee.name().starts_with(COMPARE_EXCHANGE))
}

fn pointer_of(instruction: Value<'_>) -> Option<Value<'_>> {
    instruction
        .address()
        .or_else(|| is_compare_exchange(instruction).then(|| instruction.operand(0)))
}

impl<'c> Access<'c> {
    /// The instruction and operand that hold the offset of an access, unless it is a constant
    /// pointer.
    pub fn offset_use(instruction: Value<'c>) -> Option<(Value<'c>, u32)> {
        match Call::of(instruction) {
            Some(Call::PushLoad) => Some((instruction, 0)),
            Some(call) => call.accesses_buffer().then_some((instruction, 2)),
            None => pointer_of(instruction).filter(|p| p.is_instruction()).map(|cast| (cast, 0)),
        }
    }

    pub fn of(instruction: Value<'c>) -> Option<Self> {
        match Call::of(instruction) {
            Some(call) => Self::of_call(call, instruction),
            None => Self::of_instruction(instruction),
        }
    }

    fn of_call(call: Call, instruction: Value<'c>) -> Option<Self> {
        let operand = |index| instruction.operand(index);
        let resource = || operand(0).as_u64().map(|resource| resource as u32);
        let descriptor = || Some(Memory::Descriptor { resource: resource()?, element: operand(1) });
        let (memory, offset) = match call {
            Call::PushLoad => (Memory::PushConstants, operand(0)),
            Call::DescriptorLoad => (descriptor()?, operand(2)),
            Call::BufferRange => {
                let field = std::mem::offset_of!(crate::abi::BufferDescriptor, range);
                (descriptor()?, operand(1).ty().int(field as u64))
            }
            _ if call.accesses_buffer() => {
                (Memory::Buffer { resource: resource()?, element: operand(1) }, operand(2))
            }
            _ => return None,
        };
        let operation = match call {
            Call::BufferStore | Call::BufferStoreCoherent => Operation::Store(operand(4)),
            Call::BufferAtomic => {
                Operation::Atomic(AtomicOp::from_code(operand(4).as_u64()?)?, operand(5))
            }
            Call::BufferCompareExchange => {
                Operation::CompareExchange { expected: operand(4), new: operand(5) }
            }
            _ => Operation::Load,
        };
        Some(Self {
            coherent: matches!(call, Call::BufferLoadCoherent | Call::BufferStoreCoherent),
            invariant: call.effects() == Effects::Pure,
            ..Self::new(instruction, memory, offset, operation)
        })
    }

    fn of_instruction(instruction: Value<'c>) -> Option<Self> {
        let pointer = pointer_of(instruction)?;
        let (memory, bits) = match pointer.ty().space()? {
            Space::WORKGROUP => (Memory::Workgroup, 32),
            Space::PRIVATE => (Memory::Private, 32),
            Space::CONSTANT => (Memory::Constants, 32),
            _ => (Memory::Global, 64),
        };
        let integer = pointer.ty().with_int(bits);
        let offset = if pointer.is(Opcode::IntToPtr) { pointer.operand(0) } else { integer.zero() };
        let offset = offset.as_u64().map_or(offset, |constant| integer.int(constant));
        let operand = |index| instruction.operand(index);
        let (operation, volatile) = match instruction.opcode()? {
            Opcode::Load => (Operation::Load, instruction.is_volatile()),
            Opcode::Store => (Operation::Store(operand(0)), instruction.is_volatile()),
            Opcode::AtomicRmw => (Operation::Atomic(instruction.atomic_op()?, operand(1)), false),
            _ => (Operation::CompareExchange { expected: operand(1), new: operand(2) }, false),
        };
        let coherent = volatile && matches!(memory, Memory::Global | Memory::Workgroup);
        Some(Self { coherent, ..Self::new(instruction, memory, offset, operation) })
    }

    fn new(
        instruction: Value<'c>,
        memory: Memory<'c>,
        offset: Value<'c>,
        operation: Operation<'c>,
    ) -> Self {
        let mark = indices::is_mark(offset).then_some(offset);
        let is_sum = offset.is(Opcode::Add) || mark.is_some();
        let added = is_sum.then(|| offset.operand(1).as_i64()).flatten();
        let (term, displacement) = match (offset.as_i64(), added) {
            (Some(constant), _) => (offset.ty().zero(), constant),
            (_, Some(constant)) => (offset.operand(0), constant),
            _ => (offset, 0),
        };
        let ty =
            if let Operation::Store(value) = operation { value.ty() } else { instruction.ty() };
        let invariant = memory == Memory::Constants;
        Self { memory, term, displacement, mark, ty, operation, coherent: false, invariant }
    }

    pub fn stored_by(instruction: Value<'c>) -> Option<Value<'c>> {
        match Self::of(instruction)?.operation {
            Operation::Store(value) => Some(value),
            _ => None,
        }
    }

    pub fn indices(&self) -> Indices<'c> {
        self.mark.map_or_else(|| Indices::of_term(self.term), Indices::of_mark)
    }

    /// Whether it is a load or a store that no other invocation watches.
    pub fn is_plain(&self) -> bool {
        matches!(self.operation, Operation::Load | Operation::Store(_)) && !self.coherent
    }

    pub fn is_load(&self) -> bool {
        matches!(self.operation, Operation::Load)
    }
}
