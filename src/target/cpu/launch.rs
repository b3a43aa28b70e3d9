//! How invocations are dealt out to vectors.

use super::{DEFAULT_SUBGROUP_SIZE, Isa, MAX_SUBGROUP_SIZE, MIN_SUBGROUP_SIZE};
use crate::ir::{Call, Space};
use crate::pipeline::passes::Unit;
use crate::{Error, Result};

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
    pub fn new(unit: &Unit<'_>, isa: Isa) -> Result<Self> {
        let subgroup_size = unit.pipeline.options.subgroup_size.unwrap_or(DEFAULT_SUBGROUP_SIZE);
        let sizes = MIN_SUBGROUP_SIZE..=MAX_SUBGROUP_SIZE;
        if !subgroup_size.is_power_of_two() || !sizes.contains(&subgroup_size) {
            return Err(Error::unsupported(format!(
                "a subgroup size of {subgroup_size} on the cpu target"
            )));
        }
        let cooperates = unit.reflection.uses_subgroups
            || unit.reflection.may_wait
            || Call::all_in(unit.entry()?).iter().any(|&(call, _)| call == Call::Barrier)
            || unit
                .module
                .globals()
                .iter()
                .any(|global| global.ty().space() == Some(Space::WORKGROUP));
        let fitting = isa.lanes() / unit.reflection.invocations().max(1);
        let packed_groups = if cooperates { 1 } else { fitting.max(1) };
        Ok(Self { size: unit.reflection.workgroup_size, subgroup_size, packed_groups })
    }

    /// The invocations that run as one workgroup.
    pub fn invocations(self) -> u32 {
        self.size.iter().product::<u32>() * self.packed_groups
    }
}
