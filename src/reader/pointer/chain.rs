//! Access chains, which step from a pointer to a part of its pointee or to a neighbour.

use super::{Base, Pointer, Strides};
use crate::Result;
use crate::error::{ensure, invalid};
use crate::ir::{Handle, Opcode, Type, Value};
use crate::reader::types::UNTYPED;
use crate::reader::{Data, Flags, Id, Instruction, Kind, Translator, Ty};
use spirv::Op;

impl<'a> Translator<'a> {
    pub(in crate::reader) fn pointer_family(
        &mut self,
        inst: Instruction<'a>,
        ty: Ty<'a>,
    ) -> Result<Option<Data<'a>>> {
        Ok(Some(match inst.op {
            Op::AccessChain
            | Op::InBoundsAccessChain
            | Op::UntypedAccessChainKHR
            | Op::UntypedInBoundsAccessChainKHR => {
                let (start, inst) = self.chain_start(inst)?;
                self.access_chain(inst, ty, start, inst.rest(1))?
            }
            Op::PtrAccessChain
            | Op::InBoundsPtrAccessChain
            | Op::UntypedPtrAccessChainKHR
            | Op::UntypedInBoundsPtrAccessChainKHR => {
                self.check_variable_pointer(ty, "OpPtrAccessChain")?;
                let (start, inst) = self.chain_start(inst)?;
                self.access_chain(inst, ty, self.neighbour(start, inst)?, inst.rest(2))?
            }
            Op::RawAccessChainNV => self.raw_chain(inst, ty)?,
            Op::ArrayLength | Op::UntypedArrayLengthKHR => {
                self.b.resize(self.array_length(inst)?, int_result(ty)?, false).into()
            }
            Op::PtrEqual => self.pointers_equal(inst)?.into(),
            Op::PtrNotEqual => self.b.not(self.pointers_equal(inst)?).into(),
            Op::PtrDiff => {
                self.b.resize(self.pointer_difference(inst)?, int_result(ty)?, true).into()
            }
            _ => return Ok(None),
        }))
    }

    /// Where a chain starts, and its operands from the base on. An untyped one names a type first.
    fn chain_start(&self, inst: Instruction<'a>) -> Result<(Pointer<'a>, Instruction<'a>)> {
        if (inst.op as u32) < Op::UntypedAccessChainKHR as u32 {
            return Ok((self.pointer(inst.word(0)?)?, inst));
        }
        Ok((self.pointer(inst.word(1)?)?.retyped(self.ty(inst.word(0)?)?), inst.skip(1)))
    }

    fn access_chain(
        &self,
        inst: Instruction<'a>,
        ty: Ty<'a>,
        start: Pointer<'a>,
        indices: &[Id],
    ) -> Result<Data<'a>> {
        let step = |pointer, &index| self.step(&pointer, self.scalar_int(index)?);
        let end = indices.iter().try_fold(start, step)?;
        self.operand(inst.word(0)?)?.expect(ty)?;
        let Kind::Pointer(_, pointee) = ty.kind else {
            return Err(invalid!("the result is no pointer"));
        };
        ensure!(
            pointee == UNTYPED || self.ty(pointee)?.shape == end.pointee.shape,
            "the indices do not lead to %{pointee}"
        );
        Ok(Data::Pointer(self.arena.alloc(end)))
    }

    /// The pointer to part `index` of what `pointer` points to.
    pub(in crate::reader) fn step(
        &self,
        pointer: &Pointer<'a>,
        index: Value<'a>,
    ) -> Result<Pointer<'a>> {
        let ty = pointer.pointee;
        let Some(element) = ty.element() else { return self.member(pointer, index) };
        let inner = Pointer { pointee: element, spacing: ty.stride, ..*pointer };
        if let Some(handle) = pointer.selects_descriptor() {
            return Ok(self.step_descriptors(inner, handle, index));
        }
        let stride = match (ty.kind, pointer.strides) {
            (Kind::Matrix(..), Some(strides)) => strides.column,
            (Kind::Vector(..), Some(strides)) => strides.component,
            (Kind::Array(..) | Kind::RuntimeArray(_), _) => {
                self.array_stride(pointer, ty, element)?
            }
            (Kind::Matrix(..), None) if self.has_explicit_layout(pointer) => {
                self.b.u32(element.size)
            }
            _ => self.b.u32(element.natural_stride()),
        };
        Ok(self.advance_safely(inner, self.contain(pointer, index), stride))
    }

    /// The stride of `element`s, which in an explicit layout is a decoration of `holder`.
    pub(super) fn array_stride(
        &self,
        pointer: &Pointer<'a>,
        holder: Ty<'a>,
        element: Ty<'a>,
    ) -> Result<Value<'a>> {
        let stride = match self.has_explicit_layout(pointer) {
            true => holder.stride,
            false => Some(element.natural_stride()),
        };
        let missing = || {
            invalid!("the type {} has no ArrayStride decoration", self.index.describe(holder.id))
        };
        Ok(self.b.u32(stride.ok_or_else(missing)?))
    }

    /// Keeps an index in range where LLVM would make poison of it, and where no target checks it.
    fn contain(&self, pointer: &Pointer<'a>, index: Value<'a>) -> Value<'a> {
        let last = pointer.pointee.part_count().saturating_sub(1);
        let is_contained = match pointer.base {
            Base::Table(_) => true,
            Base::Private(_) => index.is_constant(),
            Base::PushConstants => self.options.robust_buffer_access,
            _ => false,
        };
        if is_contained { self.at_most(index, last) } else { index }
    }

    fn step_descriptors(
        &self,
        pointer: Pointer<'a>,
        handle: Handle<'a>,
        index: Value<'a>,
    ) -> Pointer<'a> {
        let (b, each) = (self.b, pointer.pointee.flat_length().unwrap_or(1));
        let skipped = b.with_constant(Opcode::Mul, b.resize(index, b.i32(), true), each.into());
        let element =
            if handle.element.is_zero() { skipped } else { b.add(handle.element, skipped) };
        Pointer { base: Base::Descriptor(Handle { element, ..handle }), ..pointer }
    }

    fn member(&self, pointer: &Pointer<'a>, index: Value<'a>) -> Result<Pointer<'a>> {
        let ty = pointer.pointee;
        let Kind::Struct(members) = ty.kind else {
            return Err(invalid!("%{} has no parts", ty.id));
        };
        let index = index.as_u64().filter(|&index| index < members.len() as u64);
        let index = index.ok_or_else(|| invalid!("an index names no member of %{}", ty.id))?;
        let member = &members[index as usize];
        let flags = member.decorations.flags;
        let inner = Pointer { pointee: member.ty, strides: None, ..pointer.decorated(flags) };
        if !self.has_explicit_layout(pointer) {
            return Ok(inner.plus(member.natural_offset.into()));
        }
        let extent = member.explicit_extent(ty.id, index as u32);
        let (offset, _) = extent.map_err(|fault| self.layout_error(fault))?;
        let is_matrix = matches!(member.ty.without_arrays().kind, Kind::Matrix(..));
        let strides = member.decorations.stride.filter(|_| is_matrix).map(|stride| {
            let (stride, packed) =
                (self.b.u32(stride), self.b.u32(member.ty.innermost_scalar().size));
            match flags.contains(Flags::ROW_MAJOR) {
                true => Strides { column: packed, component: stride },
                false => Strides { column: stride, component: packed },
            }
        });
        Ok(Pointer { strides, ..inner }.plus(offset.into()))
    }

    /// Applies the first index of an `OpPtrAccessChain`, which steps over whole pointees.
    fn neighbour(&self, pointer: Pointer<'a>, inst: Instruction<'a>) -> Result<Pointer<'a>> {
        let (ty, count) = (self.operand(inst.word(0)?)?.ty, self.scalar_int(inst.word(1)?)?);
        Ok(match pointer.selects_descriptor() {
            _ if count.is_zero() => pointer,
            Some(handle) => self.step_descriptors(pointer, handle, count),
            None => self.advance(pointer, count, self.array_stride(&pointer, ty, pointer.pointee)?),
        })
    }

    fn array_length(&self, inst: Instruction<'a>) -> Result<Value<'a>> {
        let b = self.b;
        let (block, inst) = self.chain_start(inst)?;
        let array = self.member(&block, b.u32(inst.word(1)?))?;
        let (Base::Descriptor(handle), Kind::RuntimeArray(_), Some(stride)) =
            (array.base, array.pointee.kind, array.pointee.stride)
        else {
            return Err(invalid!("the member is not a runtime array of a buffer"));
        };
        let range = handle.range(b);
        let start = self.offset(&array);
        let bytes = if start.is_zero() { range } else { b.math("usub.sat", &[range, start]) };
        Ok(if stride == 0 { b.u32(0) } else { b.with_constant(Opcode::UDiv, bytes, stride.into()) })
    }
}

fn int_result(ty: Ty<'_>) -> Result<Type<'_>> {
    let ty = ty.numeric()?;
    ensure!(ty.is_int() && !ty.is_bool(), "the result type is not a scalar integer");
    Ok(ty)
}
