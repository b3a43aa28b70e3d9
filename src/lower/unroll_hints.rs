//! Drops the unrolling hints of inner loops that have no constant count, and of loops that the
//! shader has no room for.

use super::costs::{UNROLLED_BY_HINT, UNROLLED_UNASKED};
use crate::Result;
use crate::ir::{Cfg, Function, KEEP_ROLLED, Loop};
use crate::model::Unit;

/// LLVM limits each unrolling by itself. A loop whose count follows an outer counter looks small
/// while the outer one is unrolled, and then every copy of it is unrolled too.
pub fn run(_: &mut Unit<'_>, function: Function<'_>) -> Result<()> {
    let cfg = Cfg::new(function);
    let inner = cfg.loops.iter().filter(|cycle| cycle.parent.is_some());
    for cycle in inner.filter(|cycle| cfg.estimate_trips(cycle).is_none()) {
        for branch in cfg.back_edges(cycle).filter(|branch| branch.metadata("llvm.loop").is_some())
        {
            branch.set_metadata("llvm.loop", function.module().loop_metadata(&[]));
        }
    }
    let budget = |cycle: &Loop, _| {
        if cfg.has_hints(cycle) { UNROLLED_BY_HINT } else { UNROLLED_UNASKED }
    };
    for (cycle, _) in cfg.unrollable(|_| 1, budget).into_iter().filter(|&(_, has_room)| !has_room) {
        cfg.hint(cycle, &[KEEP_ROLLED]);
    }
    Ok(())
}
