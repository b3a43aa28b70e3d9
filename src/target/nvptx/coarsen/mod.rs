//! Thread coarsening: further kernels in which one thread runs several invocations.
//!
//! The thread has as many loads in flight as all its *instances* together, and does once what is
//! the same for them: addresses, loop counters, barriers, and loads of a common operand. [`plan`]
//! finds what differs between instances and what to do where they branch apart, and [`weave`]
//! writes the new function. The host picks a kernel for each dispatch, since a small one needs all
//! the threads that it can get.

mod plan;
mod weave;

use super::WARP_SIZE;
use super::launch::Variant;
use crate::ir::{Call, Cfg, Function, Value};
use crate::pipeline::passes::Unit;
use crate::{Reflection, Result};
use plan::Plan;

const INSTANCE_COUNTS: [u32; 2] = [2, 4];

/// With more workgroup memory in a block, too few blocks run at once.
const MAX_MERGED_WORKGROUP_BYTES: u32 = 16 << 10;

/// Merges the instances' equal values, and settles branches that a constant part of an id decides.
const SIMPLIFY: &str =
    "function(sroa,early-cse<memssa>,instcombine<no-verify-fixpoint>,simplifycfg,early-cse,adce)";

/// The id in which the instances of a thread differ.
#[derive(Clone, Copy, PartialEq)]
enum Spread {
    /// Neighbours along a local axis, which are likely to load the same data.
    Adjacent(usize),
    /// Evenly spaced along a local axis. Neighbouring invocations stay in neighbouring lanes, as
    /// coalescing and subgroups need.
    Spaced(usize),
    /// The same invocation of neighbouring workgroups along x.
    Workgroups,
}

impl Spread {
    fn within_workgroup(reflection: &Reflection) -> Option<Self> {
        let axis = reflection.workgroup_size.iter().rposition(|&length| length > 1)?;
        let is_free = axis > 0 && !reflection.uses_subgroups;
        Some(if is_free { Self::Adjacent(axis) } else { Self::Spaced(axis) })
    }

    /// Whether `instruction` reads that id.
    fn is_read_by(self, instruction: Value<'_>) -> bool {
        let (call, axis) = match self {
            Self::Adjacent(axis) | Self::Spaced(axis) => (Call::LocalId, axis as u64),
            Self::Workgroups => (Call::WorkgroupId, 0),
        };
        Call::of(instruction) == Some(call) && instruction.operand(0).as_u64() == Some(axis)
    }

    /// The kernel with this many instances in a thread, if they fit.
    fn variant(self, unit: &Unit<'_>, instances: u32) -> Option<Variant> {
        let mut variant = Variant::new(unit.reflection.workgroup_size);
        let fits = match self {
            Self::Adjacent(axis) | Self::Spaced(axis) => {
                let divides = variant.threads[axis].is_multiple_of(instances);
                variant.threads[axis] /= instances;
                divides && variant.thread_count().is_multiple_of(WARP_SIZE)
            }
            Self::Workgroups => {
                variant.workgroups = instances;
                unit.statistics.workgroup_bytes * instances <= MAX_MERGED_WORKGROUP_BYTES
            }
        };
        fits.then_some(variant)
    }
}

/// Adds the coarse functions to the module, if the shader allows any and may gain from them.
pub fn run<'c>(unit: &mut Unit<'c>) -> Result<Vec<(Variant, Function<'c>)>> {
    unit.run_llvm("function(lower-switch,loop-simplify,lcssa)")?;
    let cfg = Cfg::new(unit.entry()?);
    let plan = |spread: Spread| {
        spread.variant(unit, INSTANCE_COUNTS[0]).and_then(|_| Plan::new(&cfg, spread))
    };
    // Merged workgroups need more memory and make fewer blocks, which only common loads repay.
    let chosen = match Spread::within_workgroup(&unit.reflection).and_then(plan) {
        Some(within) if within.shares_loads => Some(within),
        within => plan(Spread::Workgroups).filter(|across| across.shares_loads).or(within),
    };
    let Some(plan) = chosen else { return Ok(Vec::new()) };
    let weave = |instances| {
        let variant = plan.spread.variant(unit, instances)?;
        let variant = Variant { shares_loads: plan.shares_loads, ..variant };
        Some((variant, weave::run(&cfg, &plan, variant, instances)))
    };
    let coarse = INSTANCE_COUNTS.into_iter().filter_map(weave).collect();
    unit.run_llvm(SIMPLIFY)?;
    Ok(coarse)
}
