//! Unrolls short loops beyond LLVM's thresholds, which were made for CPUs.

use super::costs;
use crate::Result;
use crate::backend::common::unroll;
use crate::ir::{Cfg, Function, Loop, Space, Value};
use crate::model::Unit;

/// Leaves the shader's own hints alone.
pub fn run(_: &mut Unit<'_>, function: Function<'_>) -> Result<()> {
    let cfg = Cfg::new(function);
    let budget = |cycle: &Loop, _| {
        let mut addresses = cfg.instructions_in(cycle).filter_map(Value::address);
        if cfg.back_edges(cycle).any(|branch| branch.metadata("llvm.loop").is_some()) {
            0
        } else if addresses.any(|address| address.ty().space() == Some(Space::PRIVATE)) {
            costs::UNROLLED_FOR_REGISTERS
        } else {
            costs::UNROLLED_INSTRUCTIONS
        }
    };
    if cfg.is_reducible() {
        unroll::request(&cfg, |_| 1, budget);
    }
    Ok(())
}
