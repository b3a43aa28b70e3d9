//! What differs between the instances of a thread, and where they part and meet again.

use super::{Costs, Spread};
use crate::ir::{Call, Cfg, Effects, Opcode, Space, Uniformity, Value, dependents};
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::BTreeSet;

/// The instructions beside which starting a thread costs nothing.
const LONG_FORK: usize = 200;

pub struct Plan<'c> {
    pub spread: Spread,
    pub uniformity: Uniformity<'c>,
    /// By block, the branches at which instances may part.
    pub forks: FxHashMap<usize, Fork>,
    /// The blocks that instances run in step.
    pub joint_blocks: BTreeSet<usize>,
    /// Whether instances have enough of the loads of innermost loops in common.
    pub shares_loads: bool,
}

/// Instances that part at a branch run `blocks` one after another.
pub struct Fork {
    pub blocks: BTreeSet<usize>,
    /// Where they go on in step. `None` is the end of the function.
    pub join: Option<usize>,
    /// Whether to test if all take the same way, and to stay in step if so.
    pub expects_agreement: bool,
}

impl<'c> Plan<'c> {
    /// `None` if instances could wait for each other, if the code would be too large, or if
    /// there is nothing to gain.
    pub fn new(cfg: &Cfg<'c>, spread: Spread, costs: &Costs) -> Option<Self> {
        let all = || instructions(cfg, 0..cfg.blocks.len());
        if all().count() > costs.most_instructions || all().any(may_poll) || !cfg.is_reducible() {
            return None;
        }
        let uniformity = Uniformity::new(cfg, |i| is_per_instance(i, spread).then_some(false));
        let loaded = dependents(all().filter(|&i| accesses_memory(i) && !uniformity.is_uniform(i)));
        let post_dominators = cfg.post_dominators();
        let (mut forks, mut joint_blocks) = (FxHashMap::default(), BTreeSet::new());
        let (mut pending, mut size) = (vec![0], 0);
        while let Some(block) = pending.pop() {
            if !joint_blocks.insert(block) {
                continue;
            }
            size += cfg.blocks[block].instructions().count();
            if !uniformity.divergence.branches[block] {
                pending.extend(&cfg.successors[block]);
                continue;
            }
            let is_data = loaded.contains(&cfg.blocks[block].terminator()?);
            let fork = Fork::new(cfg, block, &post_dominators, is_data)?;
            size += instructions(cfg, fork.blocks.iter().copied()).count();
            if size > costs.most_instructions {
                return None;
            }
            pending.extend(fork.join);
            pending.extend(cfg.successors[block].iter().filter(|_| fork.expects_agreement));
            forks.insert(block, fork);
        }
        let mut plan = Self { spread, uniformity, forks, joint_blocks, shares_loads: false };
        plan.shares_loads = plan.share_of_common_loads(cfg) >= costs.least_common_loads;
        let is_futile =
            plan.only_queues_loops(cfg) || plan.loading_forks(cfg) > costs.most_loading_forks;
        (plan.shares_loads || !is_futile).then_some(plan)
    }

    /// For a single instance.
    pub fn without_forks(cfg: &Cfg<'c>) -> Self {
        let (uniformity, joint_blocks) =
            (Uniformity::new(cfg, |_| None), (0..cfg.blocks.len()).collect());
        let forks = FxHashMap::default();
        Self { spread: Spread::Workgroups, uniformity, forks, joint_blocks, shares_loads: false }
    }

    /// Counts innermost loops, or all of a function that has none. A load that is the same for a whole warp is cheap anyway, and does not count as common.
    fn share_of_common_loads(&self, cfg: &Cfg<'c>) -> f32 {
        let outer: FxHashSet<_> = cfg.loops.iter().filter_map(|cycle| cycle.parent).collect();
        let is_innermost =
            |&block: &usize| cfg.loop_of[block].is_some_and(|id| !outer.contains(&id));
        let in_loops =
            (0..cfg.blocks.len()).filter(|block| cfg.loops.is_empty() || is_innermost(block));
        let loads: Vec<_> = instructions(cfg, in_loops).filter(|&i| is_load(i)).collect();
        let lanes = Uniformity::of_subgroup(cfg);
        let is_common = |&&load: &&Value<'c>| {
            cfg.block_of(load).is_some_and(|block| self.joint_blocks.contains(&block))
                && self.uniformity.is_uniform(load)
                && !lanes.is_uniform(load)
        };
        let share = |weight: fn(&Value<'c>) -> u32| {
            let total = loads.iter().map(weight).sum::<u32>().max(1);
            loads.iter().filter(is_common).map(weight).sum::<u32>() as f32 / total as f32
        };
        // Either the instructions or the bytes can be what the cache runs out of.
        share(|_| 1).max(share(|load| load.ty().bytes()))
    }

    fn loading_forks(&self, cfg: &Cfg<'c>) -> usize {
        let loads =
            |fork: &&Fork| instructions(cfg, fork.blocks.iter().copied()).any(reads_global_memory);
        self.forks.values().filter(loads).count()
    }

    /// Whether instances would run their loops or long arms one after another, and overlap no load.
    fn only_queues_loops(&self, cfg: &Cfg<'c>) -> bool {
        let is_long = |fork: &Fork| {
            cfg.loops.iter().any(|cycle| fork.blocks.contains(&cycle.blocks.start))
                || instructions(cfg, fork.blocks.iter().copied()).count() > LONG_FORK
        };
        (cfg.loops.iter().any(|cycle| !self.joint_blocks.contains(&cycle.blocks.start))
            || self.forks.values().any(is_long))
            && !instructions(cfg, self.joint_blocks.iter().copied()).any(reads_global_memory)
    }
}

impl Fork {
    fn new(cfg: &Cfg<'_>, at: usize, post_dominators: &[usize], is_data: bool) -> Option<Self> {
        let mut join = post_dominators[at];
        let mut blocks = blocks_between(cfg, at, join);
        // Instances that met in different iterations of a loop would not be in step.
        while cfg.loop_of.get(join).is_some_and(|_| {
            cfg.loops_around(join).any(|id| blocks.contains(&cfg.loops[id].blocks.start))
        }) {
            join = post_dominators[join];
            blocks = blocks_between(cfg, at, join);
        }
        let has = |test: fn(Value<'_>) -> bool| instructions(cfg, blocks.iter().copied()).any(test);
        if has(|instruction| Call::of(instruction) == Some(Call::Barrier)) {
            return None;
        }
        // A test of ids, such as a bounds check, mostly comes out the same. Staying in step pays
        // where loads can overlap, and is wrong where the lanes of a warp must take one copy.
        let expects_agreement = !is_data && has(reads_global_memory) && !has(is_warp_instruction);
        Some(Self { join: (join < cfg.blocks.len()).then_some(join), blocks, expects_agreement })
    }
}

fn instructions<'c>(
    cfg: &Cfg<'c>,
    blocks: impl Iterator<Item = usize>,
) -> impl Iterator<Item = Value<'c>> {
    blocks.flat_map(|block| cfg.blocks[block].instructions())
}

fn blocks_between(cfg: &Cfg<'_>, from: usize, to: usize) -> BTreeSet<usize> {
    let (mut blocks, mut pending) = (BTreeSet::new(), cfg.successors[from].to_vec());
    while let Some(block) = pending.pop() {
        if block != to && blocks.insert(block) {
            pending.extend(&cfg.successors[block]);
        }
    }
    blocks
}

/// Whether each instance needs its own copy of an instruction, even with equal operands.
fn is_per_instance(instruction: Value<'_>, spread: Spread) -> bool {
    let is_in_workgroup_memory = |value: &Value<'_>| value.ty().space() == Some(Space::WORKGROUP);
    let has_effects = |call: Call| call.effects() == Effects::Writes && !call.stores_buffer();
    spread.is_read_by(instruction)
        || Call::of(instruction).is_some_and(has_effects)
        || matches!(instruction.opcode(), Some(Opcode::Alloca | Opcode::AtomicRmw))
        || is_warp_instruction(instruction)
        || (spread == Spread::Workgroups
            && instruction.operands().iter().any(is_in_workgroup_memory))
}

/// Whether the lanes of a subgroup have to run `instruction` together, in our terms or a target's.
pub fn is_warp_instruction(instruction: Value<'_>) -> bool {
    let is_convergent =
        || instruction.callee().is_some_and(|callee| callee.has_attribute("convergent"));
    Call::of(instruction).map_or_else(is_convergent, Call::is_subgroup_operation)
}

/// Whether an invocation could use the instruction to wait for another.
pub fn may_poll(instruction: Value<'_>) -> bool {
    matches!(Call::of(instruction), Some(Call::BufferLoadCoherent | Call::BufferCompareExchange))
        || instruction.is(Opcode::CmpXchg)
        || (instruction.is(Opcode::Load) && instruction.is_volatile())
}

pub fn reads_global_memory(instruction: Value<'_>) -> bool {
    Call::of(instruction).is_some_and(Call::loads_buffer)
        || (instruction.is(Opcode::Load)
            && instruction.operand(0).ty().space() == Some(Space::GLOBAL))
}

fn is_load(instruction: Value<'_>) -> bool {
    Call::of(instruction).is_some_and(Call::loads_buffer) || instruction.is(Opcode::Load)
}

fn accesses_memory(instruction: Value<'_>) -> bool {
    Call::of(instruction).is_some_and(Call::accesses_buffer) || instruction.address().is_some()
}
