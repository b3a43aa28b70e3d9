//! Guards, loops and barriers: the constructs of a [`Schedule`](crate::backend::cpu::analysis::schedule).
//!
//! No [edge](super::edges) jumps. It notes in a variable that its target has been reached: a flag
//! where all lanes go the same way, and a mask where they may not. A guard tests that variable, and
//! a loop repeats while its header has been reached again.

use super::Vectorizer;
use super::storage::{Sharing, Variable};
use crate::Result;
use crate::backend::cpu::analysis::access::{Access, Memory};
use crate::backend::cpu::analysis::schedule::{Sequence, Step};
use crate::backend::cpu::image::calls::Scalar;
use crate::ir::{Call, Cfg, Divergence, Value};

/// Who takes a guard or a loop together.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Extent {
    /// Each subgroup by itself, inside a segment.
    Subgroup,
    /// The whole workgroup, outside any segment, because barriers cut the body into segments.
    Workgroup,
}

/// What follows a block's last instruction.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Sequel {
    MoreBlocks,
    /// The end of its guard or loop, or of the shader. Outside a segment, that is a cut by itself.
    End,
}

/// The variables through which edges reach each block.
pub struct Flow {
    /// For each guarded block, whether it has been reached.
    pub reached: Vec<Option<Variable>>,
    /// For each open loop's header, whether lanes have gone back to it.
    pub repeated: Vec<Option<Variable>>,
    /// The variables of each block's phis.
    pub phis: Vec<Vec<Variable>>,
    /// Whether an edge to each block has been translated.
    pub assigned: Vec<bool>,
    /// For each block, a bit for each lane that the edges so far can bring there.
    pub possible: Vec<u64>,
    /// The extent of the innermost guard or loop that is open.
    innermost: Extent,
}

impl Flow {
    pub fn new(cfg: &Cfg<'_>) -> Self {
        let count = cfg.blocks.len();
        Self {
            reached: vec![None; count],
            repeated: vec![None; count],
            phis: vec![Vec::new(); count],
            assigned: vec![false; count],
            possible: vec![0; count],
            innermost: Extent::Workgroup,
        }
    }
}

impl<'c> Vectorizer<'_, 'c> {
    pub(super) fn run_workgroup(&mut self) -> Result<()> {
        let root = &self.schedule.root;
        self.within(self.extent(root.has_barrier), None, |this| this.sequence(root))?;
        self.storage.close_segment();
        Ok(())
    }

    /// Whether every invocation of the workgroup runs the code that is being translated.
    pub(super) fn runs_whole_workgroup(&self) -> bool {
        self.flow.innermost == Extent::Workgroup && self.storage.scope.is_none()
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

    /// A barrier cuts nothing where the workgroup is one subgroup.
    fn extent(&self, has_barrier: bool) -> Extent {
        if has_barrier && self.workgroup.is_some() { Extent::Workgroup } else { Extent::Subgroup }
    }

    fn sequence(&mut self, sequence: &Sequence) -> Result<()> {
        for step in &sequence.steps {
            match step {
                Step::Block { block, followers } => {
                    self.body(
                        *block,
                        if followers.is_empty() { Sequel::End } else { Sequel::MoreBlocks },
                    )?;
                    followers.iter().for_each(|&follower| self.expect(follower, block + 1));
                    self.leave(*block);
                }
                Step::Loop { header, body, followers } => {
                    followers.iter().for_each(|&follower| self.expect(follower, *header));
                    self.repeat(*header, body)?;
                }
                Step::Guarded { block, body } => self.guarded(*block, body)?,
            }
        }
        Ok(())
    }

    /// Runs `body` for the lanes in `lanes`, or else for those that are active now.
    fn within(
        &mut self,
        extent: Extent,
        lanes: Option<Variable>,
        body: impl FnOnce(&mut Self) -> Result<()>,
    ) -> Result<()> {
        let outer = std::mem::replace(&mut self.flow.innermost, extent);
        match extent {
            Extent::Workgroup => {
                let outer_scope = self.storage.scope;
                self.storage.scope = lanes.or(outer_scope);
                body(self)?;
                self.storage.close_segment();
                self.storage.scope = outer_scope;
            }
            Extent::Subgroup => {
                self.storage.open_segment();
                let outer_mask = self.storage.mask;
                if let Some(lanes) = lanes {
                    self.storage.mask = Some(self.storage.read(lanes));
                }
                body(self)?;
                self.storage.mask = outer_mask;
            }
        }
        self.flow.innermost = outer;
        Ok(())
    }

    /// Goes to where a guard or loop of this extent is decided.
    fn stand_for(&mut self, extent: Extent) {
        match extent {
            Extent::Workgroup => self.storage.close_segment(),
            Extent::Subgroup => self.storage.open_segment(),
        }
    }

    /// A new variable that says that nothing has arrived yet.
    fn cleared_flag(&mut self, sharing: Sharing) -> Variable {
        let flag = self.storage.variable(self.simd.bool(), sharing);
        self.storage.write(flag, self.simd.flag(false));
        flag
    }

    /// A new variable with no lane in it, for a guard or loop of this extent to read.
    fn cleared_mask(&mut self, extent: Extent) -> Variable {
        let none = self.simd.truths().zero();
        let mask = self.storage.variable(none.ty(), Sharing::PerSubgroup);
        match extent {
            // Subgroups that have no lane here read it too.
            Extent::Workgroup => {
                self.storage.for_every_subgroup(|storage| storage.write(mask, none))
            }
            Extent::Subgroup => self.storage.write(mask, none),
        }
        mask
    }

    pub(super) fn is_mask(&self, arrivals: Variable) -> bool {
        self.storage.type_of(arrivals).is_vector()
    }

    /// Whether any lane of the extent has arrived.
    fn any_arrivals(&mut self, arrivals: Variable, extent: Extent) -> Value<'c> {
        let b = self.simd;
        if !self.is_mask(arrivals) {
            return self.storage.read(arrivals);
        } else if extent == Extent::Subgroup {
            return b.any(self.storage.read(arrivals));
        }
        let any = self.cleared_flag(Sharing::Workgroup);
        self.storage.for_every_subgroup(|storage| {
            let so_far = b.or(storage.read(any), b.any(storage.read(arrivals)));
            storage.write(any, so_far);
        });
        self.storage.read(any)
    }

    /// Makes the variables through which edges will reach a block: for its guard, and its phis.
    /// The blocks before `translated` have their values by now.
    fn expect(&mut self, block: usize, translated: usize) {
        let as_one = self.is_reached_as_one(block);
        if let Some(guard) = self.schedule.guards[block] {
            let extent = self.extent(guard.has_barrier);
            let loses_lanes = self.shapes.divergence.parted_at[block] >= Some(guard.under);
            let loses_subgroups = extent == Extent::Workgroup && !as_one;
            self.flow.reached[block] = Some(match loses_lanes || loses_subgroups {
                true => self.cleared_mask(extent),
                false => self.cleared_flag(Sharing::workgroup_if(as_one)),
            });
        }
        // Each subgroup counts through a loop by itself, unless barriers keep them in step.
        let in_step =
            self.cfg.headed_by(block).is_none() || self.schedule.loops_over_barrier[block];
        for phi in self.cfg.blocks[block].phis() {
            if let Some(variable) = self.share_with_loop(block, phi) {
                self.flow.phis[block].push(variable);
                continue;
            }
            let shape = self.shapes.of(phi);
            let is_uniform =
                self.workgroup.as_ref().is_some_and(|analysis| analysis.is_uniform(phi));
            let sharing =
                Sharing::workgroup_if(as_one && in_step && is_uniform && shape.is_uniform());
            let variable = self.storage.variable(self.simd.kept_type(phi.ty(), &shape), sharing);
            self.storage.forget(variable);
            self.assign_usual_value(block, phi, variable, translated);
            self.flow.phis[block].push(variable);
            if !self.shapes.divergence.joins[block] {
                self.expect_guess(phi);
            }
        }
    }

    fn guarded(&mut self, block: usize, body: &Sequence) -> Result<()> {
        let (b, extent) = (self.simd, self.extent(body.has_barrier));
        let Some(reached) = self.flow.reached[block] else { return self.sequence(body) };
        self.stand_for(extent);
        let any = self.any_arrivals(reached, extent);
        let inside = b.block().append_after();
        let after = inside.append_after();
        b.branch(any, inside, after);
        b.move_to_end(inside);
        let lanes = self.is_mask(reached).then_some(reached);
        let outer = b.possible.get();
        b.possible.set(outer & lanes.map_or(u64::MAX, |_| self.flow.possible[block]));
        self.within(extent, lanes, |this| this.sequence(body))?;
        b.possible.set(outer);
        b.jump(after);
        b.move_to_end(after);
        Ok(())
    }

    fn repeat(&mut self, header: usize, body: &Sequence) -> Result<()> {
        let (b, extent) = (self.simd, self.extent(body.has_barrier));
        let loses_lanes =
            self.cfg.headed_by(header).is_some_and(|id| self.shapes.divergence.loops[id]);
        let loses_subgroups = extent == Extent::Workgroup && !self.is_reached_as_one(header);
        let staying = (loses_lanes || loses_subgroups).then(|| self.active_lanes(extent));
        self.stand_for(extent);
        let top = b.block().append_after();
        b.jump(top);
        b.move_to_end(top);
        let again = self.cleared_flag(Sharing::workgroup_if(extent == Extent::Workgroup));
        self.within(extent, staying, |this| match staying {
            Some(staying) => this.masked_round(header, body, staying, again),
            None => {
                this.flow.repeated[header] = Some(again);
                this.sequence(body)
            }
        })?;
        let after = b.block().append_after();
        b.branch(self.storage.read(again), top, after);
        b.move_to_end(after);
        Ok(())
    }

    /// A new variable with the lanes that are active now.
    fn active_lanes(&mut self, extent: Extent) -> Variable {
        let lanes = self.cleared_mask(extent);
        self.storage.open_segment();
        self.storage.write(lanes, self.simd.mask_truths(self.storage.mask));
        lanes
    }

    /// One round of a loop. The lanes that go back to its header are those `staying` for the next,
    /// and any of them sets `again`.
    fn masked_round(
        &mut self,
        header: usize,
        body: &Sequence,
        staying: Variable,
        again: Variable,
    ) -> Result<()> {
        let (b, repeated) = (self.simd, self.cleared_mask(Extent::Subgroup));
        self.flow.repeated[header] = Some(repeated);
        self.sequence(body)?;
        let lanes = self.storage.read(repeated);
        self.storage.write(staying, lanes);
        let so_far = b.or(self.storage.read(again), b.any(lanes));
        self.storage.write(again, so_far);
        Ok(())
    }

    /// Ends the segment, if the barrier has accesses on both sides that no other cut parts.
    pub(super) fn barrier(&mut self, barrier: Value<'c>, sequel: Sequel) {
        let mut rest = std::iter::successors(barrier.next(), |instruction| instruction.next());
        let precedes_access = sequel == Sequel::MoreBlocks
            || rest.any(|next| {
                Scalar::is(next)
                    || Call::of(next) == Some(Call::MatrixRoutine)
                    || Access::of(next).is_some_and(|it| communicates(&it))
            });
        let can_cut = self.flow.innermost == Extent::Workgroup;
        if can_cut && self.storage.has_communicated() && precedes_access {
            self.storage.close_segment();
            self.guesses.recent.clear();
        }
    }
}

/// Whether another subgroup can notice an access, or change its result.
pub fn communicates(access: &Access<'_>) -> bool {
    !access.invariant && access.memory != Memory::Private
}
