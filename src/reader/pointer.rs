//! Pointers and access chains.
//!
//! A pointer is a base and a byte offset. It also carries the strides of the matrix that it points
//! into, because SPIR-V puts those on the enclosing member and not on the type. Where a pointer
//! crosses a call, select or phi, all of this travels as plain values, which inlining makes
//! constant again.

use super::operand::Fields;
use super::raw_chain::Guard;
use super::types::UNTYPED;
use super::{Data, Flags, Id, Instruction, Kind, Translator, Ty};
use crate::Result;
use crate::error::{ensure, invalid};
use crate::ir::{Call, Handle, IntPredicate, Opcode, Type, Value};
use smallvec::smallvec;
use spirv::{Capability, Op, StorageClass};

/// The memory that a pointer leads into.
#[derive(Clone, Copy)]
pub enum Base<'a> {
    Descriptor(Handle<'a>),
    PushConstants,
    Private(Value<'a>),
    Workgroup(Value<'a>),
    /// A constant global.
    Table(Value<'a>),
    /// A physical address, as an `i64`.
    Address(Value<'a>),
}

impl Base<'_> {
    /// Whether invocations can write it for each other.
    pub fn is_shared(self) -> bool {
        matches!(self, Self::Descriptor(_) | Self::Workgroup(_) | Self::Address(_))
    }
}

/// The bytes between the columns of a matrix, and between the components of a column.
#[derive(Clone, Copy)]
pub struct Strides<'a> {
    column: Value<'a>,
    component: Value<'a>,
}

#[derive(Clone, Copy)]
pub struct Pointer<'a> {
    pub base: Base<'a>,
    pub pointee: Ty<'a>,
    /// The alignment of the base plus `variable_offset`.
    pub alignment: u32,
    /// Whether each access has to be made, and seen by others at once.
    pub coherent: bool,
    pub guard: Option<Guard<'a>>,
    variable_offset: Option<Value<'a>>,
    /// Kept apart and added last, so that targets can fold it into the access.
    constant_offset: u64,
    /// `None` for tightly packed columns.
    strides: Option<Strides<'a>>,
    /// The `ArrayStride` of the array that it last stepped into, until it crosses a call or phi.
    spacing: Option<u32>,
}

impl<'a> Pointer<'a> {
    pub fn new(base: Base<'a>, pointee: Ty<'a>, alignment: u32) -> Self {
        let (variable_offset, strides) = (None, None);
        Self {
            base,
            pointee,
            alignment,
            coherent: false,
            guard: None,
            variable_offset,
            constant_offset: 0,
            strides,
            spacing: None,
        }
    }

    pub fn plus(self, bytes: u64) -> Self {
        Self { constant_offset: self.constant_offset.wrapping_add(bytes), ..self }
    }

    /// The pointer under these decorations. Only a buffer needs anything done to be `Coherent`.
    pub fn decorated(self, flags: Flags) -> Self {
        let coherent = match self.base {
            Base::Descriptor(_) | Base::Address(_) => flags.contains(Flags::COHERENT),
            Base::Workgroup(_) | Base::Private(_) => flags.contains(Flags::VOLATILE),
            Base::PushConstants | Base::Table(_) => false,
        };
        Self { coherent: self.coherent || coherent, ..self }
    }

    /// The same address, read as another type.
    pub fn retyped(self, pointee: Ty<'a>) -> Self {
        Self {
            pointee,
            strides: self.strides.filter(|_| pointee.shape == self.pointee.shape),
            ..self
        }
    }

    /// The alignment of the whole address.
    pub fn known_alignment(&self) -> u32 {
        1 << (self.constant_offset | u64::from(self.alignment)).trailing_zeros()
    }

    /// Whether the components of the vector that it points to are next to each other.
    pub fn is_contiguous(&self) -> bool {
        let packed = self.pointee.innermost_scalar().size.into();
        self.strides.is_none_or(|strides| strides.component.as_u64() == Some(packed))
    }

    /// Whether it points to one or more whole descriptors, and not into a buffer.
    fn selects_descriptor(&self) -> Option<Handle<'a>> {
        let inner = self.pointee.without_arrays();
        let is_opaque =
            matches!(inner.kind, Kind::Image(_) | Kind::SampledImage(_) | Kind::Sampler);
        match self.base {
            Base::Descriptor(handle) if is_opaque || inner.is_block() => Some(handle),
            _ => None,
        }
    }
}

impl<'a> Translator<'a> {
    pub(super) fn pointer_family(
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

    pub(super) fn pointer(&self, id: Id) -> Result<Pointer<'a>> {
        let mut operand = self.operand(id)?;
        if let (Data::Null, Kind::Pointer(..)) = (operand.data, operand.ty.kind) {
            operand = self.join_fields(operand.ty, &self.fields(operand)?)?;
        }
        match operand.data {
            Data::Pointer(pointer) => Ok(*pointer),
            _ => Err(invalid!("%{id} is not a pointer to memory")),
        }
    }

    /// The pointer `id`. If it is untyped, it is taken to point to `ty`.
    pub(super) fn pointer_to(&self, id: Id, ty: Ty<'a>) -> Result<Pointer<'a>> {
        let pointer = self.pointer(id)?;
        Ok(if self.is_untyped(id)? { pointer.retyped(ty) } else { pointer })
    }

    pub(super) fn is_untyped(&self, id: Id) -> Result<bool> {
        Ok(matches!(self.operand(id)?.ty.kind, Kind::Pointer(_, UNTYPED)))
    }

    /// Where a chain starts, and its operands from the base on. An untyped one names a type first.
    fn chain_start(&self, inst: Instruction<'a>) -> Result<(Pointer<'a>, Instruction<'a>)> {
        if (inst.op as u32) < Op::UntypedAccessChainKHR as u32 {
            return Ok((self.pointer(inst.word(0)?)?, inst));
        }
        Ok((self.pointer(inst.word(1)?)?.retyped(self.ty(inst.word(0)?)?), inst.skip(1)))
    }

    /// Refuses a pointer that `action` makes variable, unless the module has the capability.
    pub(super) fn check_variable_pointer(&self, ty: Ty<'a>, action: &str) -> Result<()> {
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

    pub(super) fn has_explicit_layout(&self, pointer: &Pointer<'a>) -> bool {
        match pointer.base {
            Base::Private(_) | Base::Table(_) => false,
            Base::Workgroup(_) => self.variables.has_workgroup_blocks,
            _ => true,
        }
    }

    /// The pointer to part `index` of what `pointer` points to.
    pub(super) fn step(&self, pointer: &Pointer<'a>, index: Value<'a>) -> Result<Pointer<'a>> {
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

    /// [`advance`](Self::advance), so that robust access sees it if the offset wraps.
    pub(super) fn advance_safely(
        &self,
        pointer: Pointer<'a>,
        index: Value<'a>,
        stride: Value<'a>,
    ) -> Pointer<'a> {
        self.advance_robustly(pointer, index, stride)
            .unwrap_or_else(|| self.advance(pointer, index, stride))
    }

    /// The stride of `element`s, which in an explicit layout is a decoration of `holder`.
    fn array_stride(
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

    /// An index of any width as an `i32`. A negative one is too large.
    fn at_most(&self, index: Value<'a>, last: u32) -> Value<'a> {
        let b = self.b;
        let wide = b.resize(index, b.int(index.ty().bits().max(32)), true);
        match wide.as_u64() {
            Some(known) => b.u32(known.min(last.into()) as u32),
            None if wide.ty() == b.i32() && last == u32::MAX => wide,
            None => b.trunc(b.math("umin", &[wide, wide.ty().int(last.into())]), b.i32()),
        }
    }

    /// [`advance`](Self::advance) for an index into a buffer, if robust access has to drop it when
    /// its bytes would wrap.
    fn advance_robustly(
        &self,
        mut pointer: Pointer<'a>,
        index: Value<'a>,
        stride: Value<'a>,
    ) -> Option<Pointer<'a>> {
        let is_checked =
            matches!(pointer.base, Base::Descriptor(_)) && self.options.robust_buffer_access;
        let bytes = stride.as_u64().filter(|&bytes| bytes != 0 && is_checked)?;
        let (b, index) = (self.b, self.at_most(index, u32::MAX));
        if index
            .as_u64()
            .is_some_and(|known| (known * bytes).saturating_add(pointer.constant_offset) < 1 << 31)
        {
            return None;
        }
        // After an `OpPtrAccessChain`, either part of the offset may be negative by itself.
        let is_plain =
            pointer.variable_offset.is_none_or(|part| Call::of(part) == Some(Call::BufferOffset));
        if !is_plain || pointer.constant_offset > u32::MAX.into() {
            let (variable_offset, alignment) =
                (Some(self.offset(&pointer)), pointer.known_alignment());
            pointer = Pointer { variable_offset, alignment, constant_offset: 0, ..pointer };
        }
        let (base, start) =
            (pointer.variable_offset.unwrap_or(b.u32(0)), b.u32(pointer.constant_offset as u32));
        let variable_offset =
            Some(b.llpc(Call::BufferOffset, b.i32(), &[base, index, stride, start]));
        let alignment = 1 << (pointer.alignment | bytes as u32).trailing_zeros();
        Some(Pointer { variable_offset, alignment, ..pointer })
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

    pub(super) fn offset_type(&self, pointer: &Pointer<'a>) -> Type<'a> {
        if matches!(pointer.base, Base::Address(_)) { self.b.i64() } else { self.b.i32() }
    }

    /// The pointer `index` times `stride` bytes further on.
    pub(super) fn advance(
        &self,
        pointer: Pointer<'a>,
        index: Value<'a>,
        stride: Value<'a>,
    ) -> Pointer<'a> {
        let (b, ty) = (self.b, self.offset_type(&pointer));
        let widened = || b.resize(index, ty, true);
        let (bytes, multiple) = match (index.as_i64(), stride.as_u64()) {
            (Some(0), _) | (_, Some(0)) => return pointer,
            (Some(index), Some(stride)) => {
                return pointer.plus((index as u64).wrapping_mul(stride));
            }
            (None, Some(stride)) => {
                (b.with_constant(Opcode::Mul, widened(), stride), stride as u32)
            }
            (_, None) => (b.mul(widened(), b.zext(stride, ty)), 1),
        };
        let variable_offset = Some(pointer.variable_offset.map_or(bytes, |old| b.add(old, bytes)));
        let alignment = 1 << (pointer.alignment | multiple).trailing_zeros();
        Pointer { variable_offset, alignment, ..pointer }
    }

    /// The bytes from the base.
    pub(super) fn offset(&self, pointer: &Pointer<'a>) -> Value<'a> {
        match pointer.variable_offset {
            Some(offset) => self.b.with_constant(Opcode::Add, offset, pointer.constant_offset),
            None => self.offset_type(pointer).int(pointer.constant_offset),
        }
    }

    /// The same pointer, known to be a multiple of `alignment` as a whole.
    pub(super) fn with_alignment(&self, pointer: Pointer<'a>, alignment: u32) -> Pointer<'a> {
        match pointer.constant_offset.is_multiple_of(alignment.into()) {
            true => Pointer { alignment, ..pointer },
            false => {
                let variable_offset = Some(self.offset(&pointer));
                Pointer { alignment, variable_offset, constant_offset: 0, ..pointer }
            }
        }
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

    fn pointers_equal(&self, inst: Instruction<'a>) -> Result<Value<'a>> {
        let [left, right] = self.pointer_pair(inst)?;
        let equal = left.into_iter().zip(right).map(|(x, y)| self.b.icmp(IntPredicate::EQ, x, y));
        Ok(equal.fold(self.b.flag(true), |all, one| self.b.and(all, one)))
    }

    fn pointer_difference(&self, inst: Instruction<'a>) -> Result<Value<'a>> {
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
    pub(super) fn pointer_fields(&self, pointer: &Pointer<'a>) -> Fields<Value<'a>> {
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

    pub(super) fn pointer_from_fields(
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

/// The fields at the end of a pointer that are not part of its address.
const STRIDE_FIELDS: usize = 2;

fn int_result(ty: Ty<'_>) -> Result<Type<'_>> {
    let ty = ty.numeric()?;
    ensure!(ty.is_int() && !ty.is_bool(), "the result type is not a scalar integer");
    Ok(ty)
}
