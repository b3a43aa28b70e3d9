//! Pointers as plain values, in which form they are compared, and cross calls, selects and phis.
//! Inlining makes the values constant again.

use super::{Base, Pointer, Strides};
use crate::Result;
use crate::error::{ensure, invalid};
use crate::ir::{Handle, IntPredicate, Opcode, Value};
use crate::reader::operand::Fields;
use crate::reader::types::UNTYPED;
use crate::reader::{Id, Instruction, Kind, Translator, Ty};
use smallvec::smallvec;
use spirv::{Capability, StorageClass};

/// The fields at the end of a pointer that are not part of its address.
const STRIDE_FIELDS: usize = 2;

impl<'a> Translator<'a> {
    /// Refuses a pointer that `action` makes variable, unless the module has the capability.
    pub(in crate::reader) fn check_variable_pointer(&self, ty: Ty<'a>, action: &str) -> Result<()> {
        let needed = match ty.without_arrays().kind {
            Kind::Pointer(StorageClass::PhysicalStorageBuffer, _) => return Ok(()),
            Kind::Pointer(StorageClass::StorageBuffer, _) => {
                Capability::VariablePointersStorageBuffer
            }
            Kind::Pointer(StorageClass::Workgroup, _) => Capability::VariablePointers,
            Kind::Pointer(class, _) => {
                return Err(invalid!("{action} cannot give a {class:?} pointer"));
            }
            _ => return Ok(()),
        };
        let declared =
            self.index.declares(needed) || self.index.declares(Capability::VariablePointers);
        ensure!(
            declared,
            "{action} gives a variable pointer, which needs the capability {needed:?}"
        );
        Ok(())
    }

    fn pointer_pair(&self, inst: Instruction<'a>) -> Result<[Fields<Value<'a>>; 2]> {
        let left = self.operand(inst.word(0)?)?;
        ensure!(matches!(left.ty.kind, Kind::Pointer(..)), "the operands are not pointers");
        self.check_variable_pointer(left.ty, "a pointer comparison")?;
        let right = self.operand(inst.word(1)?)?.expect(left.ty)?;
        let address = |operand| {
            let mut fields = self.fields(operand)?;
            fields.truncate(fields.len().saturating_sub(STRIDE_FIELDS).max(1));
            Ok::<_, crate::Error>(fields)
        };
        Ok([address(left)?, address(right)?])
    }

    pub(super) fn pointers_equal(&self, inst: Instruction<'a>) -> Result<Value<'a>> {
        let [left, right] = self.pointer_pair(inst)?;
        let equal = left.into_iter().zip(right).map(|(x, y)| self.b.icmp(IntPredicate::EQ, x, y));
        Ok(equal.fold(self.b.flag(true), |all, one| self.b.and(all, one)))
    }

    pub(super) fn pointer_difference(&self, inst: Instruction<'a>) -> Result<Value<'a>> {
        let (b, id) = (self.b, inst.word(0)?);
        let [left, right] = self.pointer_pair(inst)?.map(|fields| fields[fields.len() - 1]);
        let pointer = self.pointer(id)?;
        let spacing = pointer.spacing.or(self.pointer(inst.word(1)?)?.spacing);
        let stride = match (self.operand(id)?.ty, spacing) {
            (ty, _) if ty.stride.is_none() && self.is_untyped(id)? => b.u32(1),
            (ty, Some(spacing)) if ty.stride.is_none() && self.has_explicit_layout(&pointer) => {
                b.u32(spacing)
            }
            (ty, _) => self.array_stride(&pointer, ty, pointer.pointee)?,
        };
        let stride = stride.as_u64().unwrap_or(1).clamp(1, i32::MAX as u64);
        Ok(b.with_constant(Opcode::SDiv, b.sub(left, right), stride))
    }

    /// The base, the offset, and then the strides where a layout can be explicit.
    pub(in crate::reader) fn pointer_fields(&self, pointer: &Pointer<'a>) -> Fields<Value<'a>> {
        let (b, offset) = (self.b, self.offset(pointer));
        let mut fields: Fields<_> = match pointer.base {
            Base::Address(address) if offset.is_zero() => return smallvec![address],
            Base::Address(address) => return smallvec![b.add(address, offset)],
            Base::Private(base) | Base::Table(base) => return smallvec![base, offset],
            Base::Workgroup(base) => smallvec![base, offset],
            Base::Descriptor(handle) => smallvec![handle.resource, handle.element, offset],
            Base::PushConstants => smallvec![b.u32(0), b.u32(0), offset],
        };
        let inner = pointer.pointee.without_arrays();
        fields.extend(match pointer.strides {
            Some(strides) => [strides.column, strides.component],
            None => {
                [inner.element().unwrap_or(inner).natural_stride(), inner.innermost_scalar().size]
                    .map(|bytes| b.u32(bytes))
            }
        });
        fields
    }

    pub(in crate::reader) fn pointer_from_fields(
        &self,
        class: StorageClass,
        pointee: Id,
        fields: &[Value<'a>],
    ) -> Result<Pointer<'a>> {
        let pointee = self.ty(pointee)?;
        let (base, rest) = match (class, fields) {
            (_, &[address]) => (Base::Address(address), &[][..]),
            (_, &[base, _]) => (Base::Private(base), &fields[1..]),
            (StorageClass::Workgroup, _) => (Base::Workgroup(fields[0]), &fields[1..]),
            (StorageClass::PushConstant, _) => (Base::PushConstants, &fields[2..]),
            _ => {
                (Base::Descriptor(Handle { resource: fields[0], element: fields[1] }), &fields[2..])
            }
        };
        let packed = self.b.u32(pointee.innermost_scalar().size);
        let strides = match *rest {
            _ if pointee.id == UNTYPED => None,
            [_, column, component] if self.index.has_row_major => {
                Some(Strides { column, component })
            }
            [_, column, _] => Some(Strides { column, component: packed }),
            _ => None,
        };
        let variable_offset = rest.first().copied().filter(|offset| !offset.is_zero());
        // Which variable it came from is no longer known. A buffer's accesses learn that later.
        let coherent = self.variables.volatile_classes.contains(&class);
        Ok(Pointer { variable_offset, strides, coherent, ..Pointer::new(base, pointee, 1) })
    }
}
