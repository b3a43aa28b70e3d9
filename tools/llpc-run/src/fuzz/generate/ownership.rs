//! Which elements of a shared array belong to which invocation.

use super::Generator;
use super::layout::Member;
use super::memory::Role;
use crate::fuzz::program::{Class, Expression};
use spirv::{BuiltIn, Op};

/// Gives each invocation some elements of its own: `first`, and more at steps of `step`.
#[derive(Clone)]
pub struct Ownership {
    first: Expression,
    step: u32,
    pub elements: u32,
}

impl Generator {
    /// Adds an array in which each invocation has `elements` of its own.
    pub(super) fn add_owned(
        &mut self,
        class: Class,
        role: Role,
        members: &[Member],
        elements: u32,
    ) -> usize {
        let (id, count) = match class {
            Class::Workgroup => (self.local_id(), self.program.invocations()),
            _ => (
                self.global_id(),
                self.program.invocations() * self.program.groups.iter().product::<u32>(),
            ),
        };
        // To work in place across a barrier, a workgroup must know which elements it has.
        let is_in_order = self.features.aliases && class != Class::Workgroup;
        let id = if is_in_order { id } else { self.permute(id, count) };
        let owner = match self.random.bool() {
            true => Ownership { first: id.by(Op::IMul, elements), step: 1, elements },
            false => Ownership { first: id, step: count, elements },
        };
        let mut length = count * elements;
        if class != Class::Workgroup {
            let may_stray = self.program.robust && role != Role::Texels;
            let overhang = if may_stray { self.random.u32(..=length / 3) } else { 0 };
            length = (length - overhang).next_multiple_of(16);
        }
        self.add_array(class, role, members, length, Some(owner))
    }

    /// Numbers the points of `extent` row by row.
    fn flatten(name: BuiltIn, extent: [u32; 3]) -> Expression {
        let axis = |axis| Expression::built_in(name, Some(axis));
        let (rows, planes) = (extent[0], extent[0] * extent[1]);
        [(1, rows), (2, planes)]
            .into_iter()
            .filter(|&(at, _)| extent[at as usize] > 1)
            .fold(axis(0), |sum, (at, step)| sum.with(Op::IAdd, axis(at).by(Op::IMul, step)))
    }

    fn local_id(&mut self) -> Expression {
        match self.random.bool() {
            true => Expression::built_in(BuiltIn::LocalInvocationIndex, None),
            false => Self::flatten(BuiltIn::LocalInvocationId, self.program.workgroup),
        }
    }

    fn global_id(&mut self) -> Expression {
        let (workgroup, groups) = (self.program.workgroup, self.program.groups);
        if self.random.bool() && !self.features.aliases {
            let extent = [0, 1, 2].map(|axis| workgroup[axis] * groups[axis]);
            return Self::flatten(BuiltIn::GlobalInvocationId, extent);
        }
        self.first_of_workgroup().with(Op::IAdd, self.local_id())
    }

    pub(super) fn first_of_workgroup(&self) -> Expression {
        Self::flatten(BuiltIn::WorkgroupId, self.program.groups)
            .by(Op::IMul, self.program.invocations())
    }

    /// Reverses, rotates, swaps or transposes the numbers below `count`, or leaves them.
    fn permute(&mut self, id: Expression, count: u32) -> Expression {
        let run = 1 << self.random.u32(..=count.trailing_zeros());
        match self.random.u32(..8) {
            0 => Expression::word(count - 1).with(Op::ISub, id),
            1 => id.by(Op::IAdd, self.random.u32(..count)).by(Op::UMod, count),
            2 => id.by(Op::BitwiseXor, self.random.u32(..run)),
            3 => {
                let row = id.clone().by(Op::UMod, run).by(Op::IMul, count / run);
                row.with(Op::IAdd, id.by(Op::UDiv, run))
            }
            _ => id,
        }
    }

    pub(super) fn own_element(&self, memory: usize, which: Expression) -> Option<Expression> {
        let Ownership { first, step, .. } = self.owners[memory].clone()?;
        Some(first.with(Op::IAdd, which.by(Op::IMul, step)))
    }

    /// The index of each element that an invocation has for itself.
    pub(super) fn own_elements(&self, memory: usize) -> Vec<Expression> {
        let owned = self.owners[memory].as_ref().map(|owner| owner.elements);
        let all = (0..owned.unwrap_or(self.memory(memory).length as u32)).map(Expression::word);
        all.map(|which| self.own_element(memory, which.clone()).unwrap_or(which)).collect()
    }

    /// The first element of some invocation of this workgroup, in an output that is in order.
    pub(super) fn neighbours_element(&mut self, memory: usize) -> Expression {
        let neighbour = self.index(self.program.invocations(), 0);
        let adjoining = self.owners[memory].as_ref().filter(|owner| owner.step == 1);
        let id = self.first_of_workgroup().with(Op::IAdd, neighbour);
        id.by(Op::IMul, adjoining.map_or(1, |owner| owner.elements))
    }
}
