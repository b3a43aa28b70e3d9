//! The numbers that trade one cost for another, as measured on an H200.

use crate::backend::common::{coarsen, outline};

/// The instructions that a loop may grow to, only to lose its branch and its counter.
pub const UNROLLED_INSTRUCTIONS: u64 = 1024;
/// The same where unrolling may also turn a private array into registers.
pub const UNROLLED_FOR_REGISTERS: u64 = 8192;
/// The same where it may merge the reads of texels, as those of a window overlap.
pub const UNROLLED_FOR_TEXELS: u64 = 2560;

pub const COARSENING: coarsen::Costs = coarsen::Costs {
    instances: &[2, 4],
    most_merged_workgroups: 4,
    // Larger shaders have enough work in each thread already, and would run out of registers.
    most_instructions: 3000,
    // The assembler overlaps a row of guarded loads by predicating them, which forks would prevent.
    most_loading_forks: 3,
    // With more, too few blocks run at once.
    most_merged_workgroup_bytes: 16 << 10,
    // Larger stacks push each other out of the cache.
    most_private_bytes: 1 << 10,
    // Just under half, so that a product of two operands with a load to spare counts.
    least_common_loads: 4.0 / 9.0,
};

/// Code for a repeated dispatch has its loops unrolled. If that makes it longer than this, four
/// workgroups would fill all registers.
pub const SHORT_INSTRUCTIONS: usize = 320;
pub const UNROLLED_COARSENING: coarsen::Costs =
    coarsen::Costs { most_merged_workgroups: 2, ..COARSENING };

/// The threads for each multiprocessor under which coarse kernels lose: a quarter more than one
/// holds at once.
pub const THREADS_TO_FILL: u64 = 2560;
/// The same for a kernel whose instances share their loads.
pub const THREADS_WHEN_SHARING: u64 = 384;

/// How much faster another order of lanes must seem, and what that estimate takes for a loop and a sector.
pub const LEAST_GAIN_OF_AN_ORDER: f32 = 1.4;
pub const ROUNDS_OF_A_LOOP: u64 = 32;
pub const INSTRUCTIONS_A_SECTOR: u64 = 10;
/// The workgroups that may share each warp, of which 8 fill a sector with words, and their memory.
pub const INTERLEAVED_WORKGROUPS: [u32; 3] = [2, 4, 8];
pub const MOST_INTERLEAVED_BYTES: u64 = 40 << 10;

/// The threads of a block that holds several workgroups. More would limit their registers.
pub const MOST_PACKED_THREADS: u32 = 256;
/// The blocks that [packing](crate::KernelShape::grid) should leave. They start within 1.4 µs and still balance the load.
pub const FEWEST_PACKED_BLOCKS: u64 = 2048;
/// The workgroup memory of such a block. With more, fewer unpacked ones would fit a multiprocessor.
pub const MOST_PACKED_BYTES: u64 = 6 << 10;
/// A larger kernel runs for much longer than its blocks take to start.
pub const MOST_PACKED_INSTRUCTIONS: usize = 4000;

/// The shared memory that a thread may have if private arrays move there. It leaves a multiprocessor 24 warps.
pub fn shared_bytes_a_thread(sm: u32) -> u64 {
    let kibibytes = match sm {
        90 | 100 | 103 => 228,
        80 | 87 => 164,
        75 => 64,
        _ => 96,
    };
    (kibibytes << 10) / (24 * 32)
}

/// The threads that a multiprocessor holds.
pub fn threads_at_once(sm: u32) -> u32 {
    match sm {
        70 | 72 | 80 | 90 | 100 | 103 => 2048,
        75 => 1024,
        _ => 1536,
    }
}

/// An array that holds where to load next may take no more. The walk of a tree needs that memory as its cache.
pub const STACK_BYTES_BESIDE_TREE: u64 = 32;

/// The rounds of a loop whose loads start together, and the registers and instructions that they may take.
pub const MOST_OVERLAPPED_ROUNDS: u32 = 8;
pub const OVERLAPPED_REGISTERS: u32 = 24;
pub const OVERLAPPED_INSTRUCTIONS: u32 = 400;
/// The written buffers that a kernel compares a buffer with, to read it before its stores.
pub const MOST_COMPARED_BUFFERS: usize = 4;

/// The private memory of a thread that variables may not take, so that registers can spill.
pub const SPILL_BYTES: u64 = 32 << 10;

/// LLVM allocates no registers for PTX, so it is mostly long blocks that take it long.
pub const OUTLINING: outline::Costs = outline::Costs {
    huge: outline::Size {
        instructions: 80_000,
        blocks: 12_000,
        longest_block: 16_000,
        widest_join: 4000,
    },
    region: 2000,
};

/// So many image calls each get their own code. Real shaders have a few dozen.
pub const IMAGE_CALLS_APART: usize = 64;

/// The registers that loads may hold by leaving their loop.
pub const MOST_HOISTED_REGISTERS: u32 = 160;

/// The registers that loads may hold by moving to one place.
pub const EARLY_REGISTERS: u32 = 32;
/// The same for the next round of a loop with barriers, which has few warps to hide latency.
pub const REGISTERS_A_ROUND_AHEAD: u32 = 48;
/// The same for loads that pass the wait for an earlier kernel. With more, waiting blocks slow it down.
pub const REGISTERS_BEFORE_WAIT: u32 = 16;
/// A dispatch with no more than so many waits for each load, as it cannot fill a large GPU twice.
pub const FEW_INVOCATIONS: u64 = 1 << 19;

/// The workgroup memory that tiled matrices may take to need one barrier for a product, and not two.
pub const STAGE_BYTES: u32 = 32 << 10;
pub const STAGE_BYTES_WITH_WARPGROUPS: u32 = 160 << 10;
/// The registers that the factors of the next product may hold.
pub const REGISTERS_A_STEP_AHEAD: u32 = 64;
/// The registers that a loop of products needs beside those that it carries from round to round.
pub const WORKING_REGISTERS: u32 = 40;

/// The registers of a thread with which a multiprocessor holds 32 warps, and 25.
pub const REGISTER_BOUNDS: [u32; 2] = [64, 80];
/// The launches that share the GPU's registers: one that runs, and one that runs beside it or waits.
pub const LAUNCHES_AT_ONCE: u64 = 2;
