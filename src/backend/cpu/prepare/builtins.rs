//! Built-ins in terms of the local index, the one value that the vectoriser spreads over lanes.

use crate::Result;
use crate::backend::common::built_ins::below;
use crate::backend::cpu::{Cpu, launch::Launch};
use crate::ir::{Builder, Call, Function};
use crate::model::Unit;
use std::cell::LazyCell;

/// Leaves only `llpc.local.index`, `llpc.workgroup.id` and `llpc.num.workgroups`. Where
/// workgroups run row by row, `llpc.local.id` stays too, as the number of the row.
pub fn run(unit: &mut Unit<'_>, function: Function<'_>, cpu: &mut Cpu) -> Result<()> {
    let alone = cpu.launch;
    let global_ids = LazyCell::new(|| alone.global_ids(function));
    cpu.launch.pack(function, &unit.reflection, cpu.isa, || !global_ids.is_empty());
    let launch = cpu.launch;
    let Launch { size, subgroup_size, packed_groups, row, .. } = launch;
    let b = Builder::new(function.module());
    let invocations: u32 = size.iter().product();
    // Knowing that the index is small, LLVM makes signed divisions unsigned, and drops masks.
    let packed_index = || below(&b, b.llpc(Call::LocalIndex, b.i32(), &[]), launch.invocations());
    let [width, invocations_of_one] = [size[0], invocations].map(|length| b.u32(length));
    let line = || match launch.rows() {
        1 => b.u32(0),
        rows => below(&b, b.llpc(Call::LocalId, b.i32(), &[b.u32(1)]), rows),
    };
    let index = || match (packed_groups, row) {
        (_, Some(_)) => b.add(b.mul(line(), width), b.urem(packed_index(), width)),
        (1, _) => packed_index(),
        _ => b.urem(packed_index(), invocations_of_one),
    };
    let calls = Call::all_in(function);
    // As a quotient and a remainder, a global id would have a pattern only for a power of two.
    for &id in row.iter().flat_map(|_| global_ids.iter()) {
        b.move_before(id);
        let first = b.llpc(Call::WorkgroupId, b.i32(), &[b.u32(0)]);
        id.replace_with(b.add(b.mul(first, width), packed_index()));
    }
    for (call, instruction) in calls {
        b.move_before(instruction);
        let value = match call {
            Call::LocalIndex => index(),
            Call::WorkgroupId if packed_groups > 1 && instruction.operand(0).is_zero() => {
                let first = b.insert(instruction.duplicate());
                let later = b.udiv(packed_index(), row.map_or(invocations_of_one, |_| width));
                b.add(first, later)
            }
            Call::SubgroupId => b.udiv(index(), b.u32(subgroup_size)),
            Call::Lane => b.urem(index(), b.u32(subgroup_size)),
            Call::LocalId => {
                let axis = instruction.operand(0).as_u64().unwrap_or(0) as usize;
                let step: u32 = size[..axis].iter().product();
                let steps = || match row {
                    Some(_) if axis == 0 => b.urem(packed_index(), width),
                    Some(_) => b.udiv(line(), b.u32(step / size[0])),
                    None => b.udiv(index(), b.u32(step)),
                };
                match size[axis] {
                    1 => b.u32(0),
                    last if step * last == invocations => steps(),
                    length => b.urem(steps(), b.u32(length)),
                }
            }
            _ => continue,
        };
        instruction.replace_with(value);
    }
    Ok(())
}
