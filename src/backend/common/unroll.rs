//! Picks the loops to unroll in full, by a target's own budget in place of LLVM's thresholds.

use crate::ir::{Cfg, KEEP_ROLLED, Loop, UNROLL, Value};

/// Asks for each loop that fits its `budget` of instructions to be unrolled, inner loops first.
/// The budget is asked with the loop's rounds. LLVM unrolls only if it finds their number too.
/// Gives the number of loops that have got a hint.
pub fn request<'c>(
    cfg: &Cfg<'c>,
    size_of: impl Fn(Value<'c>) -> u64,
    budget: impl Fn(&Loop, u64) -> u64,
) -> usize {
    let mut count = 0;
    for (cycle, has_room) in cfg.unrollable(size_of, budget) {
        cfg.hint(cycle, &[if has_room { UNROLL } else { KEEP_ROLLED }]);
        count += 1;
    }
    count
}
