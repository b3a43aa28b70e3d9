//! Makes the most of what a [dispatch that repeats](crate::Repeated) has compiled in.
//!
//! All of it comes after the choice of which operations are fused and rounded, so that the code
//! gives the bits that the general code does.

use crate::Result;
use crate::backend::common::{fuse, repeated, unroll};
use crate::backend::cpu::Cpu;
use crate::backend::cpu::costs::{REPEATED_INSTRUCTIONS, REPEATED_ITERATIONS};
use crate::backend::cpu::image::calls::Scalar;
use crate::ir::{Call, Cfg, Function, Loop};
use crate::model::Unit;

/// InstCombine is left out: it would do the arithmetic of scalars in bytes where it can.
pub const PROPAGATE: &str =
    "function(sccp,instsimplify,simplifycfg<no-simplify-cond-branch>,early-cse,adce)";

const UNROLL: &str = "function(loop-mssa(loop-rotate,licm),loop(loop-deletion,loop-unroll-full),\
    sccp,early-cse<memssa>,simplifycfg<no-simplify-cond-branch>,adce)";

/// After vectorizing, when the tests of ranges compare small indices with constants.
pub const DROP_RANGE_TESTS: &str =
    "function(correlated-propagation,simplifycfg,early-cse<memssa>,loop-mssa(licm),adce)";

/// Must come first, while the writes of images and matrices still show. Changes no code.
pub fn survey(unit: &mut Unit<'_>, function: Function<'_>, cpu: &mut Cpu) -> Result<()> {
    cpu.constant_buffers = repeated::constant_buffers(unit, function);
    Ok(())
}

pub fn apply(unit: &mut Unit<'_>, function: Function<'_>, cpu: &mut Cpu) -> Result<()> {
    // A minimum keeps its flag, which lets it be one instruction.
    fuse::drop_flags(function, |it| matches!(it.intrinsic(), Some("minnum" | "maxnum")));
    repeated::apply(unit, function, &cpu.constant_buffers);
    Ok(())
}

/// Unrolls the short loops whose rounds are known by now. That may make those of others known.
pub fn unroll(unit: &mut Unit<'_>, function: Function<'_>) -> Result<()> {
    let cfg = Cfg::new(function);
    let budget = |cycle: &Loop, trips| {
        let is_long = |it| Call::of(it) == Some(Call::Barrier) || Scalar::is(it);
        let is_short = trips <= REPEATED_ITERATIONS && !cfg.instructions_in(cycle).any(is_long);
        if is_short { REPEATED_INSTRUCTIONS } else { 0 }
    };
    unroll::request(&cfg, |_| 1, budget);
    unit.follow_up = Some(UNROLL);
    Ok(())
}
