//! Gives each access an address of its own.

use crate::Result;
use crate::backend::cpu::analysis::access::is_part_of_access;
use crate::ir::{Builder, Function};
use crate::model::Unit;

/// Repeats each `inttoptr` and each mark of indices in the other blocks that use it. Closing the
/// loops then makes phis of the numbers in them, which have shapes.
pub fn run(_: &mut Unit<'_>, function: Function<'_>) -> Result<()> {
    let b = Builder::new(function.module());
    for access in function.instructions() {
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
