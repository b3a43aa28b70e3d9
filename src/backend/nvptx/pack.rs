//! Lets a launch put several small workgroups side by side in one block.
//!
//! A GPU starts about three blocks in 2 ns whatever their size, so a large grid of small workgroups
//! spends its time there. Workgroups that are neighbours along x lie along the block's z, as
//! many as its depth has room for. They
//! share its barrier, which only makes each wait for the others too.

use super::launch::MAX_DEPTH;
use super::subgroup::shuffle;
use super::{Nvptx, WARP_SIZE, costs, joined, special_register};
use crate::Result;
use crate::backend::common::built_ins::below;
use crate::backend::common::coarsen::is_warp_instruction;
use crate::ir::{Builder, Call, Cfg, Footprint, Function, Opcode, Value};
use crate::model::{KernelShape, Unit};

/// Needs coarsening done, and built-ins still as calls.
pub fn run(unit: &mut Unit<'_>, function: Function<'_>, nvptx: &mut Nvptx) -> Result<()> {
    let (index, instructions) = (nvptx.kernel_index(function), function.instructions());
    let (shape, variables) = (nvptx.launch.kernels[index], joined::variables(&instructions));
    let bytes: u64 = variables.iter().map(|&variable| joined::bytes(function, variable)).sum();
    let (depth, room) = (shape.threads[2], costs::MOST_PACKED_BYTES / bytes.max(1));
    let limits = [
        room,
        MAX_DEPTH / u64::from(depth),
        (costs::MOST_PACKED_THREADS / shape.thread_count()).into(),
    ];
    let packed = KernelShape { most_packed: limits.into_iter().min().unwrap_or(1) as u32, ..shape };
    let is_used = |groups| packed.grid(groups, costs::FEWEST_PACKED_BLOCKS)[1] != shape.threads;
    let may_pay = packed.most_packed > 1 && nvptx.launch.workgroups.is_none_or(is_used);
    // A loop mostly outlasts the start of its block, and one slow workgroup would hold up the rest.
    if !may_pay || !may_pack(shape, &instructions) || !Cfg::new(function).loops.is_empty() {
        return Ok(());
    }
    nvptx.launch.kernels[index] = packed;

    let b = Builder::new(function.module());
    function.start().inspect(|&start| b.move_before(start));
    let register = |name| special_register(&b, name);
    let z = below(&b, register("tid.z"), depth * packed.most_packed);
    let (own, own_z) = (b.udiv(z, b.u32(depth)), b.with_constant(Opcode::URem, z, depth.into()));
    // The assembler merges a warp's atomics only where it can tell that they have one address.
    let has_atomics = instructions.iter().any(|&it| is_atomic(it));
    let own = match has_atomics && shape.thread_count().is_multiple_of(WARP_SIZE) {
        true => below(&b, shuffle(&b, b.i32().ones(), "idx", own, b.u32(0)), packed.most_packed),
        false => own,
    };
    let count = b.udiv(register("ntid.z"), b.u32(depth));
    let in_blocks = |call| b.mul(b.llpc(call, b.i32(), &[b.u32(0)]), count);
    let (workgroup, width) =
        (b.add(in_blocks(Call::WorkgroupId), own), in_blocks(Call::NumWorkgroups));
    joined::copy_variables(&b, &instructions, own, packed.most_packed, |it| {
        joined::bytes(function, it)
    });
    joined::replace_id(&instructions, (Call::LocalId, 2), own_z);
    joined::replace_id(&instructions, (Call::WorkgroupId, 0), workgroup);
    joined::replace_id(&instructions, (Call::NumWorkgroups, 0), width);
    // Folds the offsets into the variables.
    unit.follow_up = Some("function(instcombine<no-verify-fixpoint>)");
    Ok(())
}

fn is_atomic(instruction: Value<'_>) -> bool {
    Footprint::of(instruction).is_some_and(|access| access.reads() && access.writes())
}

fn may_pack(shape: KernelShape, instructions: &[Value<'_>]) -> bool {
    let needs_own_warps = |&it: &Value<'_>| {
        is_warp_instruction(it) || matches!(Call::of(it), Some(Call::Barrier | Call::Lane))
    };
    instructions.len() <= costs::MOST_PACKED_INSTRUCTIONS
        && joined::can_join(instructions)
        && (shape.thread_count().is_multiple_of(WARP_SIZE)
            || !instructions.iter().any(needs_own_warps))
}
