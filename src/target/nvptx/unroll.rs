//! Picks the loops to unroll beyond LLVM's thresholds, which were made for CPUs.

use crate::Result;
use crate::ir::{Cfg, Loop, Opcode, Space, Value};
use crate::pipeline::passes::Unit;

/// The instructions that a loop may grow to, only to lose its branch and its counter.
const BUDGET: u64 = 1024;
/// The same where unrolling may also turn a private array into registers.
const BUDGET_FOR_REGISTERS: u64 = 8192;
/// A counter that doubles or halves spans about the invocations of a workgroup.
const GEOMETRIC_TRIPS: u64 = 10;

/// Asks for short loops to be unrolled in full. LLVM does it only if it knows the trip count.
pub fn run(unit: &mut Unit<'_>) -> Result<()> {
    let cfg = Cfg::new(unit.entry()?);
    if !cfg.is_reducible() {
        return Ok(());
    }
    let mut unrolled_sizes: Vec<_> =
        cfg.blocks.iter().map(|block| block.instructions().count() as u64).collect();
    for cycle in cfg.loops.iter().rev() {
        let latch = cfg.predecessors[cycle.blocks.start].last();
        let Some(branch) = latch.and_then(|&latch| cfg.blocks[latch].terminator()) else {
            continue;
        };
        let Some(trips) = estimate_trips(&cfg, cycle) else { continue };
        let size = unrolled_sizes[cycle.blocks.clone()].iter().sum::<u64>().saturating_mul(trips);
        let budget = if uses_private_memory(&cfg, cycle) { BUDGET_FOR_REGISTERS } else { BUDGET };
        if size <= budget && branch.metadata("llvm.loop").is_none() {
            branch.set_metadata("llvm.loop", unit.module.loop_metadata(&["llvm.loop.unroll.full"]));
            unrolled_sizes[cycle.blocks.clone()].iter_mut().for_each(|size| *size *= trips);
        }
    }
    Ok(())
}

fn uses_private_memory(cfg: &Cfg<'_>, cycle: &Loop) -> bool {
    let instructions = cfg.blocks[cycle.blocks.clone()].iter().flat_map(|b| b.instructions());
    instructions.filter_map(Value::address).any(|at| at.ty().space() == Some(Space::PRIVATE))
}

/// From a counter with a constant start that is compared with a constant.
fn estimate_trips(cfg: &Cfg<'_>, cycle: &Loop) -> Option<u64> {
    let trips = |phi: Value<'_>| {
        let start = phi.operands().into_iter().find_map(Value::as_i64)?;
        let is_step = |next: &Value<'_>| next.opcode().is_some_and(Opcode::is_binary);
        let next = phi.operands().into_iter().find(is_step).filter(|n| n.operand(0) == phi)?;
        let step = next.operand(1).as_i64()?;
        let tests = [phi.users(), next.users()].concat();
        let tests = tests.into_iter().filter(|user| user.is(Opcode::ICmp));
        let distance = tests.filter_map(|t| Some(t.operand(1).as_i64()?.abs_diff(start))).max()?;
        match next.opcode()? {
            Opcode::Add => Some(distance.checked_div(step.unsigned_abs())?.saturating_add(1)),
            Opcode::Shl | Opcode::LShr | Opcode::AShr => Some(GEOMETRIC_TRIPS),
            _ => None,
        }
    };
    cfg.blocks[cycle.blocks.start].phis().into_iter().filter_map(trips).max()
}
