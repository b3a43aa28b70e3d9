//! Rewrites the offset of each access as a term plus a constant.

use crate::Result;
use crate::ir::{Builder, Opcode};
use crate::pipeline::passes::Unit;
use crate::target::common::offsets::Splitter;
use crate::target::cpu::analysis::access::Access;

/// Needs a scalarized function. Leaves dead and repeated instructions behind.
pub fn run(unit: &mut Unit<'_>) -> Result<()> {
    let function = unit.entry()?;
    let (b, mut splitter) = (Builder::new(function.module()), Splitter::new(function.module()));
    for instruction in function.instructions() {
        let Some((user, index)) = Access::offset_use(instruction) else { continue };
        let sum = splitter.split(user.operand(index));
        b.move_before(user);
        user.set_operand(index, b.with_constant(Opcode::Add, sum.term, sum.constant));
    }
    Ok(())
}
