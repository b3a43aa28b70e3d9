//! Gives each access an address of its own.

use crate::Result;
use crate::ir::{Builder, Opcode};
use crate::pipeline::passes::Unit;

/// Repeats each `inttoptr` in the other blocks that use it. Closing the loops then makes phis of
/// offsets, which have shapes, and never of pointers.
pub fn run(unit: &mut Unit<'_>) -> Result<()> {
    let b = Builder::new(unit.module);
    for access in unit.entry()?.instructions() {
        for (index, address) in (0..).zip(access.operands()) {
            if address.is(Opcode::IntToPtr) && address.block() != access.block() {
                b.move_before(access);
                access.set_operand(index, b.int_to_ptr(address.operand(0), address.ty()));
            }
        }
    }
    Ok(())
}
