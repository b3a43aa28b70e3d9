//! `OpRawAccessChainNV`: a pointer into a buffer by bytes, which may check its own bounds.

use super::pointer::{Base, Pointer};
use super::{Data, Instruction, Kind, Translator, Ty};
use crate::Result;
use crate::error::{ensure, invalid};
use crate::ir::{Call, IntPredicate, Opcode, Type, Value};
use spirv::RawAccessChainOperands as Robustness;

/// A test that each access through a pointer has to pass, with robust buffer access or without.
#[derive(Clone, Copy)]
pub struct Guard<'a> {
    /// The offset at which an access must have ended.
    end: Value<'a>,
    pub per_component: bool,
}

impl<'a> Translator<'a> {
    pub(super) fn raw_chain(&self, inst: Instruction<'a>, ty: Ty<'a>) -> Result<Data<'a>> {
        let Kind::Pointer(_, pointee) = ty.kind else {
            return Err(invalid!("the result is no pointer"));
        };
        let (b, base) = (self.b, self.pointer(inst.word(0)?)?);
        let is_buffer = matches!(base.base, Base::Descriptor(_) | Base::Address(_));
        ensure!(is_buffer, "the base does not point into a buffer");
        let stride = self.constant_u32(inst.word(1)?)?;
        let (index, offset) = (self.int32(inst.word(2)?)?, self.int32(inst.word(3)?)?);
        let start =
            base.retyped(self.ty(pointee)?).decorated(self.index.decorations(inst.id).flags);
        let steps = [(index, stride), (offset, 1)];
        let mut pointer = steps.into_iter().fold(start, |pointer, (count, bytes)| {
            let count = b.zext(count, self.offset_type(&pointer));
            self.advance_safely(pointer, count, b.u32(bytes))
        });
        let robustness = Robustness::from_bits_truncate(inst.word(4).unwrap_or(0));
        if let (Base::Descriptor(handle), false) = (base.base, robustness.is_empty()) {
            let per_component = robustness.contains(Robustness::ROBUSTNESS_PER_COMPONENT_NV);
            let range = handle.range(b);
            // The element has to end within the range, or the component to start there. Nothing
            // that passes can have wrapped.
            let extent = if per_component { offset } else { b.u32(stride) };
            let room = b.math("usub.sat", &[range, extent]);
            let most = b.with_constant(Opcode::UDiv, room, stride.max(1).into());
            let index = if stride == 0 { b.u32(0) } else { index };
            let at_most = |x, y| b.icmp(IntPredicate::ULE, x, y);
            let end =
                b.select(b.and(at_most(extent, range), at_most(index, most)), range, b.u32(0));
            pointer.guard = Some(Guard { end, per_component });
        }
        Ok(Data::Pointer(self.arena.alloc(pointer)))
    }

    /// Makes a buffer call that accesses a `ty` at `pointer`, unless its guard fails. Then the
    /// result is zero.
    pub(super) fn buffer_call(
        &self,
        call: Call,
        pointer: &Pointer<'a>,
        ty: Type<'a>,
        arguments: &[Value<'a>],
    ) -> Value<'a> {
        let b = self.b;
        let access = || b.llpc(call, if call.stores_buffer() { b.void() } else { ty }, arguments);
        let Some(Guard { end, .. }) = pointer.guard else { return access() };
        let starts = b.math("usub.sat", &[end, b.u32(ty.bytes() - 1)]);
        let is_inside = b.icmp(IntPredicate::ULT, self.offset(pointer), starts);
        let result = || Vec::from_iter(Some(access()).filter(|_| !call.stores_buffer()));
        b.if_else(is_inside, result, || vec![ty.zero()]).pop().unwrap_or(ty.zero())
    }
}
