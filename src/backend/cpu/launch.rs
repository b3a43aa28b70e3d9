//! How invocations are dealt out to vectors.

use super::Isa;
use crate::ir::{Call, Function, Space};
use crate::model::Reflection;

#[derive(Debug, Clone, Copy)]
pub struct Launch {
    /// The shader's workgroup size.
    pub size: [u32; 3],
    /// The subgroup size that the shader sees.
    pub subgroup_size: u32,
    /// Workgroups too small to fill a vector run side by side, so many at a time along x.
    pub packed_groups: u32,
}

impl Launch {
    /// Puts as many workgroups side by side as fit a register, unless their invocations cooperate.
    pub fn pack(&mut self, function: Function<'_>, reflection: &Reflection, isa: Isa) {
        let mut globals = function.module().globals().into_iter();
        let cooperates = reflection.uses_subgroups
            || reflection.may_wait
            || Call::all_in(function).iter().any(|&(call, _)| call == Call::Barrier)
            || globals.any(|global| global.ty().space() == Some(Space::WORKGROUP));
        let fitting = isa.lanes() / self.size.iter().product::<u32>();
        self.packed_groups = if cooperates { 1 } else { fitting.max(1) };
    }

    /// The invocations that run as one workgroup.
    pub fn invocations(self) -> u32 {
        self.size.iter().product::<u32>() * self.packed_groups
    }
}
