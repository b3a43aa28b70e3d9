//! The instructions that load, store and copy, and their memory operands.

use super::pointer::{Base, Pointer};
use super::{Data, Flags, Instruction, Translator, Ty};
use crate::Result;
use crate::error::ensure;
use crate::ir::Opcode;
use spirv::{Capability, MemoryAccess, Op};

/// One set of memory operands.
#[derive(Clone, Copy)]
struct Access {
    flags: MemoryAccess,
    alignment: Option<u32>,
}

impl Access {
    /// Reads the set that `inst`'s operands start with, if any, and gives the operands after it.
    fn parse(inst: Instruction<'_>) -> Result<(Self, Instruction<'_>)> {
        let flags = MemoryAccess::from_bits_truncate(inst.word(0).unwrap_or(0));
        let alignment = flags.contains(MemoryAccess::ALIGNED).then(|| inst.word(1)).transpose()?;
        ensure!(alignment.is_none_or(u32::is_power_of_two), "the alignment is not a power of two");
        let with_operand = MemoryAccess::ALIGNED
            | MemoryAccess::MAKE_POINTER_AVAILABLE
            | MemoryAccess::MAKE_POINTER_VISIBLE;
        Ok((Self { flags, alignment }, inst.skip(1 + (flags & with_operand).iter().count())))
    }
}

/// The operands that follow the memory operands at the start of `rest`.
pub fn after_memory_operands(rest: Instruction<'_>) -> Result<Instruction<'_>> {
    Ok(Access::parse(rest)?.1)
}

impl<'a> Translator<'a> {
    pub(super) fn memory_family(
        &mut self,
        inst: Instruction<'a>,
        ty: Ty<'a>,
    ) -> Result<Option<Data<'a>>> {
        let operand = match inst.op {
            Op::Load => {
                self.check_variable_pointer(ty, "loading a pointer")?;
                let pointer =
                    self.with_memory_operands(self.pointer_to(inst.word(0)?, ty)?, inst.skip(1))?;
                self.load(&pointer)?
            }
            Op::Variable => self.local_variable(inst)?,
            Op::Phi => self.phi(inst, ty)?,
            _ => return Ok(None),
        };
        Ok(Some(operand.expect(ty)?.data))
    }

    pub(super) fn store_instruction(&mut self, inst: Instruction<'a>) -> Result<()> {
        let value = self.operand(inst.word(1)?)?;
        let pointer =
            self.with_memory_operands(self.pointer_to(inst.word(0)?, value.ty)?, inst.skip(2))?;
        if matches!(pointer.base, Base::Table(_))
            && self.usage.constant_value(inst.word(0)?).is_some()
        {
            return Ok(());
        }
        self.store(&pointer, value)
    }

    pub(super) fn copy_memory(&mut self, inst: Instruction<'a>) -> Result<()> {
        let typed = inst.word(usize::from(self.is_untyped(inst.word(0)?)?))?;
        let ty = self.pointer(typed)?.pointee;
        ensure!(ty.is_sized, "the type %{} has no size", ty.id);
        let [target, source] = self.copy_operands(inst, ty, inst.skip(2))?;
        let value = self.read(&source)?;
        self.store(&target, value)
    }

    /// `OpCopyMemorySized`, as a loop over the smallest unit that the module may access.
    pub(super) fn copy_bytes(&mut self, inst: Instruction<'a>) -> Result<()> {
        use Capability::*;
        let declares =
            |any: &[Capability]| any.iter().any(|&capability| self.index.declares(capability));
        let unit = if declares(&[Int8, StorageBuffer8BitAccess, UniformAndStorageBuffer8BitAccess])
        {
            1
        } else if declares(&[
            Int16,
            Float16,
            StorageBuffer16BitAccess,
            UniformAndStorageBuffer16BitAccess,
        ]) {
            2
        } else {
            4
        };
        let [target, source] =
            self.copy_operands(inst, self.pointer(inst.word(0)?)?.pointee, inst.skip(3))?;
        let is_explicit = self.has_explicit_layout(&target) && self.has_explicit_layout(&source);
        ensure!(is_explicit, "bytes can be copied only between explicit layouts");
        let (b, size) = (self.b, self.int32(inst.word(2)?)?);
        self.repeat(b.with_constant(Opcode::UDiv, size, unit.into()), |this, index| {
            let value =
                this.read_value(&this.advance(source, index, b.u32(unit)), b.int(8 * unit))?;
            this.write_value(&this.advance(target, index, b.u32(unit)), value)
        })
    }

    /// The target and the source of a copy. One set of memory operands applies to both.
    fn copy_operands(
        &mut self,
        inst: Instruction<'a>,
        ty: Ty<'a>,
        accesses: Instruction<'a>,
    ) -> Result<[Pointer<'a>; 2]> {
        let (target, rest) = Access::parse(accesses)?;
        let source = if rest.operands.is_empty() { target } else { Access::parse(rest)?.0 };
        let (to, from) = (self.pointer_to(inst.word(0)?, ty)?, self.pointer_to(inst.word(1)?, ty)?);
        Ok([self.accessed(to, target), self.accessed(from, source)])
    }

    /// The pointer, with what the memory operands at the start of `rest` say about it.
    pub(super) fn with_memory_operands(
        &mut self,
        pointer: Pointer<'a>,
        rest: Instruction<'a>,
    ) -> Result<Pointer<'a>> {
        Ok(self.accessed(pointer, Access::parse(rest)?.0))
    }

    /// The pointer, with what one access says about it.
    fn accessed(&mut self, mut pointer: Pointer<'a>, access: Access) -> Pointer<'a> {
        let mut publishing =
            MemoryAccess::MAKE_POINTER_AVAILABLE | MemoryAccess::MAKE_POINTER_VISIBLE;
        // A fence orders such an access, so it must not come from a cache that fences pass over.
        publishing.set(MemoryAccess::NON_PRIVATE_POINTER, self.usage.orders_buffers);
        if access.flags.contains(MemoryAccess::VOLATILE) {
            self.reflection.uses_subgroups |= matches!(pointer.base, Base::Workgroup(_));
            pointer = pointer.decorated(Flags::COHERENT | Flags::VOLATILE);
        } else if access.flags.intersects(publishing) {
            pointer = pointer.decorated(Flags::COHERENT);
        }
        // These have no layout that says how they are aligned.
        let is_raw = match pointer.base {
            Base::Descriptor(_) => self.index.declares(Capability::RawAccessChainsNV),
            base => matches!(base, Base::Address(_)),
        };
        if let Some(alignment) = access.alignment.filter(|_| is_raw) {
            pointer = self.with_alignment(pointer, alignment.min(16));
        }
        pointer
    }
}
