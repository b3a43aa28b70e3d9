//! Keeps indices into arrays of descriptors within what is bound.

use crate::Result;
use crate::ir::{Builder, Call, Function, Opcode};
use crate::model::Unit;

/// Needs images lowered, so that each use of a descriptor is a buffer call or a descriptor load.
pub fn confine_indices(unit: &mut Unit<'_>, function: Function<'_>) -> Result<()> {
    let b = Builder::new(function.module());
    for (call, instruction) in Call::all_in(function) {
        if !call.accesses_buffer() && !matches!(call, Call::BufferRange | Call::DescriptorLoad) {
            continue;
        }
        let (resource, element) = (instruction.operand(0), instruction.operand(1));
        let declared =
            resource.as_u64().and_then(|at| unit.reflection.resources.get(at as usize)?.count);
        let is_declared = |element| element == 0 || Some(element) < declared.map(u64::from);
        if !element.as_u64().is_some_and(is_declared) {
            b.move_before(instruction);
            let count = b.llpc(Call::DescriptorCount, b.i32(), &[resource]);
            let last = b.with_constant(Opcode::Sub, count, 1);
            instruction.set_operand(1, b.math("umin", &[element, last]));
        }
    }
    Ok(())
}
