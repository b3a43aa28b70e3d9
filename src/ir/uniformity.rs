//! Which values and branches are the same for all invocations that run together.

use super::{Call, Cfg, Opcode, Space, Value, Varies};
use rustc_hash::FxHashSet;
use std::collections::BTreeMap;

/// The consequences of divergent branches for the rest of a reducible graph.
///
/// Invocations that part at a branch are followed forward, labelled by the way they took, until one
/// block holds them all again.
pub struct Divergence {
    /// Whether the block's own branch is divergent.
    pub branches: Vec<bool>,
    /// Whether invocations can arrive over different edges, or in different iterations of a loop.
    pub joins: Vec<bool>,
    /// The last divergent branch, in block order, whose invocations may be apart at the block.
    pub parted_at: Vec<Option<usize>>,
    /// Whether invocations can leave the loop in different iterations.
    pub loops: Vec<bool>,
}

/// The places that parted invocations have got to, each with the way that leads there.
type Frontier = BTreeMap<usize, usize>;

impl Divergence {
    /// No branch is divergent yet.
    pub fn new(cfg: &Cfg<'_>) -> Self {
        let count = cfg.blocks.len();
        Self {
            branches: vec![false; count],
            joins: vec![false; count],
            parted_at: vec![None; count],
            loops: vec![false; cfg.loops.len()],
        }
    }

    /// Marks the branch of `block` as divergent, and returns the blocks that become joins.
    pub fn add_branch(&mut self, cfg: &Cfg<'_>, block: usize) -> Vec<usize> {
        let mut new_joins = Vec::new();
        if std::mem::replace(&mut self.branches[block], true) {
            return new_joins;
        }
        let mut ways = cfg.successors[block].to_vec();
        let (mut origin, mut scope) = (block, cfg.loop_of[block]);
        // Each round follows the ways to the end of one loop; those that leave it go on outside.
        while self.follow(cfg, origin, scope, &ways, &mut new_joins) {
            let Some(id) = scope.filter(|&id| !self.loops[id]) else { break };
            self.loops[id] = true;
            ways = cfg.exits(id).map(|(_, to)| to).collect();
            ways.sort_unstable();
            ways.dedup();
            ways.iter().for_each(|&exit| self.mark_join(exit, &mut new_joins));
            (origin, scope) = (cfg.loops[id].blocks.end - 1, cfg.loops[id].parent);
        }
        new_joins
    }

    fn mark_join(&mut self, block: usize, new_joins: &mut Vec<usize>) {
        if !std::mem::replace(&mut self.joins[block], true) {
            new_joins.push(block);
        }
    }

    /// Follows `ways` within the loop `scope`. True if some leave it while they are still apart.
    fn follow(
        &mut self,
        cfg: &Cfg<'_>,
        origin: usize,
        scope: Option<usize>,
        ways: &[usize],
        new_joins: &mut Vec<usize>,
    ) -> bool {
        let inside = scope.map_or(0..cfg.blocks.len(), |id| cfg.loops[id].blocks.clone());
        let header = scope.map(|_| inside.start);
        let mut frontier = Frontier::new();
        let (mut way_back, mut left, mut returned) = (None, false, false);
        let mut arrivals: Vec<_> = ways.iter().map(|&way| (way, way)).collect();
        loop {
            for (to, way) in arrivals.drain(..) {
                if !inside.contains(&to) {
                    left = true;
                } else if Some(to) == header {
                    if way_back.replace(way).is_some_and(|other| other != way) {
                        self.mark_join(to, new_joins);
                    }
                } else if frontier.insert(to, way).is_some_and(|other| other != way) {
                    frontier.insert(to, to);
                    self.mark_join(to, new_joins);
                }
            }
            let together = frontier.len() == 1 && way_back.is_none() && !left && !returned;
            let Some((block, way)) = frontier.pop_first().filter(|_| !together) else {
                return left;
            };
            let nested = cfg.headed_by(block);
            for apart in nested.map_or(block..block + 1, |id| cfg.loops[id].blocks.clone()) {
                self.parted_at[apart] = self.parted_at[apart].max(Some(origin));
            }
            match nested {
                Some(id) => arrivals.extend(cfg.exits(id).map(|(_, to)| (to, way))),
                None => arrivals.extend(cfg.successors[block].iter().map(|&to| (to, way))),
            }
            returned |= arrivals.is_empty();
        }
    }

    /// Whether `block` is outside a divergent loop that `definition` is in, so that invocations see
    /// the definition's value from different iterations.
    pub fn crosses_divergent_exit(&self, cfg: &Cfg<'_>, definition: usize, block: usize) -> bool {
        let mut left =
            cfg.loops_around(definition).take_while(|&id| !cfg.loops[id].blocks.contains(&block));
        left.any(|id| self.loops[id])
    }
}

/// The values that can differ between the invocations of a subgroup or of a workgroup.
pub struct Uniformity<'c> {
    varying: FxHashSet<Value<'c>>,
    pub divergence: Divergence,
}

impl<'c> Uniformity<'c> {
    /// Uniformity within a subgroup, of lowered IR.
    pub fn of_subgroup(cfg: &Cfg<'c>) -> Self {
        Self::of_subgroup_given(cfg, &[])
    }

    /// The same, where some branches are known to be uniform.
    pub fn of_subgroup_given(cfg: &Cfg<'c>, branches: &[Value<'c>]) -> Self {
        Self::new(cfg, |instruction| match instruction.varies() {
            _ if instruction.is(Opcode::Br) && branches.contains(&instruction) => Some(true),
            Varies::WithOperands | Varies::WithTime => None,
            Varies::BySubgroup => Some(true),
            Varies::ByCluster => {
                Some(instruction.operands().last().is_some_and(|size| size.is_zero()))
            }
            Varies::WithLane | Varies::ByInvocation => Some(false),
        })
    }

    /// Uniformity within a workgroup, of lowered IR.
    pub fn of_workgroup(cfg: &Cfg<'c>) -> Self {
        Self::new(cfg, |instruction| {
            (instruction.varies() != Varies::WithOperands).then_some(false)
        })
    }

    /// `known` says whether an instruction is uniform whatever its operands, varying whatever its
    /// operands, or (`None`) as uniform as they are.
    pub fn new(cfg: &Cfg<'c>, known: impl Fn(Value<'c>) -> Option<bool>) -> Self {
        let mut this = Self { varying: FxHashSet::default(), divergence: Divergence::new(cfg) };
        let mut pending: Vec<_> = cfg.instructions().filter(|&i| known(i) == Some(false)).collect();
        let mut escaped = vec![false; cfg.loops.len()];
        while let Some(value) = pending.pop() {
            if known(value) == Some(true) || !this.varying.insert(value) {
                continue;
            }
            pending.extend(value.users());
            let branch = value.condition().and_then(|_| cfg.block_of(value));
            let Some(block) = branch else { continue };
            for join in this.divergence.add_branch(cfg, block) {
                let differs =
                    |phi: &Value<'c>| phi.operands().windows(2).any(|pair| pair[0] != pair[1]);
                pending.extend(cfg.blocks[join].phis().into_iter().filter(differs));
            }
            for id in cfg.loops_around(block).filter(|&id| this.divergence.loops[id]) {
                if !std::mem::replace(&mut escaped[id], true) {
                    pending.extend(users_outside(cfg, id));
                }
            }
        }
        this
    }

    /// Whether an instruction gives the same result for all. After a divergent loop, invocations
    /// hold its values from different iterations: ask [`Self::is_uniform_at`] there.
    pub fn is_uniform(&self, value: Value<'c>) -> bool {
        !self.varying.contains(&value)
    }

    /// Whether `value` is the same for all invocations that run `user` together.
    pub fn is_uniform_at(&self, cfg: &Cfg<'c>, value: Value<'c>, user: Value<'c>) -> bool {
        let places = cfg.block_of(value).zip(cfg.block_of(user));
        self.is_uniform(value)
            && !places
                .is_some_and(|(from, to)| self.divergence.crosses_divergent_exit(cfg, from, to))
    }
}

/// `sources` and all that is computed from them.
pub fn dependents<'c>(sources: impl Iterator<Item = Value<'c>>) -> FxHashSet<Value<'c>> {
    let (mut found, mut pending) = (FxHashSet::default(), Vec::from_iter(sources));
    while let Some(value) = pending.pop() {
        if found.insert(value) {
            pending.extend(value.users());
        }
    }
    found
}

fn users_outside<'c>(cfg: &Cfg<'c>, id: usize) -> impl Iterator<Item = Value<'c>> {
    let cycle = &cfg.loops[id];
    let users = cfg.instructions_in(cycle).flat_map(Value::users);
    users.filter(|&user| cfg.block_of(user).is_some_and(|block| !cycle.blocks.contains(&block)))
}

impl Value<'_> {
    /// Among which invocations an instruction's result can differ.
    pub fn varies(self) -> Varies {
        // A target's intrinsics may read the lane, even those that LLVM takes for pure.
        let is_neutral = |name: &str| !name.starts_with("amdgcn.") && !name.starts_with("nvvm.");
        match self.opcode() {
            Some(Opcode::AtomicRmw | Opcode::CmpXchg) => Varies::ByInvocation,
            Some(Opcode::Load) if self.operand(0).ty().space() == Some(Space::PRIVATE) => {
                Varies::ByInvocation
            }
            Some(Opcode::Load) if self.is_volatile() => Varies::WithTime,
            Some(Opcode::Call) => match (Call::of(self), self.intrinsic()) {
                (Some(call), _) => call.varies(),
                (_, Some(name)) if is_neutral(name) => Varies::WithOperands,
                (_, None) if self.callee().is_some_and(|own| own.has_attribute("speculatable")) => {
                    Varies::WithOperands
                }
                _ => Varies::ByInvocation,
            },
            _ => Varies::WithOperands,
        }
    }
}
