//! What the code and the host that launches it agree on: the parameter, and which kernel to take.

use super::costs;
use crate::backend::common::parameter::{self, Abilities};
use crate::model::{Bound, KernelShape, Launch, Repeated, Unit};
use crate::{Error, Result};

const MAX_PARAMETER_BYTES: u64 = 4096;
pub(super) const MAX_DEPTH: u64 = 64;
const FIRST_TO_START_EARLY: u32 = 90;

/// The launch of the one kernel that has a thread for each invocation.
pub(super) fn plain(unit: &Unit<'_>, sm: u32) -> Result<Launch> {
    let options = unit.options;
    // The assembler may move a read of a texture above the wait.
    let textures = options.bound.textures.len() as u64;
    let starts_early = options.early_launch && sm >= FIRST_TO_START_EARLY && textures == 0;
    let abilities = Abilities { most_bytes: MAX_PARAMETER_BYTES, starts_early, textures };
    let launch = parameter::lay_out(unit, abilities).map_err(|bytes| {
        beyond("bytes of descriptors and push constants", bytes, MAX_PARAMETER_BYTES)
    })?;
    within("invocations along z", unit.reflection.workgroup_size[2].into(), MAX_DEPTH)?;
    let workgroups = options.bound.repeated.as_ref().map(|repeated| repeated.workgroups);
    Ok(Launch { workgroups, only_kernel: options.one_kernel.then_some(0), ..launch })
}

/// Which of those that `launch` lists the code should have, unless that is all.
pub(super) fn only_kernel(unit: &Unit<'_>, launch: &Launch) -> Option<usize> {
    let Bound { ref repeated, kernel, .. } = unit.options.bound;
    let suitable = |it: &Repeated| Some(choose_kernel(launch, it.workgroups, it.multiprocessors?));
    let index = repeated.as_ref().and_then(suitable).unwrap_or(kernel);
    unit.options.one_kernel.then(|| index.min(launch.kernels.len() - 1))
}

/// The index of the coarsest kernel that a dispatch of `groups` can use, and that keeps so many
/// multiprocessors busy.
pub fn choose_kernel(launch: &Launch, groups: [u32; 3], multiprocessors: u32) -> usize {
    launch.kernels.iter().rposition(|&shape| suits(shape, groups, multiprocessors)).unwrap_or(0)
}

fn suits(shape: KernelShape, groups: [u32; 3], multiprocessors: u32) -> bool {
    let needed =
        if shape.shares_loads { costs::THREADS_WHEN_SHARING } else { costs::THREADS_TO_FILL };
    groups.into_iter().zip(shape.merged()).all(|(count, merged)| count.is_multiple_of(merged))
        && shape.threads_for(groups) >= needed * u64::from(multiprocessors)
}

/// Refuses what the hardware cannot hold.
pub(super) fn within(what: &str, amount: u64, limit: u64) -> Result<()> {
    if amount <= limit { Ok(()) } else { Err(beyond(what, amount, limit)) }
}

fn beyond(what: &str, amount: u64, limit: u64) -> Error {
    Error::Limit { what: format!("on nvptx, the need for {amount} {what}"), limit }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn merged_workgroups_need_a_large_dispatch_that_they_divide() {
        let plain = KernelShape::plain([16, 4, 1]);
        let kernels = vec![plain, KernelShape { workgroups: 4, shares_loads: true, ..plain }];
        let launch = Launch { kernels, ..Launch::default() };
        let choose = |groups| choose_kernel(&launch, groups, 100);
        assert_eq!([[4000, 1, 1], [4001, 1, 1], [400, 1, 1]].map(choose), [1, 0, 0]);
    }
}
