//! Control flow: guards, loops, edges and barriers.
//!
//! An edge does not jump. It notes in a variable that its target has been reached, and assigns the
//! target's phis. The variable is a flag where all lanes go the same way, and a mask where they may
//! not. A guard or loop with a barrier in it is decided once for the workgroup, outside any
//! segment.

use super::Vectorizer;
use super::simd::{Mask, Spread};
use super::storage::Variable;
use crate::Result;
use crate::ir::{Cfg, Divergence, Value};
use crate::target::cpu::analysis::access::{Access, Memory};
use crate::target::cpu::analysis::schedule::{Sequence, Step};

pub struct Flow {
    /// For each guarded block, whether it has been reached.
    reached: Vec<Option<Variable>>,
    /// For each open loop's header, whether lanes have gone back to it.
    repeated: Vec<Option<Variable>>,
    /// The variables of each block's phis.
    phis: Vec<Vec<Variable>>,
    /// Whether an edge to each block has been translated.
    assigned: Vec<bool>,
    /// Whether a guard or loop is open within the segment.
    nested: bool,
}

impl Flow {
    pub fn new(cfg: &Cfg<'_>) -> Self {
        let count = cfg.blocks.len();
        Self {
            reached: vec![None; count],
            repeated: vec![None; count],
            phis: vec![Vec::new(); count],
            assigned: vec![false; count],
            nested: false,
        }
    }
}

impl<'c> Vectorizer<'_, 'c> {
    pub(super) fn run_workgroup(&mut self) -> Result<()> {
        self.within(self.workgroup.is_some(), None, |this| this.sequence(&this.schedule.root))?;
        self.storage.close_segment();
        Ok(())
    }

    /// Whether every invocation of the workgroup runs the code that is being translated.
    pub(super) fn runs_whole_workgroup(&self) -> bool {
        !self.flow.nested && self.storage.scope.is_none()
    }

    /// Whether all of a workgroup reaches `block` or none of it does.
    fn is_reached_as_one(&self, block: usize) -> bool {
        let is_together = |divergence: &Divergence| {
            divergence.parted_at[block].is_none()
                && !self.cfg.loops_around(block).any(|id| divergence.loops[id])
        };
        let in_workgroup =
            self.workgroup.as_ref().is_some_and(|analysis| is_together(&analysis.divergence));
        in_workgroup && self.runs_whole_workgroup() && is_together(&self.shapes.divergence)
    }

    fn is_cut(&self, has_barrier: bool) -> bool {
        has_barrier && self.workgroup.is_some()
    }

    fn sequence(&mut self, sequence: &Sequence) -> Result<()> {
        for (index, step) in sequence.steps.iter().enumerate() {
            match step {
                Step::Expect(blocks) => blocks.iter().for_each(|&block| self.expect(block)),
                Step::Body(block) => self.body(*block, index + 3 == sequence.steps.len())?,
                Step::Leave(block) => self.leave(*block),
                Step::Guarded(block, body) => self.guarded(*block, body)?,
                Step::Loop(header, body) => self.repeat(*header, body)?,
            }
        }
        Ok(())
    }

    /// Runs `body` for the lanes in `lanes`, or else for those that are active now.
    fn within(
        &mut self,
        is_cut: bool,
        lanes: Option<Variable>,
        body: impl FnOnce(&mut Self) -> Result<()>,
    ) -> Result<()> {
        if is_cut {
            let outer = self.storage.scope;
            self.storage.scope = lanes.or(outer);
            body(self)?;
            self.storage.close_segment();
            self.storage.scope = outer;
        } else {
            self.storage.open_segment();
            let outer = (self.storage.mask, std::mem::replace(&mut self.flow.nested, true));
            if let Some(lanes) = lanes {
                self.storage.mask = Some(self.storage.read(lanes));
            }
            body(self)?;
            (self.storage.mask, self.flow.nested) = outer;
        }
        Ok(())
    }

    /// Makes a variable that says that nothing has arrived yet.
    fn no_arrivals(&mut self, is_mask: bool, is_cut: bool, shared: bool) -> Variable {
        let ty = if is_mask { self.simd.truths() } else { self.simd.bool() };
        let variable = self.storage.variable(ty, shared && !is_mask);
        match is_mask && is_cut {
            // Subgroups that have no lane here read it too.
            true => self.storage.for_every_subgroup(|storage| storage.write(variable, ty.zero())),
            false => self.storage.write(variable, ty.zero()),
        }
        variable
    }

    fn as_mask(&self, arrivals: Variable) -> Option<Variable> {
        self.storage.type_of(arrivals).is_vector().then_some(arrivals)
    }

    /// Whether any lane of the subgroup, or with `is_cut` of the workgroup, has arrived.
    fn any_arrivals(&mut self, arrivals: Variable, is_cut: bool) -> Value<'c> {
        let b = self.simd;
        if self.as_mask(arrivals).is_none() {
            return self.storage.read(arrivals);
        } else if !is_cut {
            return b.any(self.storage.read(arrivals));
        }
        let any = self.no_arrivals(false, false, true);
        self.storage.for_every_subgroup(|storage| {
            let so_far = b.or(storage.read(any), b.any(storage.read(arrivals)));
            storage.write(any, so_far);
        });
        self.storage.read(any)
    }

    fn expect(&mut self, block: usize) {
        let as_one = self.is_reached_as_one(block);
        if let Some(guard) = self.schedule.guards[block] {
            let is_cut = self.is_cut(guard.has_barrier);
            let loses_lanes = self.shapes.divergence.parted_at[block] >= Some(guard.under);
            let is_mask = loses_lanes || (is_cut && !as_one);
            self.flow.reached[block] = Some(self.no_arrivals(is_mask, is_cut, as_one));
        }
        // Each subgroup counts through a loop by itself, unless barriers keep them in step.
        let in_step =
            self.cfg.headed_by(block).is_none() || self.schedule.loops_over_barrier[block];
        for phi in self.cfg.blocks[block].phis() {
            let shape = self.shapes.of(phi);
            let is_uniform =
                self.workgroup.as_ref().is_some_and(|analysis| analysis.is_uniform(phi));
            let shared = as_one && in_step && is_uniform && shape.is_uniform();
            let variable = self.storage.variable(self.simd.kept_type(phi.ty(), &shape), shared);
            self.storage.forget(variable);
            self.flow.phis[block].push(variable);
        }
    }

    pub(super) fn read_phis(&mut self, block: usize) {
        for (phi, &variable) in
            self.cfg.blocks[block].phis().into_iter().zip(&self.flow.phis[block])
        {
            self.storage.define_phi(phi, variable);
        }
    }

    /// Leaves or opens the segment, whichever a guard or loop needs.
    fn prepare_for(&mut self, is_cut: bool) {
        if is_cut { self.storage.close_segment() } else { self.storage.open_segment() }
    }

    fn guarded(&mut self, block: usize, body: &Sequence) -> Result<()> {
        let (b, is_cut) = (self.simd, self.is_cut(body.has_barrier));
        let Some(reached) = self.flow.reached[block] else { return self.sequence(body) };
        self.prepare_for(is_cut);
        let any = self.any_arrivals(reached, is_cut);
        let inside = b.block().append_after();
        let after = inside.append_after();
        b.branch(any, inside, after);
        b.move_to_end(inside);
        self.within(is_cut, self.as_mask(reached), |this| this.sequence(body))?;
        b.jump(after);
        b.move_to_end(after);
        Ok(())
    }

    fn repeat(&mut self, header: usize, body: &Sequence) -> Result<()> {
        let (b, is_cut) = (self.simd, self.is_cut(body.has_barrier));
        let diverges =
            self.cfg.headed_by(header).is_some_and(|id| self.shapes.divergence.loops[id]);
        let is_masked = diverges || (is_cut && !self.is_reached_as_one(header));
        let lanes = is_masked.then(|| {
            let lanes = self.no_arrivals(true, is_cut, false);
            self.storage.open_segment();
            self.storage.write(lanes, b.mask_truths(self.storage.mask));
            lanes
        });
        self.prepare_for(is_cut);
        let top = b.block().append_after();
        b.jump(top);
        b.move_to_end(top);
        let again = self.no_arrivals(false, false, is_cut);
        self.within(is_cut, lanes, |this| {
            let repeated = if is_masked { this.no_arrivals(true, false, false) } else { again };
            this.flow.repeated[header] = Some(repeated);
            this.sequence(body)?;
            if let Some(lanes) = lanes {
                let left = this.storage.read(repeated);
                this.storage.write(lanes, left);
                let so_far = b.or(this.storage.read(again), b.any(left));
                this.storage.write(again, so_far);
            }
            Ok(())
        })?;
        let after = b.block().append_after();
        b.branch(self.storage.read(again), top, after);
        b.move_to_end(after);
        Ok(())
    }

    pub(super) fn barrier(&mut self, barrier: Value<'c>, ends_segment: bool) {
        let mut rest = std::iter::successors(barrier.next(), |instruction| instruction.next());
        let is_needed =
            !ends_segment || rest.any(|next| Access::of(next).is_some_and(|a| communicates(&a)));
        if !self.flow.nested && self.storage.has_communicated() && is_needed {
            self.storage.close_segment();
        }
    }

    fn leave(&mut self, block: usize) {
        let Some(branch) = self.cfg.blocks[block].terminator() else { return };
        let condition = branch
            .condition()
            .filter(|_| self.cfg.successors[block].len() == 2)
            .map(|c| self.operand(c));
        let targets = self.cfg.successors[block].clone();
        let has_masks = |&target: &usize| self.shapes.divergence.joins[target];
        if let Some(condition) =
            condition.as_ref().filter(|c| c.shape.is_uniform() && targets.iter().any(has_masks))
        {
            // A scalar branch is cheaper than spreading the condition over the lanes.
            let (b, first) =
                (self.simd, usize::from(self.cfg.blocks[targets[0]] != branch.successors()[0]));
            self.storage.open_segment();
            let [yes, no] = [(); 2].map(|()| b.block().append_after());
            let after = yes.append_after();
            b.branch(condition.value, yes, no);
            for (arm, target) in [(yes, targets[first]), (no, targets[1 - first])] {
                b.move_to_end(arm);
                self.take_edges(block, &[(target, None)]);
                b.jump(after);
            }
            return b.move_to_end(after);
        }
        let edge = |&target: &usize| {
            let mut taken = condition.clone();
            if let Some(taken) =
                taken.as_mut().filter(|_| self.cfg.blocks[target] != branch.successors()[0])
            {
                taken.value = self.simd.not(taken.value);
            }
            (target, taken)
        };
        self.take_edges(block, &targets.iter().map(edge).collect::<Vec<_>>());
    }

    /// Each edge is a target, and the condition under which it is taken.
    fn take_edges(&mut self, block: usize, edges: &[(usize, Option<Spread<'c>>)]) {
        // All edges read before any writes, since a phi may be the value of another.
        let mut writes = Vec::new();
        for &(target, ref taken) in edges {
            let arrivals = if target <= block {
                self.flow.repeated[target]
            } else {
                self.flow.reached[target]
            };
            writes
                .extend(arrivals.map(|arrivals| (arrivals, self.arrive(arrivals, taken.as_ref()))));
            self.assign_phis(block, target, taken.as_ref(), &mut writes);
        }
        writes.into_iter().for_each(|(variable, value)| self.storage.write(variable, value));
    }

    fn edge_mask(&mut self, taken: Option<&Spread<'c>>) -> Mask<'c> {
        self.storage.open_segment();
        self.simd.narrow(self.storage.mask, taken.map(|taken| self.simd.expand(taken)))
    }

    fn arrive(&mut self, arrivals: Variable, taken: Option<&Spread<'c>>) -> Value<'c> {
        let b = self.simd;
        let arrived = match taken {
            _ if self.as_mask(arrivals).is_some() => b.mask_truths(self.edge_mask(taken)),
            Some(taken) if taken.shape.is_uniform() => taken.value,
            // The target loses no lanes, so those that do not take this edge get there later.
            _ => b.flag(true),
        };
        b.or(self.storage.read(arrivals), arrived)
    }

    /// Where all lanes take the same edge, the last assignment is that edge's, so none needs a
    /// test.
    fn assign_phis(
        &mut self,
        block: usize,
        target: usize,
        taken: Option<&Spread<'c>>,
        writes: &mut Vec<(Variable, Value<'c>)>,
    ) {
        let source = self.cfg.blocks[block];
        // The first edge has no other lanes' values to keep, unless it is taken again by a loop.
        let leaves_loop =
            self.cfg.loop_of[block].is_some_and(|id| !self.cfg.loops[id].blocks.contains(&target));
        let keeps_others = std::mem::replace(&mut self.flow.assigned[target], true) || leaves_loop;
        for (phi, variable) in
            self.cfg.blocks[target].phis().into_iter().zip(self.flow.phis[target].clone())
        {
            let Some((incoming, _)) = phi.incoming().into_iter().find(|&(_, from)| from == source)
            else {
                continue;
            };
            let incoming = self.operand(incoming);
            let mut value = if self.shapes.of(phi).is_exact() {
                incoming.value
            } else {
                self.simd.expand(&incoming)
            };
            if self.shapes.divergence.joins[target] && keeps_others {
                let lanes = self.edge_mask(taken);
                value = self.simd.blend(lanes, value, self.storage.read(variable));
            }
            writes.push((variable, value));
        }
    }
}

/// Whether another subgroup can notice an access, or change its result.
pub fn communicates(access: &Access<'_>) -> bool {
    !access.invariant && access.memory != Memory::Private
}
