//! Further kernels, in which neighbouring lanes run the same invocation of neighbouring workgroups.

use crate::backend::common::built_ins::local_id;
use crate::backend::common::coarsen;
use crate::backend::nvptx::{costs, joined};
use crate::ir::{Builder, Call, Cfg, Footprint, Function, Opcode, Region, Space};
use crate::model::{KernelShape, Unit};

const MOST_THREADS: u32 = 1024;
/// One word in each bank of shared memory.
const BANKS_BYTES: u64 = 128;

/// The shapes that fit, with the most workgroups last.
pub fn shapes(unit: &Unit<'_>, cfg: &Cfg<'_>, along_y: bool) -> Vec<KernelShape> {
    let (invocations, instructions) =
        (unit.reflection.invocations(), Vec::from_iter(cfg.instructions()));
    if !joined::can_join(&instructions) || !keeps_apart(cfg) {
        return Vec::new();
    }
    // Two of the largest blocks leave a thread 32 registers.
    let most_threads = MOST_THREADS >> u32::from(instructions.len() > costs::SHORT_INSTRUCTIONS);
    let variables = joined::variables(&instructions);
    let shape = |workgroups: u32| {
        let function = cfg.blocks[0].function();
        let bytes: u64 =
            variables.iter().map(|&it| stride(joined::bytes(function, it), workgroups)).sum();
        let fits = invocations * workgroups <= most_threads
            && bytes * u64::from(workgroups) <= costs::MOST_INTERLEAVED_BYTES;
        let plain = KernelShape::plain([workgroups, invocations, 1]);
        fits.then_some(KernelShape { workgroups, along_y, shares_loads: true, ..plain })
    };
    let mut shapes: Vec<_> = costs::INTERLEAVED_WORKGROUPS.into_iter().filter_map(shape).collect();
    shapes.split_off(shapes.len().saturating_sub(2))
}

/// Whether every thread comes to each barrier once, and only barriers order workgroup memory. Some
/// shaders leave out the barriers within what they take for one warp.
fn keeps_apart(cfg: &Cfg<'_>) -> bool {
    let (always, mut is_writing) = (cfg.run_once_with(0), None);
    cfg.instructions().all(|instruction| {
        if Call::of(instruction) == Some(Call::Barrier) {
            is_writing = None;
            return cfg.block_of(instruction).is_some_and(|block| always.contains(&block));
        }
        let shared =
            Footprint::of(instruction).filter(|it| it.region == Region::Space(Space::WORKGROUP));
        shared.is_none_or(|access| *is_writing.get_or_insert(access.writes()) == access.writes())
    })
}

/// From one workgroup's copy of a variable to the next, which starts in other banks.
fn stride(bytes: u64, workgroups: u32) -> u64 {
    bytes.next_multiple_of(BANKS_BYTES) + BANKS_BYTES / u64::from(workgroups)
}

/// Adds the function for one of the [`shapes`] of a workgroup of this `size`.
pub fn make<'c>(cfg: &Cfg<'c>, shape: KernelShape, size: [u32; 3]) -> Function<'c> {
    let function = coarsen::copy(cfg, shape);
    let (b, instructions) = (&Builder::new(function.module()), function.instructions());
    function.start().inspect(|&start| b.move_before(start));
    let [own, index] = [0, 1].map(|axis| local_id(b, axis, shape.threads[axis]));
    let stride = |variable| stride(joined::bytes(function, variable), shape.workgroups);
    joined::copy_variables(b, &instructions, own, shape.workgroups, stride);

    let axis = u32::from(shape.along_y);
    let block = b.llpc(Call::WorkgroupId, b.i32(), &[b.u32(axis)]);
    let workgroup = b.add(b.mul(block, b.u32(shape.workgroups)), own);
    joined::replace_id(&instructions, (Call::WorkgroupId, axis), workgroup);
    (0..).zip(size).fold(index, |rest, (axis, length)| {
        let id = b.with_constant(Opcode::URem, rest, length.into());
        joined::replace_id(&instructions, (Call::LocalId, axis), id);
        b.with_constant(Opcode::UDiv, rest, length.into())
    });
    function
}
