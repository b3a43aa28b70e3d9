//! Chooses which loops to unroll, in place of the shader's hints.
//!
//! Hints are written for GPUs, where unrolling is nearly free. Here each instruction becomes
//! several, so it pays only where it turns a private array into registers. LLVM still unrolls tiny
//! loops.

use crate::Result;
use crate::ir::{Cfg, Opcode, Space, Value};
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
    for blocks in cfg.loops.iter().rev().map(|each| each.blocks.clone()) {
        let header = blocks.start;
        let size: u64 = sizes[blocks.clone()].iter().sum();
        let phis = cfg.blocks[header].phis();
        let unrolled = phis.iter().find_map(|&phi| iterations(phi)).map(|count| count * size);
        let unrolled = unrolled.filter(|&grown| grown <= BUDGET && indexes_private_memory(&phis));
        sizes[header] += unrolled.map_or(0, |grown| grown.saturating_sub(size));
        let hints: &[&str] = if unrolled.is_some() { &["llvm.loop.unroll.full"] } else { &[] };
        let node = function.module().loop_metadata(hints);
        let latches = cfg.predecessors[header].iter().filter(|&&from| from >= header);
        latches
            .filter_map(|&latch| cfg.blocks[latch].terminator())
            .for_each(|branch| _ = branch.set_metadata("llvm.loop", node));
    }
    Ok(())
}

/// About how often a loop runs that counts `phi` from one constant to another.
fn iterations(phi: Value<'_>) -> Option<u64> {
    let operands = phi.operands();
    let start = operands.iter().find_map(|from| from.as_i64())?;
    let next = *operands.iter().find(|from| from.is(Opcode::Add) || from.is(Opcode::Sub))?;
    let step = next.operand(1).as_i64().filter(|_| next.operand(0) == phi)?;
    let is_test = |user: &Value<'_>| {
        user.is(Opcode::ICmp) && user.users().iter().any(|next| next.is(Opcode::Br))
    };
    let end = phi
        .users()
        .into_iter()
        .chain(next.users())
        .filter(is_test)
        .find_map(|test| test.operand(1).as_i64())?;
    Some(end.abs_diff(start).checked_div(step.unsigned_abs())?.max(1))
        .filter(|&count| count <= MOST_ITERATIONS)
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
