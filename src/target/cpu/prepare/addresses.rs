//! Gives each access an address of its own.

use crate::Result;
use crate::ir::Builder;
use crate::pipeline::passes::Unit;
use crate::target::cpu::analysis::access::is_part_of_access;

/// Repeats each `inttoptr` and each mark of indices in the other blocks that use it. Closing the
/// loops then makes phis of the numbers in them, which have shapes.
pub fn run(unit: &mut Unit<'_>) -> Result<()> {
    let b = Builder::new(unit.module);
    for access in unit.entry()?.instructions() {
        for (index, address) in (0..).zip(access.operands()) {
            if is_part_of_access(address) && address.block() != access.block() {
                b.move_before(access);
                let copy = match address.is_instruction() {
                    true => b.insert(address.duplicate()),
                    false => address,
                };
                access.set_operand(index, copy);
            }
        }
    }
    Ok(())
}
