//! Gives each four neighbouring lanes a square of invocations, as a fragment shader has them.
//!
//! A texture unit serves four lanes at a time. The texels of a square lie closer than those of a row,
//! which up to doubles its speed.

use super::{Nvptx, WARP_SIZE};
use crate::Result;
use crate::backend::common::built_ins::local_id;
use crate::ir::{Builder, Call, Function, Opcode};
use crate::model::Unit;

/// Subgroup operations would show the order of lanes.
pub fn pay(unit: &Unit<'_>, _: &Nvptx) -> bool {
    !unit.options.bound.textures.is_empty() && !unit.reflection.uses_subgroups
}

/// Needs coarsening done, and built-ins still as calls.
pub fn run(unit: &mut Unit<'_>, function: Function<'_>, nvptx: &mut Nvptx) -> Result<()> {
    let [width, height, _] = nvptx.launch.kernels[nvptx.kernel_index(function)].threads;
    // Parts of two wide rows would meet in the banks of shared memory.
    let keeps_warps = WARP_SIZE.is_multiple_of(2 * width) || unit.statistics.workgroup_bytes == 0;
    if !(keeps_warps && width.is_multiple_of(2) && height.is_multiple_of(2)) {
        return Ok(());
    }
    let (b, calls) = (Builder::new(function.module()), Call::all_in(function));
    function.start().inspect(|&start| b.move_before(start));
    let (x, y) = (local_id(&b, 0, width), local_id(&b, 1, height));
    let with = |opcode, value, constant| b.with_constant(opcode, value, constant);
    let in_two_rows = b.add(x, with(Opcode::Mul, with(Opcode::And, y, 1), width.into()));
    let square_x = with(Opcode::Shl, with(Opcode::LShr, in_two_rows, 2), 1);
    let ids = [
        b.or(square_x, with(Opcode::And, in_two_rows, 1)),
        b.or(with(Opcode::And, y, !1), b.bit_field(in_two_rows, 1, 1)),
    ];
    for (_, call) in calls.into_iter().filter(|(call, _)| *call == Call::LocalId) {
        if let Some(&id) = call.operand(0).as_u64().and_then(|axis| ids.get(axis as usize)) {
            call.replace_with(id);
        }
    }
    Ok(())
}
