//! Built-ins in terms of the local id, the one that [`coarsen`](super::coarsen) changes.

use crate::ir::{Builder, Call, Function, Opcode, Value};

/// Leaves `llpc.local.id`, `llpc.workgroup.id`, `llpc.num.workgroups` and `llpc.lane`.
pub fn derive(function: Function<'_>, size: [u32; 3], subgroup_size: u32) {
    let b = Builder::new(function.module());
    let index = || {
        (0..3).rev().fold(b.u32(0), |outer, axis| {
            let before = b.with_constant(Opcode::Mul, outer, size[axis].into());
            b.add(before, local_id(&b, axis, size[axis]))
        })
    };
    for (call, instruction) in Call::all_in(function) {
        b.move_before(instruction);
        instruction.replace_with(match call {
            Call::LocalId => {
                let axis = instruction.operand(0).as_u64().unwrap_or(0) as usize;
                local_id(&b, axis, size[axis])
            }
            Call::LocalIndex => index(),
            Call::SubgroupId => b.udiv(index(), b.u32(subgroup_size)),
            Call::Lane => below(&b, b.llpc(Call::Lane, b.i32(), &[]), subgroup_size),
            _ => continue,
        });
    }
}

/// The local id along an axis of this length.
pub fn local_id<'c>(b: &Builder<'c>, axis: usize, length: u32) -> Value<'c> {
    match length {
        1 => b.u32(0),
        _ => below(b, b.llpc(Call::LocalId, b.i32(), &[b.u32(axis as u32)]), length),
    }
}

/// Tells LLVM that a call's result is below `bound`.
pub fn below<'c>(b: &Builder<'c>, call: Value<'c>, bound: u32) -> Value<'c> {
    call.set_metadata("range", b.metadata_node(&[0, bound].map(|end| b.u32(end).as_metadata())))
}
