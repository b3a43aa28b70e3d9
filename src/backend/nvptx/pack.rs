//! Lets a launch put several small workgroups side by side in one block.
//!
//! A GPU starts about three blocks in 2 ns whatever their size, so a large grid of small workgroups
//! spends its time there. Workgroups that are neighbours along x lie along the block's z, as
//! many as its depth has room for. They
//! share its barrier, which only makes each wait for the others too.

use super::launch::MAX_DEPTH;
use super::subgroup::shuffle;
use super::{Nvptx, WARP_SIZE, costs, special_register};
use crate::Result;
use crate::backend::common::built_ins::below;
use crate::backend::common::coarsen::{is_warp_instruction, may_poll};
use crate::backend::common::variables::{bytes_of, moved_to, variable_of};
use crate::ir::{Builder, Call, Cfg, Footprint, Function, Opcode, Space, Value};
use crate::model::{KernelShape, Unit};

/// Needs coarsening done, and built-ins still as calls.
pub fn run(unit: &mut Unit<'_>, function: Function<'_>, nvptx: &mut Nvptx) -> Result<()> {
    let (index, instructions) = (nvptx.kernel_index(function), function.instructions());
    let (shape, variables) = (nvptx.launch.kernels[index], workgroup_variables(&instructions));
    let bytes: u64 = variables.iter().map(|&variable| stride(function, variable)).sum();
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
    for variable in variables {
        let stride = stride(function, variable);
        let contents = b.i8().array_of(stride * u64::from(packed.most_packed)).undef();
        let all = b.add_global("data", contents, Space::WORKGROUP, variable.alignment());
        let start = b.offset(all, b.with_constant(Opcode::Mul, own, stride));
        for user in &instructions {
            for (at, pointer) in (0..).zip(user.operands()) {
                if variable_of(pointer) == Some(variable) {
                    user.set_operand(at, moved_to(&b, pointer, variable, start));
                }
            }
        }
    }
    // Folds the offsets into the variables.
    unit.follow_up = Some("function(instcombine<no-verify-fixpoint>)");
    for instruction in instructions {
        match Call::of(instruction).map(|call| (call, instruction.operands().first().copied())) {
            Some((Call::LocalId, Some(axis))) if axis == b.u32(2) => {
                instruction.replace_with(own_z)
            }
            Some((Call::WorkgroupId, Some(axis))) if axis.is_zero() => {
                instruction.replace_with(workgroup)
            }
            Some((Call::NumWorkgroups, Some(axis))) if axis.is_zero() => {
                instruction.replace_with(width)
            }
            _ => {}
        }
    }
    Ok(())
}

fn is_atomic(instruction: Value<'_>) -> bool {
    Footprint::of(instruction).is_some_and(|access| access.reads() && access.writes())
}

fn may_pack(shape: KernelShape, instructions: &[Value<'_>]) -> bool {
    let needs_own_warps = |&it: &Value<'_>| {
        is_warp_instruction(it) || matches!(Call::of(it), Some(Call::Barrier | Call::Lane))
    };
    // It may hold the address of a variable, which would not move.
    let is_expression = |value: &Value<'_>| {
        value.is_constant() && value.opcode().is_some_and(|it| it != Opcode::Gep)
    };
    let is_fixed = |&it: &Value<'_>| may_poll(it) || it.operands().iter().any(is_expression);
    instructions.len() <= costs::MOST_PACKED_INSTRUCTIONS
        && !instructions.iter().any(is_fixed)
        && (shape.thread_count().is_multiple_of(WARP_SIZE)
            || !instructions.iter().any(needs_own_warps))
}

fn workgroup_variables<'c>(instructions: &[Value<'c>]) -> Vec<Value<'c>> {
    let mut variables = Vec::new();
    for variable in instructions.iter().flat_map(|it| it.operands()).filter_map(variable_of) {
        if variable.ty().space() == Some(Space::WORKGROUP) && !variables.contains(&variable) {
            variables.push(variable);
        }
    }
    variables
}

/// The bytes from one workgroup's copy of a variable to the next.
fn stride<'c>(function: Function<'c>, variable: Value<'c>) -> u64 {
    bytes_of(function, variable).next_multiple_of(variable.alignment().max(1).into())
}
