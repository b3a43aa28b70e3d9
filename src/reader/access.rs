//! Loading and storing values of any type, in any memory.

use super::operand::Fields;
use super::pointer::{Base, Pointer};
use super::{Data, Kind, Operand, Translator, Ty};
use crate::error::{ensure, invalid};
use crate::ir::{Call, IntPredicate, MOST_COMPONENTS, Opcode, Type, Value};
use crate::{Result, limits};
use std::ops::Range;

/// Where one scalar or vector lies, in the terms of `docs/ir.md`.
pub enum Location<'a> {
    /// The first four arguments of a buffer call.
    Buffer([Value<'a>; 4]),
    PushConstants(Value<'a>),
    /// An LLVM pointer and its alignment.
    Memory(Value<'a>, u32),
}

impl<'a> Translator<'a> {
    pub(super) fn load(&mut self, pointer: &Pointer<'a>) -> Result<Operand<'a>> {
        let ty = pointer.pointee;
        ensure!(ty.is_sized, "the type %{} has no size, so it cannot be loaded", ty.id);
        if ty.is_aggregate() {
            self.charge(ty.copy_cost)?;
        }
        let source = Operand { ty, data: Data::Stored(self.arena.alloc(*pointer)) };
        match pointer.base {
            _ if !ty.is_large() => self.read(pointer),
            Base::Table(_) | Base::PushConstants => Ok(source),
            _ => {
                let copy = self.copy_in_memory(source)?;
                Ok(Operand { ty, data: Data::Stored(self.arena.alloc(copy)) })
            }
        }
    }

    pub(super) fn store(&mut self, pointer: &Pointer<'a>, operand: Operand<'a>) -> Result<()> {
        let ty = pointer.pointee;
        let operand = operand.expect(ty)?;
        if ty.is_aggregate() || ty.is_long_vector() {
            self.charge(ty.copy_cost)?;
        }
        self.write(pointer, operand)
    }

    /// New private memory for one `ty`.
    pub(super) fn temporary(&self, ty: Ty<'a>) -> Result<Pointer<'a>> {
        ty.check_fits_variable()?;
        limits::PRIVATE_BYTES.check(ty.size)?;
        // Targets keep an array in registers only if they can see its element type.
        let element = ty.only_scalar.unwrap_or(self.b.i8());
        let whole = ty.llvm.filter(|llvm| !llvm.scalar().is_bool() && !ty.is_long_vector());
        let memory =
            whole.unwrap_or_else(|| element.array_of((ty.size / element.bytes()).max(1).into()));
        Ok(Pointer::new(Base::Private(self.b.alloca(memory, ty.alignment)), ty, ty.alignment))
    }

    /// New private memory that holds `operand`.
    pub(super) fn copy_in_memory(&mut self, operand: Operand<'a>) -> Result<Pointer<'a>> {
        let copy = self.temporary(operand.ty)?;
        self.store(&copy, operand)?;
        Ok(copy)
    }

    /// The value behind `pointer`. If it is large, it is only a view of that memory.
    pub(super) fn read(&mut self, pointer: &Pointer<'a>) -> Result<Operand<'a>> {
        let ty = pointer.pointee;
        let data = match ty.llvm {
            Some(llvm) if is_one_access(pointer, llvm) => self.read_value(pointer, llvm)?.into(),
            Some(_) => {
                let lanes = self.read_parts(pointer)?.iter().map(|lane| lane.value());
                self.b.vector(&lanes.collect::<Result<Fields<_>>>()?).into()
            }
            None if ty.size == 0 => Data::Null,
            None if ty.is_large() => Data::Stored(self.arena.alloc(*pointer)),
            None if ty.is_aggregate() => Data::Parts(self.read_parts(pointer)?),
            None => return self.read_opaque(pointer),
        };
        Ok(Operand { ty, data })
    }

    fn read_parts(&mut self, pointer: &Pointer<'a>) -> Result<&'a [Operand<'a>]> {
        let count = pointer.pointee.part_count() as usize;
        let arena = self.arena;
        let part = |index| self.read(&self.step(pointer, self.b.u32(index as u32))?);
        Ok(arena.alloc_slice_try_fill_with(count, part)?)
    }

    fn read_opaque(&self, pointer: &Pointer<'a>) -> Result<Operand<'a>> {
        let ty = pointer.pointee;
        let types = self.opaque_fields(ty.kind);
        let fields: Fields<_> = match (pointer.base, ty.kind) {
            (Base::Descriptor(handle), Kind::Image(_) | Kind::Sampler | Kind::SampledImage(_)) => {
                [handle.resource, handle.element].into_iter().cycle().take(types.len()).collect()
            }
            _ => {
                check_holds_opaque(pointer)?;
                let field = |(index, ty): (u64, _)| self.read_value(&pointer.plus(4 * index), ty);
                (0..).zip(types).map(field).collect::<Result<_>>()?
            }
        };
        self.join_fields(ty, &fields)
    }

    fn write(&mut self, pointer: &Pointer<'a>, operand: Operand<'a>) -> Result<()> {
        let ty = pointer.pointee;
        match (ty.llvm, operand.data) {
            (Some(llvm), Data::Value(value)) if is_one_access(pointer, llvm) => {
                self.write_value(pointer, value)
            }
            _ if ty.size == 0 => Ok(()),
            (_, Data::Parts(_)) if ty.is_large() => match self.table(operand)? {
                Some(table) => self.write(pointer, Operand { ty, data: Data::Stored(table) }),
                None => self.write_parts(pointer, operand),
            },
            _ if ty.is_large() && ty.element().is_some() => self.write_elements(pointer, operand),
            _ if ty.part_count() != 0 => self.write_parts(pointer, operand),
            _ => {
                check_holds_opaque(pointer)?;
                let mut fields = (0u64..).zip(self.fields(operand)?);
                fields.try_for_each(|(index, field)| {
                    self.write_value(&pointer.plus(4 * index), field)
                })
            }
        }
    }

    fn write_parts(&mut self, pointer: &Pointer<'a>, operand: Operand<'a>) -> Result<()> {
        if operand.ty.is_large() {
            self.charge(operand.ty.part_count().into())?;
        }
        (0..operand.ty.part_count()).try_for_each(|index| {
            let part = self.part(operand, index)?;
            self.write(&self.step(pointer, self.b.u32(index))?, part)
        })
    }

    /// Writes a large array, which is null or in memory, with a loop.
    fn write_elements(&mut self, pointer: &Pointer<'a>, array: Operand<'a>) -> Result<()> {
        self.repeat(self.b.u32(array.ty.part_count()), |this, index| {
            let element = match array.data {
                Data::Stored(source) => this.read(&this.step(source, index)?)?,
                _ => Operand::null(array.ty.part(0)?),
            };
            this.write(&this.step(pointer, index)?, element)
        })
    }

    /// Builds a loop that runs `body` for each index below `count`.
    pub(super) fn repeat(
        &mut self,
        count: Value<'a>,
        body: impl FnOnce(&mut Self, Value<'a>) -> Result<()>,
    ) -> Result<()> {
        let (b, before) = (self.b, self.b.block());
        let header = before.append_after();
        let after = header.append_after();
        b.branch(b.is_nonzero(count), header, after);
        b.move_to_end(header);
        let index = b.phi(b.i32(), &[(b.u32(0), before)]);
        body(self, index)?;
        let next = b.with_constant(Opcode::Add, index, 1);
        index.add_incoming(next, b.block());
        b.branch(b.icmp(IntPredicate::ULT, next, count), header, after);
        b.move_to_end(after);
        Ok(())
    }

    pub(super) fn place(&self, pointer: &Pointer<'a>, ty: Type<'a>) -> Location<'a> {
        let (b, offset) = (self.b, self.offset(pointer));
        let alignment = pointer.known_alignment().max(ty.scalar().bytes());
        match pointer.base {
            Base::Descriptor(handle) => {
                Location::Buffer([handle.resource, handle.element, offset, b.u32(alignment)])
            }
            Base::PushConstants => Location::PushConstants(offset),
            Base::Address(address) => {
                Location::Memory(b.offset(b.global_pointer(address), offset), alignment)
            }
            Base::Private(base) | Base::Workgroup(base) | Base::Table(base) => {
                Location::Memory(b.offset(base, offset), alignment)
            }
        }
    }

    /// Loads one scalar, vector or field.
    pub(super) fn read_value(&self, pointer: &Pointer<'a>, ty: Type<'a>) -> Result<Value<'a>> {
        let b = self.b;
        if ty.is_bool() {
            return Ok(b.is_nonzero(self.read_value(pointer, b.i32())?));
        }
        if is_split(pointer, ty) {
            let mut lanes = Vec::new();
            for (piece, range) in pieces(pointer, ty) {
                let ty = ty.scalar().times(range.len() as u32);
                lanes.extend(b.lanes(self.read_value(&piece, ty)?));
            }
            return Ok(b.vector(&lanes));
        }
        Ok(match self.place(pointer, ty) {
            Location::Buffer(place) if pointer.coherent => {
                self.buffer_call(Call::BufferLoadCoherent, pointer, ty, &place)
            }
            Location::Buffer(place) => self.buffer_call(Call::BufferLoad, pointer, ty, &place),
            Location::PushConstants(offset) => b.llpc(Call::PushLoad, ty, &[offset]),
            Location::Memory(address, alignment) => {
                b.load(ty, address, alignment).set_volatile(pointer.coherent)
            }
        })
    }

    /// Stores one scalar, vector or field.
    pub(super) fn write_value(&self, pointer: &Pointer<'a>, value: Value<'a>) -> Result<()> {
        let b = self.b;
        let value = if value.ty().is_bool() { b.zext(value, b.i32()) } else { value };
        ensure!(!matches!(pointer.base, Base::Table(_)), "a constant cannot be written");
        if is_split(pointer, value.ty()) {
            let lanes = b.lanes(value);
            return pieces(pointer, value.ty())
                .try_for_each(|(piece, range)| self.write_value(&piece, b.vector(&lanes[range])));
        }
        match self.place(pointer, value.ty()) {
            Location::Buffer([resource, element, offset, alignment]) => {
                let call =
                    if pointer.coherent { Call::BufferStoreCoherent } else { Call::BufferStore };
                let arguments = [resource, element, offset, alignment, value];
                self.buffer_call(call, pointer, value.ty(), &arguments);
            }
            Location::PushConstants(_) => return Err(invalid!("push constants cannot be written")),
            Location::Memory(address, alignment) => {
                b.store(value, address, alignment).set_volatile(pointer.coherent);
            }
        }
        Ok(())
    }
}

/// Whether the components of a vector can be moved together.
fn is_one_access<'a>(pointer: &Pointer<'a>, ty: Type<'a>) -> bool {
    let is_checked_apart = pointer.guard.is_some_and(|guard| guard.per_component);
    !ty.is_vector() || (pointer.is_contiguous() && !ty.scalar().is_bool() && !is_checked_apart)
}

/// A tiled matrix stays whole in a variable, so that a product can see where its factors come from.
fn is_split<'a>(pointer: &Pointer<'a>, ty: Type<'a>) -> bool {
    let is_tiled = pointer.pointee.spread().is_some() && matches!(pointer.base, Base::Private(_));
    ty.lanes() > MOST_COMPONENTS && !is_tiled
}

/// The short vectors that a long one is moved as: where each lies, and which components it has.
fn pieces<'a>(
    pointer: &Pointer<'a>,
    ty: Type<'a>,
) -> impl Iterator<Item = (Pointer<'a>, Range<usize>)> {
    // Private variables become values more readily if all accesses are to scalars.
    let step = if matches!(pointer.base, Base::Private(_)) { 1 } else { MOST_COMPONENTS as usize };
    let (count, bytes) = (ty.lanes() as usize, u64::from(ty.scalar().bytes()));
    let piece = move |first| (pointer.plus(first as u64 * bytes), first..count.min(first + step));
    (0..count).step_by(step).map(piece)
}

fn check_holds_opaque(pointer: &Pointer<'_>) -> Result<()> {
    let allowed = pointer.pointee.is_address() || matches!(pointer.base, Base::Private(_));
    ensure!(allowed, "only private memory can hold the type %{}", pointer.pointee.id);
    Ok(())
}
