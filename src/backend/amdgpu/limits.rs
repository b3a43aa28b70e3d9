//! Refuses what the hardware cannot hold, before LLVM would stop on it.

use super::{Plan, costs};
use crate::backend::common::variables::bytes_in;
use crate::ir::{Function, Space};
use crate::model::Unit;
use crate::{Error, Result};

const MAX_INVOCATIONS: u64 = 1024;
pub const MAX_WORKGROUP_BYTES: u32 = 64 << 10;

/// Before gfx12 a wave has just under 8 MiB of scratch.
const MAX_PRIVATE_BYTES_PER_WAVE: u64 = (8 << 20) - costs::SPILL_BYTES_PER_WAVE;

/// With fewer registers, LLVM cannot hold the operands of the widest instructions.
const MIN_REGISTERS: u32 = 32;

pub fn check(unit: &Unit<'_>, function: Function<'_>, plan: &Plan) -> Result<()> {
    let invocations = unit.reflection.workgroup_size.iter();
    let invocations = invocations.fold(1u64, |all, &size| all.saturating_mul(size.into()));
    let private_limit = MAX_PRIVATE_BYTES_PER_WAVE / u64::from(plan.wave_size);
    let workgroup_bytes = bytes_in(function, Space::WORKGROUP);
    let demands = [
        ("invocations in a workgroup", invocations, MAX_INVOCATIONS),
        ("bytes of workgroup memory", workgroup_bytes, MAX_WORKGROUP_BYTES.into()),
        ("bytes of private memory", bytes_in(function, Space::PRIVATE), private_limit),
    ];
    if let Some((what, amount, limit)) = demands.into_iter().find(|(_, n, limit)| n > limit) {
        let what = format!("on {}, the need for {amount} {what}", plan.gpu);
        return Err(Error::Limit { what, limit });
    }
    check_register_limits(plan)
}

fn check_register_limits(plan: &Plan) -> Result<()> {
    let limits = [("VGPR", plan.settings.vgpr_limit), ("SGPR", plan.settings.sgpr_limit)];
    for (kind, limit) in limits {
        if let Some(limit @ 1..MIN_REGISTERS) = limit {
            let reason = format!("the {kind} limit of {limit} is under {MIN_REGISTERS}");
            return Err(Error::Pipeline(reason));
        }
    }
    Ok(())
}
