//! Drops the unrolling hints of inner loops that have no constant count.

use crate::Result;
use crate::ir::{Cfg, Function};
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
    Ok(())
}
