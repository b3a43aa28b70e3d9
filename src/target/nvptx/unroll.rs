//! Picks the loops to unroll beyond LLVM's thresholds, which were made for CPUs.

use crate::Result;
use crate::ir::{Cfg, Loop, Space, UNROLL, Value};
use crate::pipeline::passes::Unit;

/// The instructions that a loop may grow to, only to lose its branch and its counter.
const BUDGET: u64 = 1024;
/// The same where unrolling may also turn a private array into registers.
const BUDGET_FOR_REGISTERS: u64 = 8192;

/// Asks for short loops to be unrolled in full. LLVM does it only if it knows the trip count.
pub fn run(unit: &mut Unit<'_>) -> Result<()> {
    let cfg = Cfg::new(unit.entry()?);
    if !cfg.is_reducible() {
        return Ok(());
    }
    let mut unrolled_sizes: Vec<_> =
        cfg.blocks.iter().map(|block| block.instructions().count() as u64).collect();
    for cycle in cfg.loops.iter().rev() {
        let Some(branch) = cfg.back_edges(cycle).last() else { continue };
        let Some(trips) = cfg.estimate_trips(cycle) else { continue };
        let size = unrolled_sizes[cycle.blocks.clone()].iter().sum::<u64>().saturating_mul(trips);
        let budget = if uses_private_memory(&cfg, cycle) { BUDGET_FOR_REGISTERS } else { BUDGET };
        if size <= budget && branch.metadata("llvm.loop").is_none() {
            branch.set_metadata("llvm.loop", unit.module.loop_metadata(&[UNROLL]));
            unrolled_sizes[cycle.blocks.clone()].iter_mut().for_each(|size| *size *= trips);
        }
    }
    Ok(())
}

fn uses_private_memory(cfg: &Cfg<'_>, cycle: &Loop) -> bool {
    let instructions = cfg.blocks[cycle.blocks.clone()].iter().flat_map(|b| b.instructions());
    instructions.filter_map(Value::address).any(|at| at.ty().space() == Some(Space::PRIVATE))
}
