//! Thread coarsening: further kernels in which one thread runs several invocations.
//!
//! The thread has as many loads in flight as all its *instances* together, and does once what is
//! the same for them: addresses, loop counters, barriers, and loads of a common operand. [`plan`]
//! finds what differs between instances and what to do where they branch apart, and [`weave`]
//! writes the new function. The host picks a kernel for each dispatch, since a small one needs all
//! the threads that it can get.

mod plan;
mod weave;

use super::variables::bytes_in;
use crate::ir::{Call, Cfg, Function, Space, Value};
use crate::model::{KernelShape, Reflection, Unit};
use plan::Plan;
pub use plan::{is_warp_instruction, may_poll, reads_global_memory};

/// The form that [`forms`] needs.
pub const CANONICALIZE: &str = "function(lower-switch,loop-simplify,lcssa)";

/// When coarsening pays on a target.
pub struct Costs {
    /// The numbers of instances to make a function for, lowest first.
    pub instances: &'static [u32],
    /// Of those, the most where instances are workgroups.
    pub most_merged_workgroups: u32,
    /// Of one instance, counting each copy.
    pub most_instructions: usize,
    /// Forks that read global memory.
    pub most_loading_forks: usize,
    /// Of a block that runs several workgroups.
    pub most_merged_workgroup_bytes: u32,
    /// Of a thread, for all its instances.
    pub most_private_bytes: u64,
    /// The share of the loads in innermost loops that instances must have in common to count as
    /// sharing their loads.
    pub least_common_loads: f32,
}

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
    fn within_workgroup(reflection: &Reflection, threads: [u32; 3]) -> Option<Self> {
        let axis = threads.iter().rposition(|&length| length > 1)?;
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
}

/// The name of the function that [`Forms::make`] makes for a shape.
pub fn body_name(shape: KernelShape) -> String {
    format!("llpc.{}", shape.name())
}

/// The coarse forms of a function.
pub struct Forms<'a, 'c> {
    cfg: &'a Cfg<'c>,
    plan: Plan<'c>,
    /// Each with its number of instances, lowest first.
    shapes: Vec<(KernelShape, u32)>,
}

impl<'c> Forms<'_, 'c> {
    pub fn shapes(&self) -> Vec<KernelShape> {
        self.shapes.iter().map(|&(shape, _)| shape).collect()
    }

    /// Adds one to the module. It keeps values in variables, for LLVM to promote and merge.
    pub fn make(&self, index: usize) -> Function<'c> {
        let (shape, instances) = self.shapes[index];
        weave::run(self.cfg, &self.plan, shape, instances)
    }
}

/// Adds a function for `shape` that is the same as this one. It needs what [`forms`] does, and has
/// variables as theirs do.
pub fn copy<'c>(cfg: &Cfg<'c>, shape: KernelShape) -> Function<'c> {
    weave::run(cfg, &Plan::without_forks(cfg), shape, 1)
}

/// `None` unless the shader, which runs in a block of these `threads`, allows some and may gain from them.
///
/// Needs [`CANONICALIZE`], built-ins derived, and no subgroup operation that only some lanes reach.
pub fn forms<'a, 'c>(
    unit: &Unit<'_>,
    cfg: &'a Cfg<'c>,
    threads: [u32; 3],
    subgroup_size: u32,
    costs: &Costs,
) -> Option<Forms<'a, 'c>> {
    let function = cfg.blocks[0].function();
    let workgroup_bytes = bytes_in(function, Space::WORKGROUP);
    let private_bytes = bytes_in(function, Space::PRIVATE);
    let shape_if_it_fits = |spread, instances: u32| {
        let mut shape = KernelShape::plain(threads);
        let fits = match spread {
            Spread::Adjacent(axis) | Spread::Spaced(axis) => {
                let divides = shape.threads[axis].is_multiple_of(instances);
                shape.threads[axis] /= instances;
                divides && shape.thread_count().is_multiple_of(subgroup_size)
            }
            Spread::Workgroups => {
                shape.workgroups = instances;
                instances <= costs.most_merged_workgroups
                    && workgroup_bytes * u64::from(instances)
                        <= costs.most_merged_workgroup_bytes.into()
            }
        };
        (fits && private_bytes * u64::from(instances) <= costs.most_private_bytes).then_some(shape)
    };
    let plan = |spread| {
        shape_if_it_fits(spread, costs.instances[0]).and_then(|_| Plan::new(cfg, spread, costs))
    };
    // Merged workgroups need more memory and make fewer blocks, which only common loads repay.
    let chosen = match Spread::within_workgroup(&unit.reflection, threads).and_then(plan) {
        Some(within) if within.shares_loads => Some(within),
        within => plan(Spread::Workgroups).filter(|across| across.shares_loads).or(within),
    };
    let plan = chosen?;
    let shape = |&instances: &u32| {
        let shape = shape_if_it_fits(plan.spread, instances)?;
        Some((KernelShape { shares_loads: plan.shares_loads, ..shape }, instances))
    };
    let shapes = costs.instances.iter().filter_map(shape).collect();
    Some(Forms { cfg, plan, shapes })
}
