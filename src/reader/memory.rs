//! The instructions that load, store and copy, and their memory operands.

use super::pointer::{Base, Pointer};
use super::{Data, Id, Instruction, Translator, Ty};
use crate::Result;
use crate::error::ensure;
use spirv::{MemoryAccess, Op};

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

impl<'a> Translator<'a> {
    pub(super) fn memory_family(
        &mut self,
        inst: Instruction<'a>,
        ty: Ty<'a>,
    ) -> Result<Option<Data<'a>>> {
        let operand = match inst.op {
            Op::Load => {
                self.check_variable_pointer(ty, "loading a pointer")?;
                let (access, _) = Access::parse(inst.skip(1))?;
                self.load(&self.accessed(inst.word(0)?, access)?)?
            }
            Op::Variable => self.local_variable(inst, ty)?,
            Op::Phi => self.phi(inst, ty)?,
            _ => return Ok(None),
        };
        Ok(Some(operand.expect(ty)?.data))
    }

    pub(super) fn store_instruction(&mut self, inst: Instruction<'a>) -> Result<()> {
        let (access, _) = Access::parse(inst.skip(2))?;
        let pointer = self.accessed(inst.word(0)?, access)?;
        if matches!(pointer.base, Base::Table(_))
            && self.usage.constant_value(inst.word(0)?).is_some()
        {
            return Ok(());
        }
        self.store(&pointer, self.operand(inst.word(1)?)?)
    }

    pub(super) fn copy_memory(&mut self, inst: Instruction<'a>) -> Result<()> {
        let (target_access, rest) = Access::parse(inst.skip(2))?;
        let source_access =
            if rest.operands.is_empty() { target_access } else { Access::parse(rest)?.0 };
        let source = self.accessed(inst.word(1)?, source_access)?;
        ensure!(source.pointee.is_sized, "the type %{} has no size", source.pointee.id);
        let value = self.read(&source)?;
        self.store(&self.accessed(inst.word(0)?, target_access)?, value)
    }

    /// The pointer `id`, with what one access says about it.
    fn accessed(&self, id: Id, access: Access) -> Result<Pointer<'a>> {
        let mut pointer = self.pointer(id)?;
        // Workgroup memory is coherent by nature.
        pointer.coherent |= access.flags.intersects(match pointer.base {
            Base::Workgroup(_) => MemoryAccess::VOLATILE,
            _ => {
                MemoryAccess::VOLATILE
                    | MemoryAccess::MAKE_POINTER_AVAILABLE
                    | MemoryAccess::MAKE_POINTER_VISIBLE
            }
        });
        if let (Base::Address(_), Some(alignment)) = (pointer.base, access.alignment) {
            pointer = self.with_alignment(pointer, alignment.min(16));
        }
        Ok(pointer)
    }
}
