//! Drops the unrolling hints of inner loops that have no constant count.

use crate::Result;
use crate::ir::Cfg;
use crate::pipeline::passes::Unit;

/// LLVM limits each unrolling by itself. A loop whose count follows an outer counter looks small
/// while the outer one is unrolled, and then every copy of it is unrolled too.
pub fn run(unit: &mut Unit<'_>) -> Result<()> {
    let cfg = Cfg::new(unit.entry()?);
    let inner = cfg.loops.iter().filter(|cycle| cycle.parent.is_some());
    for cycle in inner.filter(|cycle| cfg.estimate_trips(cycle).is_none()) {
        for branch in cfg.back_edges(cycle).filter(|branch| branch.metadata("llvm.loop").is_some())
        {
            branch.set_metadata("llvm.loop", unit.module.loop_metadata(&[]));
        }
    }
    Ok(())
}
