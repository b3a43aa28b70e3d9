//! Built-ins in terms of the local id, the one that [`coarsen`](super::coarsen) changes.

use super::{WARP_SIZE, constant};
use crate::Result;
use crate::ir::{Builder, Call, Opcode, Value};
use crate::pipeline::passes::{Pass, Unit};

/// Leaves `llpc.local.id`, `llpc.workgroup.id`, `llpc.num.workgroups` and `llpc.lane`.
pub const DERIVE: Pass = Pass::rust("derive-built-ins", run);

fn run(unit: &mut Unit<'_>) -> Result<()> {
    let b = Builder::new(unit.module);
    let size = unit.reflection.workgroup_size;
    let index = || {
        (0..3).rev().fold(b.u32(0), |outer, axis| {
            let before = b.with_constant(Opcode::Mul, outer, size[axis].into());
            b.add(before, local_id(&b, axis, size[axis]))
        })
    };
    for (call, instruction) in Call::all_in(unit.entry()?) {
        b.move_before(instruction);
        instruction.replace_with(match call {
            Call::LocalId => {
                let axis = constant(instruction, 0)? as usize;
                local_id(&b, axis, size[axis])
            }
            Call::LocalIndex => index(),
            Call::SubgroupId => b.udiv(index(), b.u32(WARP_SIZE)),
            Call::SubgroupSize => b.u32(WARP_SIZE),
            Call::Lane => below(&b, b.llpc(Call::Lane, b.i32(), &[]), WARP_SIZE),
            _ => continue,
        });
    }
    Ok(())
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
