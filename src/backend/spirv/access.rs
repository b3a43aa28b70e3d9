//! Loads, stores and atomics, through pointers and through descriptors.
//!
//! The output uses the Vulkan memory model, in which each access says who else may see it.

use super::emitter::{Emitter, immediate, unexpected};
use super::memory::{Element, Memory, Site};
use super::scalar::{Kind, Scalar, U32, operands};
use super::writer::{Writer, ids};
use crate::Result;
use crate::ir::{AtomicOp, Call, Opcode, Space, Type, Value};
use rspirv::dr::Operand;
use spirv::{Capability, MemoryAccess, Op, Scope, StorageClass, Word};

#[derive(Clone, Copy)]
pub struct Access {
    pub place: Site,
    pub alignment: u32,
    pub coherent: bool,
}

/// A read-modify-write.
#[derive(Clone, Copy)]
pub enum Update {
    Combine(AtomicOp, Scalar),
    Replace { expected: Scalar, new: Scalar },
}

impl Update {
    pub fn kind(self) -> Kind {
        let (Self::Combine(_, value) | Self::Replace { new: value, .. }) = self;
        value.kind
    }

    /// Performs it, with no ordering, and gives the old value. `ty` is the type of what `pointer`
    /// points to, and `cast` gives a value that type.
    pub fn perform(
        self,
        w: &Writer,
        pointer: Word,
        scope: Scope,
        ty: Word,
        cast: impl Fn(Scalar) -> Word,
    ) -> Word {
        let (scope, relaxed) = (w.scope(scope).id, w.u32(0).id);
        if self.kind() == Kind::Int(64) {
            w.require(Capability::Int64Atomics);
        }
        match self {
            Self::Combine(op, value) => w.compute(
                atomic_op(w, op, value.kind),
                ty,
                ids(&[pointer, scope, relaxed, cast(value)]),
            ),
            Self::Replace { expected, new } => {
                let arguments = [pointer, scope, relaxed, relaxed, cast(new), cast(expected)];
                w.compute(Op::AtomicCompareExchange, ty, ids(&arguments))
            }
        }
    }
}

fn atomic_op(w: &Writer, op: AtomicOp, kind: Kind) -> Op {
    use Capability::*;
    let float = |capabilities: [Capability; 3], op| {
        w.require(capabilities[kind.bits() as usize / 32]);
        op
    };
    let extremes = [AtomicFloat16MinMaxEXT, AtomicFloat32MinMaxEXT, AtomicFloat64MinMaxEXT];
    match op {
        AtomicOp::Exchange => Op::AtomicExchange,
        AtomicOp::Add => Op::AtomicIAdd,
        AtomicOp::Sub => Op::AtomicISub,
        AtomicOp::And => Op::AtomicAnd,
        AtomicOp::Or => Op::AtomicOr,
        AtomicOp::Xor => Op::AtomicXor,
        AtomicOp::SMax => Op::AtomicSMax,
        AtomicOp::SMin => Op::AtomicSMin,
        AtomicOp::UMax => Op::AtomicUMax,
        AtomicOp::UMin => Op::AtomicUMin,
        AtomicOp::FAdd => float(
            [AtomicFloat16AddEXT, AtomicFloat32AddEXT, AtomicFloat64AddEXT],
            Op::AtomicFAddEXT,
        ),
        AtomicOp::FMax => float(extremes, Op::AtomicFMaxEXT),
        AtomicOp::FMin => float(extremes, Op::AtomicFMinEXT),
    }
}

/// Who shares a memory.
fn scope(memory: Memory) -> Scope {
    if memory == Memory::Space(Space::WORKGROUP) { Scope::Workgroup } else { Scope::QueueFamily }
}

impl<'c> Emitter<'_, 'c> {
    /// A `load`, `store`, `atomicrmw` or `cmpxchg`.
    pub fn pointer_access(&mut self, instruction: Value<'c>) -> Result<Vec<Scalar>> {
        let address = instruction.address().ok_or_else(|| unexpected(instruction))?;
        let memory = Memory::Space(address.ty().space().ok_or_else(|| unexpected(instruction))?);
        let place = Site { memory, element: None, offset: self.scalar(address)? };
        let access = Access {
            place,
            alignment: instruction.alignment(),
            coherent: instruction.is_volatile(),
        };
        Ok(match instruction.opcode() {
            Some(Opcode::Load) => self.load(access, instruction.ty()),
            Some(Opcode::Store) => self.store(access, instruction.operand(0))?,
            Some(Opcode::AtomicRmw) => {
                let op = instruction.atomic_op().ok_or_else(|| unexpected(instruction))?;
                let value = self.argument(instruction, 1)?;
                vec![self.update(place, Update::Combine(op, value))]
            }
            _ => {
                let (expected, new) =
                    (self.argument(instruction, 1)?, self.argument(instruction, 2)?);
                let old = self.update(place, Update::Replace { expected, new });
                vec![old, self.w.test(Op::IEqual, old, expected)]
            }
        })
    }

    /// The `llpc.buffer.*` calls and `llpc.push.load`.
    pub fn buffer_access(&mut self, call: Call, instruction: Value<'c>) -> Result<Vec<Scalar>> {
        let ty = instruction.ty();
        if call == Call::PushLoad {
            let place = Site {
                memory: Memory::PushConstants,
                element: None,
                offset: self.argument(instruction, 0)?,
            };
            return Ok(
                self.load(Access { place, alignment: ty.scalar().bytes(), coherent: false }, ty)
            );
        }
        let (resource, element) =
            (immediate(instruction, 0)? as usize, self.element(instruction.operand(1))?);
        if call == Call::BufferRange {
            return Ok(vec![self.memories.range(resource, element)]);
        }
        let place = Site {
            memory: Memory::Buffer(resource),
            element: Some(element),
            offset: self.argument(instruction, 2)?,
        };
        let coherent = matches!(call, Call::BufferLoadCoherent | Call::BufferStoreCoherent);
        let access = Access { place, alignment: immediate(instruction, 3)? as u32, coherent };
        let update = match call {
            Call::BufferAtomic => {
                let op = AtomicOp::from_code(immediate(instruction, 4)?)
                    .ok_or_else(|| unexpected(instruction))?;
                Update::Combine(op, self.argument(instruction, 5)?)
            }
            Call::BufferCompareExchange => Update::Replace {
                expected: self.argument(instruction, 4)?,
                new: self.argument(instruction, 5)?,
            },
            _ if call.stores_buffer() => return self.store(access, instruction.operand(4)),
            _ => return Ok(self.load(access, ty)),
        };
        Ok(vec![self.update(place, update)])
    }

    pub fn element(&mut self, index: Value<'c>) -> Result<Element> {
        Ok(Element { index: self.scalar(index)?, varies: !index.is_constant() })
    }

    fn update(&mut self, place: Site, update: Update) -> Scalar {
        let (w, kind) = (self.w, update.kind());
        let pointer = self.memories.pointer(place, kind);
        Scalar {
            id: update.perform(w, pointer, scope(place.memory), w.ty(kind), |value| value.id),
            kind,
        }
    }

    /// Splits an access of `ty` into equal pieces that the memory can move.
    fn pieces(&self, access: Access, ty: Type<'c>) -> (Kind, Vec<Access>) {
        let (own, views) = (Kind::of(ty), self.memories.has_views(access.place.memory));
        let bytes = (own.bits() * ty.lanes()).div_ceil(8);
        let natural =
            own.bits() >= 8 && own.bits().is_power_of_two() && own.bits() / 8 <= access.alignment;
        let kind = match views && natural {
            true => own,
            false => Kind::Int(8 * access.alignment.clamp(1, 4).min(1 << bytes.trailing_zeros())),
        };
        let piece = |skip: u32| {
            let start = access.place.offset;
            let offset =
                if skip == 0 { start } else { self.w.with_constant(Op::IAdd, start, skip.into()) };
            Access { place: Site { offset, ..access.place }, ..access }
        };
        (kind, (0..bytes).step_by(kind.bits() as usize / 8).map(piece).collect())
    }

    fn load(&mut self, access: Access, ty: Type<'c>) -> Vec<Scalar> {
        let (kind, pieces) = self.pieces(access, ty);
        let pieces: Vec<_> = pieces.into_iter().map(|piece| self.load_piece(piece, kind)).collect();
        self.w.repack(&pieces, Kind::of(ty), ty.lanes())
    }

    fn store(&mut self, access: Access, value: Value<'c>) -> Result<Vec<Scalar>> {
        let (kind, pieces) = self.pieces(access, value.ty());
        let values = self.w.repack(&self.scalars(value)?, kind, pieces.len() as u32);
        pieces.into_iter().zip(values).for_each(|(piece, value)| self.store_piece(piece, value));
        Ok(Vec::new())
    }

    /// Where in its word a narrow piece lies, if the memory has only words.
    fn field(&self, place: Site, kind: Kind) -> Option<[Scalar; 2]> {
        let w = self.w;
        (kind != U32 && !self.memories.has_views(place.memory)).then(|| {
            [
                w.with_constant(Op::IMul, w.with_constant(Op::BitwiseAnd, place.offset, 3), 8),
                w.u32(kind.bits()),
            ]
        })
    }

    fn load_piece(&mut self, access: Access, kind: Kind) -> Scalar {
        let w = self.w;
        if let Some([start, length]) = self.field(access.place, kind) {
            return w.op(
                Op::BitFieldUExtract,
                kind,
                &[self.load_piece(access, U32), start, length],
            );
        }
        let (pointer, ty) = (
            self.memories.pointer(access.place, kind),
            self.memories.stored_type(access.place.memory, kind),
        );
        let flags = self.memory_operands(access, kind, MemoryAccess::MAKE_POINTER_VISIBLE);
        let stored =
            Scalar { id: w.compute(Op::Load, ty, [ids(&[pointer]), flags].concat()), kind };
        if ty == w.ty(kind) { stored } else { w.op(Op::UConvert, kind, &[stored]) }
    }

    fn store_piece(&mut self, access: Access, value: Scalar) {
        let (w, kind) = (self.w, value.kind);
        if let Some([start, length]) = self.field(access.place, kind) {
            let word = w.op(
                Op::BitFieldInsert,
                U32,
                &[self.load_piece(access, U32), value, start, length],
            );
            return self.store_piece(access, word);
        }
        let (pointer, ty) = (
            self.memories.pointer(access.place, kind),
            self.memories.stored_type(access.place.memory, kind),
        );
        let stored = if ty == w.ty(kind) {
            value.id
        } else {
            w.compute(Op::UConvert, ty, operands(&[value]))
        };
        let flags = self.memory_operands(access, kind, MemoryAccess::MAKE_POINTER_AVAILABLE);
        w.perform(Op::Store, [ids(&[pointer, stored]), flags].concat());
    }

    /// `publish` is the flag that makes a load or a store coherent.
    pub fn memory_operands(
        &self,
        access: Access,
        kind: Kind,
        publish: MemoryAccess,
    ) -> Vec<Operand> {
        let (mut flags, mut arguments) = (MemoryAccess::NON_PRIVATE_POINTER, Vec::new());
        match self.memories.class(access.place.memory) {
            StorageClass::StorageBuffer | StorageClass::Workgroup => {}
            StorageClass::PhysicalStorageBuffer => {
                flags |= MemoryAccess::ALIGNED;
                arguments.push((kind.bits() / 8).into());
            }
            _ => return Vec::new(),
        }
        if access.coherent {
            flags |= publish | MemoryAccess::VOLATILE;
            arguments.push(Operand::IdScope(self.w.scope(scope(access.place.memory)).id));
        }
        [vec![flags.into()], arguments].concat()
    }
}
