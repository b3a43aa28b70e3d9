//! Keeps indices into arrays of descriptors within what is bound.

use crate::Result;
use crate::ir::{Builder, Call, Function, ImageCall, Opcode, Value};
use crate::model::Unit;

pub fn confine_indices(unit: &mut Unit<'_>, function: Function<'_>) -> Result<()> {
    let b = Builder::new(function.module());
    for (instruction, at) in Call::all_in(function).into_iter().flat_map(handles) {
        let (resource, element) = (instruction.operand(at), instruction.operand(at + 1));
        let declared =
            resource.as_u64().and_then(|at| unit.reflection.resources.get(at as usize)?.count);
        let is_declared = |element| element == 0 || Some(element) < declared.map(u64::from);
        if !element.as_u64().is_some_and(is_declared) {
            b.move_before(instruction);
            let count = b.llpc(Call::DescriptorCount, b.i32(), &[resource]);
            let last = b.with_constant(Opcode::Sub, count, 1);
            instruction.set_operand(at + 1, b.math("umin", &[element, last]));
        }
    }
    Ok(())
}

/// The operands of a call that are a resource, with its element after it.
fn handles((call, instruction): (Call, Value<'_>)) -> impl Iterator<Item = (Value<'_>, u32)> {
    let has_handle = call.names_descriptor() || call.is_image();
    let sampler = ImageCall::of(instruction).and_then(|call| call.operands.sampler);
    let operands = [has_handle.then_some(0), sampler.map(|_| ImageCall::SAMPLER_OPERAND)];
    operands.into_iter().flatten().map(move |at| (instruction, at))
}
