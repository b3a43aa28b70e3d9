//! Unrolls short loops beyond LLVM's thresholds, which were made for CPUs.

use super::{OPTIMIZE, costs};
use crate::Result;
use crate::backend::common::variables::variables_in;
use crate::backend::common::{short_arrays, unroll};
use crate::ir::{Cfg, Function, Loop, PrivateArray, Space};
use crate::model::Unit;
use rustc_hash::FxHashSet;

/// Leaves the shader's own hints alone.
pub fn run(_: &mut Unit<'_>, function: Function<'_>) -> Result<()> {
    request(function);
    Ok(())
}

/// Whether it has given a hint.
fn request(function: Function<'_>) -> bool {
    let cfg = Cfg::new(function);
    let short = PrivateArray::all_in(function).into_iter().filter(short_arrays::is_short);
    let in_registers: FxHashSet<_> = short.flat_map(|array| array.accesses).collect();
    let budget = |cycle: &Loop, _| {
        let in_memory = cfg.instructions_in(cycle).filter(|it| !in_registers.contains(it));
        let spaces: FxHashSet<_> = in_memory.filter_map(|it| it.address()?.ty().space()).collect();
        if cfg.has_hints(cycle) {
            0
        } else if spaces.contains(&Space::PRIVATE) {
            costs::UNROLLED_FOR_REGISTERS
        } else if spaces.contains(&Space::GLOBAL) {
            costs::UNROLLED_FOR_TEXELS
        } else {
            costs::UNROLLED_INSTRUCTIONS
        }
    };
    cfg.is_reducible() && unroll::request(&cfg, |_| 1, budget) > 0
}

/// An inner loop whose rounds follow an outer counter, as in an FFT, has a known length once that is
/// unrolled. Only a private array that is left repays a second optimisation.
pub fn again(unit: &mut Unit<'_>, function: Function<'_>) -> Result<()> {
    let has_arrays = !variables_in(function, Space::PRIVATE).is_empty();
    unit.follow_up = (has_arrays && request(function)).then_some(OPTIMIZE);
    Ok(())
}

/// Unrolls the loops whose rounds vary but are few, as with `for (i = x % 2; i < 4; i += 2)`.
pub fn bounded(unit: &mut Unit<'_>, function: Function<'_>) -> Result<()> {
    let passes = "function(loop-unroll<O3;upperbound;no-partial;no-peeling;no-runtime>,sroa,\
        early-cse<memssa>,instcombine<no-verify-fixpoint>,simplifycfg,adce)";
    unit.follow_up = has_plain_loops(&Cfg::new(function)).then_some(passes);
    Ok(())
}

/// Whether there are loops, and none has a hint. LLVM's `loop-unroll` would follow one that is left,
/// and copy a loop of any size eight times.
pub fn has_plain_loops(cfg: &Cfg<'_>) -> bool {
    !cfg.loops.is_empty() && cfg.is_reducible() && !cfg.loops.iter().any(|it| cfg.has_hints(it))
}
