//! Chooses which loops to unroll, in place of the shader's hints.
//!
//! Hints are written for GPUs, where unrolling is nearly free. Here each instruction becomes
//! several, so it pays only where it turns a private array into registers, lets a few taps of an
//! image share their coordinates, or is short. The strides of a short loop become constants, and
//! so its addresses get a pattern.

use crate::Result;
use crate::backend::common::image::States;
use crate::backend::common::unroll;
use crate::backend::cpu::costs::{self, UNROLLED_INSTRUCTIONS, UNROLLED_ITERATIONS};
use crate::backend::cpu::{Cpu, image};
use crate::ir::{Cfg, Function, ImageCall, KEEP_ROLLED, Loop, Opcode, Space, Value};
use crate::model::Unit;
use rustc_hash::FxHashSet;
use std::cell::Cell;

pub fn run(unit: &mut Unit<'_>, function: Function<'_>, cpu: &mut Cpu) -> Result<()> {
    // A subgroup that is wider than a register multiplies each instruction again, and LLVM's
    // scheduler is quadratic in the length of a block.
    let registers = match unit.reflection.uses_subgroups {
        true => cpu.launch.subgroup_size.div_ceil(cpu.isa.lanes()),
        false => 1,
    };
    let cfg = Cfg::new(function);
    let tap_size = |instruction| {
        let call = ImageCall::of(instruction).filter(|_| cpu.launch.images.is_some())?;
        Some(image::routine::size(&call, &States::of(&call, &unit.options.bound)))
    };
    let taps = |cycle: &Loop| cfg.instructions_in(cycle).filter_map(tap_size);
    for cycle in &cfg.loops {
        // LLVM takes an image call for short.
        cfg.hint(cycle, if taps(cycle).next().is_some() { &[KEEP_ROLLED] } else { &[] });
    }
    let size = |it: Value<'_>| if it.is(Opcode::BitCast) { 0 } else { it.ty().lanes().into() };
    let left = Cell::new(costs::ALL_FOLDED_INSTRUCTIONS);
    let budget = |cycle: &Loop, trips| {
        let counters = || cfg.blocks[cycle.blocks.start].phis();
        let has_short_taps = || taps(cycle).max().is_some_and(|size| size <= costs::TEXEL_SIZE);
        if trips <= UNROLLED_ITERATIONS && indexes_private_memory(&counters()) {
            UNROLLED_INSTRUCTIONS / u64::from(registers)
        } else if trips <= costs::UNROLLED_TAPS && has_short_taps() {
            costs::UNROLLED_TAP_INSTRUCTIONS / u64::from(registers)
        } else if trips <= costs::FOLDED_ITERATIONS && taps(cycle).next().is_none() {
            let most = left.get().min(costs::FOLDED_INSTRUCTIONS) / u64::from(registers);
            let all = trips * cfg.instructions_in(cycle).map(size).sum::<u64>();
            left.set(left.get().saturating_sub(if all <= most {
                all * u64::from(registers)
            } else {
                0
            }));
            most
        } else {
            0
        }
    };
    unroll::request(&cfg, size, budget);
    Ok(())
}

fn indexes_private_memory(phis: &[Value<'_>]) -> bool {
    let mut pending: Vec<_> = phis.iter().copied().filter(|phi| phi.ty().is_int()).collect();
    let mut seen = FxHashSet::default();
    while let Some(value) = pending.pop().filter(|_| seen.len() < UNROLLED_INSTRUCTIONS as usize) {
        if value.ty().space() == Some(Space::PRIVATE) {
            return true;
        }
        let is_arithmetic = |user: &Value<'_>| {
            user.opcode().is_some_and(|op| {
                op.is_binary() || op.is_cast() || matches!(op, Opcode::Gep | Opcode::Freeze)
            })
        };
        pending.extend(
            value.users().into_iter().filter(|user| is_arithmetic(user) && seen.insert(*user)),
        );
    }
    false
}
