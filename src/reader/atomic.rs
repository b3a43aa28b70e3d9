//! Atomic instructions: a relaxed access, between the fences that its semantics ask for.

use super::access::Location;
use super::pointer::Pointer;
use super::{Data, Instruction, Translator, Ty};
use crate::Result;
use crate::error::{ensure, invalid};
use crate::ir::{AtomicOp, Call, FenceSemantics, Type, Value};
use spirv::Op;

/// What an atomic instruction does to its location.
#[derive(Clone, Copy)]
pub enum Atomic<'a> {
    Load,
    Store(Value<'a>),
    Modify(AtomicOp, Value<'a>),
    CompareExchange { expected: Value<'a>, new: Value<'a> },
}

pub fn is_atomic(op: Op) -> bool {
    matches!(op, Op::AtomicLoad | Op::AtomicStore | Op::AtomicCompareExchange)
        || modification(op).is_some()
}

fn modification(op: Op) -> Option<AtomicOp> {
    Some(match op {
        Op::AtomicExchange => AtomicOp::Exchange,
        Op::AtomicIAdd | Op::AtomicIIncrement => AtomicOp::Add,
        Op::AtomicISub | Op::AtomicIDecrement => AtomicOp::Sub,
        Op::AtomicSMin => AtomicOp::SMin,
        Op::AtomicUMin => AtomicOp::UMin,
        Op::AtomicSMax => AtomicOp::SMax,
        Op::AtomicUMax => AtomicOp::UMax,
        Op::AtomicAnd => AtomicOp::And,
        Op::AtomicOr => AtomicOp::Or,
        Op::AtomicXor => AtomicOp::Xor,
        Op::AtomicFAddEXT => AtomicOp::FAdd,
        Op::AtomicFMinEXT => AtomicOp::FMin,
        Op::AtomicFMaxEXT => AtomicOp::FMax,
        _ => return None,
    })
}

impl<'a> Translator<'a> {
    pub(super) fn atomic_family(
        &mut self,
        inst: Instruction<'a>,
        ty: Ty<'a>,
    ) -> Result<Option<Data<'a>>> {
        if !is_atomic(inst.op) {
            return Ok(None);
        }
        let ty = ty.numeric()?;
        let operand = |index| self.typed(inst.word(index)?, ty);
        let (access, is_float) = match (inst.op, modification(inst.op)) {
            (Op::AtomicLoad, _) => (Atomic::Load, ty.is_float()),
            (Op::AtomicIIncrement | Op::AtomicIDecrement, Some(op)) => {
                (Atomic::Modify(op, ty.as_int().int(1)), false)
            }
            (_, Some(op @ AtomicOp::Exchange)) => (Atomic::Modify(op, operand(3)?), ty.is_float()),
            (_, Some(op)) => (
                Atomic::Modify(op, operand(3)?),
                matches!(op, AtomicOp::FAdd | AtomicOp::FMin | AtomicOp::FMax),
            ),
            _ => (Atomic::CompareExchange { expected: operand(5)?, new: operand(4)? }, false),
        };
        ensure!(
            is_float == ty.scalar().is_float(),
            "the operation does not apply to the type {ty:?}"
        );
        Ok(Some(self.atomic(inst, access, ty)?.into()))
    }

    pub(super) fn atomic_store(&mut self, inst: Instruction<'a>) -> Result<()> {
        let value = self.value(inst.word(3)?)?;
        self.atomic(inst, Atomic::Store(value), value.ty()).map(drop)
    }

    fn atomic(
        &mut self,
        inst: Instruction<'a>,
        access: Atomic<'a>,
        ty: Type<'a>,
    ) -> Result<Value<'a>> {
        if ty.is_vector() || (ty.is_int() && ty.bits() < 32) {
            return Err(crate::Error::unsupported(format!("an atomic operation on {ty:?}")));
        }
        let order = self.order(inst.word(1)?, inst.word(2)?)?;
        self.fence(order, FenceSemantics::RELEASE);
        let old = match self.operand(inst.word(0)?)?.data {
            Data::Texel(&texel) => self.image_atomic(texel, access, ty)?,
            _ => {
                let pointer = self.pointer(inst.word(0)?)?;
                let fits = pointer.pointee.llvm == Some(ty) || self.is_untyped(inst.word(0)?)?;
                ensure!(fits, "the pointer does not point to {ty:?}");
                self.memory_atomic(pointer, access, ty)?
            }
        };
        self.fence(order, FenceSemantics::ACQUIRE);
        Ok(old)
    }

    fn memory_atomic(
        &self,
        mut pointer: Pointer<'a>,
        access: Atomic<'a>,
        ty: Type<'a>,
    ) -> Result<Value<'a>> {
        ensure!(pointer.base.is_shared(), "the pointer's storage class has no atomic operations");
        pointer.coherent = true;
        let b = self.b;
        let call = |call, place: [Value<'a>; 4], more: &[Value<'a>]| {
            self.buffer_call(call, &pointer, ty, &[&place, more].concat())
        };
        match access {
            Atomic::Load => self.read_value(&pointer, ty),
            Atomic::Store(value) => self.write_value(&pointer, value).map(|()| value),
            _ => Ok(match (access, self.place(&pointer, ty)) {
                (Atomic::Modify(op, value), Location::Buffer(place)) => {
                    call(Call::BufferAtomic, place, &[b.u32(op as u32), value])
                }
                (Atomic::Modify(op, value), Location::Memory(address, _)) => {
                    b.atomic(op, address, value)
                }
                (Atomic::CompareExchange { expected, new }, Location::Buffer(place)) => {
                    call(Call::BufferCompareExchange, place, &[expected, new])
                }
                (Atomic::CompareExchange { expected, new }, Location::Memory(address, _)) => {
                    b.extract_value(b.compare_exchange(address, expected, new), 0)
                }
                _ => return Err(invalid!("push constants cannot be written")),
            }),
        }
    }
}
