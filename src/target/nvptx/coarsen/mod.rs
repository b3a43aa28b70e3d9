//! Thread coarsening: a second kernel in which one thread runs several invocations of a workgroup.
//!
//! The thread has as many loads in flight as all its *instances* together, and does once what is
//! the same for them: addresses, loop counters, barriers, and loads of a shared operand. [`plan`]
//! finds what differs between instances and what to do where they branch apart, and [`weave`]
//! writes the new function. The host picks a kernel for each dispatch, since a small one needs all
//! the threads that it can get.

mod plan;
mod weave;

use super::WARP_SIZE;
use super::launch::Variant;
use crate::Result;
use crate::ir::{Cfg, Function};
use crate::pipeline::passes::Unit;
use plan::Plan;

/// Merges the instances' equal values, and settles branches that a constant part of an id decides.
const SIMPLIFY: &str = "function(sroa,early-cse<memssa>,instcombine<no-verify-fixpoint>,\
                        simplifycfg,early-cse,adce)";

/// How the invocations of a workgroup are dealt out to threads.
#[derive(Clone, Copy)]
struct Split {
    axis: usize,
    instances: u32,
    /// Whether a thread's instances are neighbours along the axis, and so likely to share loads.
    /// Otherwise neighbouring threads stay neighbours, as coalescing and subgroups need.
    is_adjacent: bool,
    variant: Variant,
}

impl Split {
    fn new(size: [u32; 3], instances: u32, uses_subgroups: bool) -> Option<Self> {
        let axis = size.iter().rposition(|&length| length > 1)?;
        let mut variant = Variant { threads: size };
        variant.threads[axis] /= instances;
        let fits = size[axis].is_multiple_of(instances)
            && variant.thread_count().is_multiple_of(WARP_SIZE);
        fits.then_some(Self { axis, instances, is_adjacent: axis > 0 && !uses_subgroups, variant })
    }
}

/// Adds the coarse function to the module, if the shader allows one and may gain from it.
pub fn run<'c>(unit: &mut Unit<'c>) -> Result<Vec<(Variant, Function<'c>)>> {
    let reflection = &unit.reflection;
    let split = |count| Split::new(reflection.workgroup_size, count, reflection.uses_subgroups);
    let splits: Vec<_> = [2, 4].into_iter().filter_map(split).collect();
    let Some(axis) = splits.first().map(|split| split.axis) else { return Ok(Vec::new()) };
    unit.run_llvm("function(lower-switch,loop-simplify,lcssa)")?;
    let cfg = Cfg::new(unit.entry()?);
    let Some(plan) = Plan::new(&cfg, axis) else { return Ok(Vec::new()) };
    let coarse = splits.into_iter().map(|s| (s.variant, weave::run(&cfg, &plan, s))).collect();
    unit.run_llvm(SIMPLIFY)?;
    Ok(coarse)
}
