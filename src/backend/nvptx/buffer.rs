//! Buffers, descriptors and push constants, all reached through the kernel's parameter.

use super::calls::Lowering;
use super::{constant, malformed};
use crate::Result;
use crate::abi::{self, BufferDescriptor};
use crate::backend::common::parameter::aligned;
use crate::ir::{
    AtomicOp, Builder, Call, Function, IntPredicate, Linear, Opcode, Space, Type, Value,
};
use crate::model::Unit;
use std::mem::offset_of;

/// Makes offsets count elements instead of bytes, unless accesses are robust. An address is then
/// one widening multiply-add instead of three instructions.
///
/// Needs the offsets as lowering made them, sums of indices times strides: those do not wrap in
/// an access that is in range, while LLVM may later rely on the wrapping.
pub fn scale_offsets(_: &mut Unit<'_>, function: Function<'_>) -> Result<()> {
    let b = Builder::new(function.module());
    let calls = Call::all_in(function).into_iter();
    for (kind, call) in calls.filter(|(kind, _)| kind.accesses_buffer()) {
        let (offset, unit) = (call.operand(2), u64::from(unit_of(kind, call)?));
        b.move_before(call);
        let elements = divide_terms(&b, offset, unit as i64, MAX_TERMS);
        call.set_operand(
            2,
            elements.unwrap_or_else(|| b.with_constant(Opcode::UDiv, offset, unit)),
        );
    }
    Ok(())
}

/// Bounds the work on one offset.
const MAX_TERMS: u32 = 8;

/// `sum / by`, if each term is a multiple. What is inside an index may wrap, and is left alone.
fn divide_terms<'c>(b: &Builder<'c>, sum: Value<'c>, by: i64, terms: u32) -> Option<Value<'c>> {
    let divide = |bytes: i64| (bytes % by == 0).then(|| b.u32((bytes / by) as u32));
    let term = |term| divide_terms(b, term, by, terms.checked_sub(1)?);
    match Linear::of(sum) {
        Some(Linear::Sum(left, right)) => Some(b.add(term(left)?, term(right)?)),
        Some(Linear::Multiple(index, stride)) => Some(b.mul(index, divide(stride)?)),
        _ => divide(sum.as_i64()?),
    }
}

/// The bytes of an element: the whole value if it is aligned to its size, or else one component.
pub fn unit_of(kind: Call, call: Value<'_>) -> Result<u32> {
    let ty = moved_type(kind, call);
    let is_aligned = constant(call, 3)?.is_multiple_of(ty.bytes());
    Ok(if is_aligned { ty.bytes() } else { ty.scalar().bytes() })
}

pub fn moved_type(kind: Call, call: Value<'_>) -> Type<'_> {
    if kind.stores_buffer() { call.operand(4).ty() } else { call.ty() }
}

impl<'c> Lowering<'_, 'c> {
    pub fn push_load(&self, ty: Type<'c>, offset: Value<'c>) -> Value<'c> {
        let b = self.b;
        let start = b.offset(self.parameter, b.u32(self.launch.push_constant_offset));
        b.load_invariant(ty, b.offset(start, offset), ty.scalar().bytes())
    }

    /// A field of the descriptor that the first two arguments of `call` name.
    pub fn descriptor_field(
        &self,
        call: Value<'c>,
        offset: u32,
        ty: Type<'c>,
    ) -> Result<Value<'c>> {
        let index = constant(call, 0)?;
        let resource = self.reflection.resources.get(index as usize);
        let resource = resource.ok_or_else(|| malformed("resource"))?;
        Ok(self.as_parameter().descriptor_field((index, resource), call.operand(1), offset, ty))
    }

    pub fn buffer_range(&self, call: Value<'c>) -> Result<Value<'c>> {
        self.descriptor_field(call, offset_of!(BufferDescriptor, range) as u32, self.b.i32())
    }

    /// A load, store or atomic. With robust access, one that is out of range is skipped.
    pub fn buffer_access(&mut self, kind: Call, call: Value<'c>) -> Result<Option<Value<'c>>> {
        let b = self.b;
        let access = Access {
            kind,
            pointer: self.buffer_pointer(kind, call)?,
            alignment: constant(call, 3)?,
            op: match kind {
                Call::BufferAtomic => AtomicOp::from_code(constant(call, 4)?.into()),
                _ => None,
            },
            is_settled: !self.launch.starts_early || self.settled.contains(&constant(call, 0)?),
        };
        let stored = kind.stores_buffer().then(|| call.operand(4));
        let ty = moved_type(kind, call);
        if !self.is_robust {
            return Ok(self.access(access, call, ty, stored));
        }
        // A vector may lie partly in range, and then each component is checked by itself.
        let (range, scalar) = (self.buffer_range(call)?, ty.scalar());
        // What is taken from the range is the same for all accesses of a size.
        let reaches = |bytes: u32| {
            b.icmp(
                IntPredicate::ULT,
                call.operand(2),
                b.math("usub.sat", &[range, b.u32(bytes - 1)]),
            )
        };
        let component = |lane: u32| {
            let start = lane * scalar.bytes();
            let pointer = b.offset(access.pointer, b.u32(start));
            let part = Access { pointer, alignment: scalar.bytes(), ..access };
            let inside = || self.access(part, call, scalar, stored.map(|all| b.lane(all, lane)));
            let outside = || Vec::from_iter(stored.is_none().then(|| scalar.zero()));
            b.if_else(reaches(start + scalar.bytes()), || Vec::from_iter(inside()), outside)
        };
        let in_parts = || {
            let lanes: Vec<_> = (0..ty.lanes()).flat_map(component).collect();
            Vec::from_iter(stored.is_none().then(|| b.vector(&lanes)))
        };
        let whole = || Vec::from_iter(self.access(access, call, ty, stored));
        let nothing = || Vec::from_iter(stored.is_none().then(|| ty.zero()));
        let is_never_cut = self.whole_vectors.contains(&constant(call, 0)?)
            && access.alignment.min(abi::BUFFER_ALIGNMENT).is_multiple_of(ty.bytes());
        let loaded = b.with_control_flow(call, || match ty.lanes() == 1 || is_never_cut {
            true => b.if_else(reaches(ty.bytes()), whole, nothing),
            false => b.if_else(reaches(ty.bytes()), whole, in_parts),
        });
        Ok(loaded.first().copied())
    }

    /// The offset's constant part is added after widening, where it costs nothing. That is exact:
    /// an offset in range, less a constant above -256, still fits a signed 32-bit number.
    fn buffer_pointer(&mut self, kind: Call, call: Value<'c>) -> Result<Value<'c>> {
        let (b, offset) = (self.b, call.operand(2));
        let unit = if self.is_robust { 1 } else { unit_of(kind, call)? };
        let sum = self.offsets.split(offset);
        let lowest = abi::MAX_BUFFER_RANGE as i32 - i32::MAX;
        let (term, displacement) = match (sum.constant as i32).checked_mul(unit as i32) {
            Some(bytes) if bytes >= lowest => (sum.term, bytes),
            _ => (offset, 0),
        };
        let field = offset_of!(BufferDescriptor, address) as u32;
        let base = aligned(b, self.descriptor_field(call, field, b.pointer(Space::GLOBAL))?);
        let bytes = b.with_constant(Opcode::Mul, b.sext(term, b.i64()), unit.into());
        Ok(b.offset(b.offset(base, bytes), b.u64(i64::from(displacement) as u64)))
    }

    fn access(
        &self,
        Access { kind, pointer, alignment, op, is_settled }: Access<'c>,
        call: Value<'c>,
        ty: Type<'c>,
        stored: Option<Value<'c>>,
    ) -> Option<Value<'c>> {
        let b = self.b;
        if let Some(value) = stored {
            b.store(value, pointer, alignment).set_volatile(kind == Call::BufferStoreCoherent);
            return None;
        }
        Some(match (kind, op) {
            (_, Some(op)) => b.atomic(op, pointer, call.operand(5)),
            (Call::BufferLoadInvariant, _) if is_settled => {
                b.load_invariant(ty, pointer, alignment)
            }
            (Call::BufferCompareExchange, _) => {
                b.extract_value(b.compare_exchange(pointer, call.operand(4), call.operand(5)), 0)
            }
            _ => b.load(ty, pointer, alignment).set_volatile(kind == Call::BufferLoadCoherent),
        })
    }
}

#[derive(Clone, Copy)]
struct Access<'c> {
    kind: Call,
    pointer: Value<'c>,
    alignment: u32,
    /// Only `llpc.buffer.atomic` has one.
    op: Option<AtomicOp>,
    /// Whether no earlier kernel may still write the buffer. An invariant load can pass the wait.
    is_settled: bool,
}
