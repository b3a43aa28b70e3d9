//! Picks the loops to unroll in full, by a target's own budget in place of LLVM's thresholds.

use crate::ir::{Cfg, Loop, UNROLL, Value};

/// Asks for each loop that fits its `budget` of instructions to be unrolled, inner loops first.
/// The budget is asked with the loop's rounds. LLVM unrolls only if it finds their number too.
pub fn request<'c>(
    cfg: &Cfg<'c>,
    size_of: impl Fn(Value<'c>) -> u64,
    budget: impl Fn(&Loop, u64) -> u64,
) {
    let mut sizes: Vec<u64> =
        cfg.blocks.iter().map(|block| block.instructions().map(&size_of).sum()).collect();
    for cycle in cfg.loops.iter().rev() {
        let Some(trips) = cfg.estimate_trips(cycle) else { continue };
        let sizes = &mut sizes[cycle.blocks.clone()];
        if sizes.iter().sum::<u64>().saturating_mul(trips) <= budget(cycle, trips) {
            sizes.iter_mut().for_each(|size| *size *= trips);
            cfg.hint(cycle, &[UNROLL]);
        }
    }
}
