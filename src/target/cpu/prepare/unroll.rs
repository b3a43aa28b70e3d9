//! Chooses which loops to unroll, in place of the shader's hints.
//!
//! Hints are written for GPUs, where unrolling is nearly free. Here each instruction becomes
//! several, so it pays only where it turns a private array into registers. LLVM still unrolls tiny
//! loops.

use crate::Result;
use crate::ir::{Cfg, Opcode, Space, UNROLL, Value};
use crate::pipeline::passes::Unit;
use rustc_hash::FxHashSet;

/// The most scalar instructions that a loop may grow to.
const BUDGET: u64 = 1200;
const MOST_ITERATIONS: u64 = 32;

pub fn run(unit: &mut Unit<'_>) -> Result<()> {
    let function = unit.entry()?;
    let cfg = Cfg::new(function);
    let size_of =
        |block: usize| cfg.blocks[block].instructions().map(|i| u64::from(i.ty().lanes())).sum();
    let mut sizes: Vec<u64> = (0..cfg.blocks.len()).map(size_of).collect();
    for cycle in cfg.loops.iter().rev() {
        let header = cycle.blocks.start;
        let size: u64 = sizes[cycle.blocks.clone()].iter().sum();
        let phis = cfg.blocks[header].phis();
        let trips = cfg.estimate_trips(cycle).filter(|&trips| trips <= MOST_ITERATIONS);
        let unrolled = trips.map(|trips| trips * size);
        let unrolled = unrolled.filter(|&grown| grown <= BUDGET && indexes_private_memory(&phis));
        sizes[header] += unrolled.map_or(0, |grown| grown.saturating_sub(size));
        let hints: &[&str] = if unrolled.is_some() { &[UNROLL] } else { &[] };
        let node = function.module().loop_metadata(hints);
        cfg.back_edges(cycle).for_each(|branch| _ = branch.set_metadata("llvm.loop", node));
    }
    Ok(())
}

fn indexes_private_memory(phis: &[Value<'_>]) -> bool {
    let mut pending: Vec<_> = phis.iter().copied().filter(|phi| phi.ty().is_int()).collect();
    let mut seen = FxHashSet::default();
    while let Some(value) = pending.pop().filter(|_| seen.len() < BUDGET as usize) {
        if value.ty().space() == Some(Space::PRIVATE) {
            return true;
        }
        let is_arithmetic = |user: &Value<'_>| {
            user.opcode().is_some_and(|op| {
                op.is_binary() || op.is_cast() || matches!(op, Opcode::Gep | Opcode::Freeze)
            })
        };
        pending.extend(
            value.users().into_iter().filter(|user| is_arithmetic(user) && seen.insert(*user)),
        );
    }
    false
}
