//! Calls of [matrix routines](crate::backend::cpu::matrix), which only get their pointers here.

use super::Vectorizer;
use super::addresses::Bounds;
use crate::backend::cpu::matrix::routine::{Reach, Routine};
use crate::ir::{Opcode, Space, Value};
use crate::{Error, Result};

impl<'c> Vectorizer<'_, 'c> {
    /// All lanes of a subgroup must make the call with the same operands, so one lane's serve.
    pub(super) fn matrix(&mut self, instruction: Value<'c>) -> Result<()> {
        let (b, arenas) = (self.simd, self.frame.arenas);
        let index = instruction.operand(0).as_u64().unwrap_or(u64::MAX) as usize;
        let routine = *self
            .routines
            .get(index)
            .ok_or_else(|| Error::internal("vectorize", "no such matrix routine"))?;
        let operands @ [home, start, stride, room] = [1, 2, 3, 4].map(|index| {
            let operand = self.operand(instruction.operand(index));
            b.first_active(&operand, self.storage.mask)
        });
        let base = self.private_base();
        let private = |offset| {
            b.offset(
                base,
                b.with_constant(
                    Opcode::Mul,
                    Bounds::Private(arenas.private).extended(b, offset),
                    b.width.into(),
                ),
            )
        };
        let arguments = match routine {
            Routine::Product(_) => operands.map(private),
            Routine::Transfer(transfer) if transfer.reach == Reach::Workgroup => {
                let widest = b.u64((arenas.workgroup.reach() / (transfer.lines - 1)).into());
                let start = b.offset(
                    self.frame.workgroup,
                    Bounds::Workgroup(arenas.workgroup).extended(b, start),
                );
                [private(home), start, b.math("umin", &[stride, widest]), room]
            }
            Routine::Transfer(_) => {
                [private(home), b.int_to_ptr(start, b.pointer(Space::FLAT)), stride, room]
            }
        };
        if matches!(routine, Routine::Transfer(_)) {
            self.storage.communicate();
        }
        b.call(routine.function(***b, b.isa, index, &arguments), &arguments);
        Ok(())
    }
}
