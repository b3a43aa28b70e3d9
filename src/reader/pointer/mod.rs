//! Pointers, and the arithmetic on their offsets.
//!
//! A pointer is a base and a byte offset. It also carries the strides of the matrix that it points
//! into, because SPIR-V puts those on the enclosing member and not on the type.

mod chain;
mod fields;

use super::raw_chain::Guard;
use super::types::UNTYPED;
use super::{Data, Flags, Id, Kind, Translator, Ty};
use crate::Result;
use crate::error::invalid;
use crate::ir::{Call, Handle, Opcode, Type, Value};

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
    pub(in crate::reader) fn pointer(&self, id: Id) -> Result<Pointer<'a>> {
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
    pub(in crate::reader) fn pointer_to(&self, id: Id, ty: Ty<'a>) -> Result<Pointer<'a>> {
        let pointer = self.pointer(id)?;
        Ok(if self.is_untyped(id)? { pointer.retyped(ty) } else { pointer })
    }

    pub(in crate::reader) fn is_untyped(&self, id: Id) -> Result<bool> {
        Ok(matches!(self.operand(id)?.ty.kind, Kind::Pointer(_, UNTYPED)))
    }

    pub(in crate::reader) fn has_explicit_layout(&self, pointer: &Pointer<'a>) -> bool {
        match pointer.base {
            Base::Private(_) | Base::Table(_) => false,
            Base::Workgroup(_) => self.variables.has_workgroup_blocks,
            _ => true,
        }
    }

    /// [`advance`](Self::advance), so that robust access sees it if the offset wraps.
    pub(in crate::reader) fn advance_safely(
        &self,
        pointer: Pointer<'a>,
        index: Value<'a>,
        stride: Value<'a>,
    ) -> Pointer<'a> {
        self.advance_robustly(pointer, index, stride)
            .unwrap_or_else(|| self.advance(pointer, index, stride))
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

    pub(in crate::reader) fn offset_type(&self, pointer: &Pointer<'a>) -> Type<'a> {
        if matches!(pointer.base, Base::Address(_)) { self.b.i64() } else { self.b.i32() }
    }

    /// The pointer `index` times `stride` bytes further on.
    pub(in crate::reader) fn advance(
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
    pub(in crate::reader) fn offset(&self, pointer: &Pointer<'a>) -> Value<'a> {
        match pointer.variable_offset {
            Some(offset) => self.b.with_constant(Opcode::Add, offset, pointer.constant_offset),
            None => self.offset_type(pointer).int(pointer.constant_offset),
        }
    }

    /// The same pointer, known to be a multiple of `alignment` as a whole.
    pub(in crate::reader) fn with_alignment(
        &self,
        pointer: Pointer<'a>,
        alignment: u32,
    ) -> Pointer<'a> {
        match pointer.constant_offset.is_multiple_of(alignment.into()) {
            true => Pointer { alignment, ..pointer },
            false => {
                let variable_offset = Some(self.offset(&pointer));
                Pointer { alignment, variable_offset, constant_offset: 0, ..pointer }
            }
        }
    }
}
