//! Keeps the loads of a loop inside it where registers could not hold them all.
//!
//! LLVM takes every load that does not change out of its loop, be it a whole matrix of weights.

use super::costs;
use super::occupancy::registers;
use crate::Result;
use crate::ir::{Builder, Call, Cfg, Footprint, Function, Opcode, Value, dependents};
use crate::model::Unit;

/// Adds a zero that LLVM cannot see through to their addresses. The assembler can, and knows how
/// many registers are left.
pub fn run<'c>(_: &mut Unit<'_>, function: Function<'c>) -> Result<()> {
    let (cfg, b) = (Cfg::new(function), Builder::new(function.module()));
    let are_many = |loads: &[Value<'c>]| {
        loads.iter().copied().map(registers).sum::<u32>() > costs::MOST_HOISTED_REGISTERS
    };
    for cycle in cfg.loops.iter().rev() {
        let is_read = |&it: &Value<'c>| {
            let is_plain = it.is(Opcode::Load) || Call::of(it).is_some_and(Call::loads_buffer);
            is_plain && Footprint::of(it).is_some_and(Footprint::is_shared)
        };
        let mut loads: Vec<_> = cfg.instructions_in(cycle).filter(is_read).collect();
        if !are_many(&loads) {
            continue;
        }
        let changes = |it: &Value<'c>| it.is(Opcode::Phi) || it.assembly_text().is_some();
        let changing = dependents(cfg.instructions_in(cycle).filter(changes));
        loads.retain(|load| !changing.contains(load));
        let mut header = cfg.blocks[cycle.blocks.start].instructions();
        let Some(start) = header.find(|it| !it.is(Opcode::Phi)).filter(|_| are_many(&loads)) else {
            continue;
        };
        b.move_before(start);
        let zero = b.inline_assembly("mov.u32 $0, 0;", "=r", b.i32(), &[]);
        // The low bits stay known, so that neighbours still merge.
        let zero = b.with_constant(Opcode::Shl, zero, 4);
        for load in loads {
            b.move_before(load);
            match load.address() {
                Some(pointer) => load.set_address(b.offset(pointer, zero)),
                None => load.set_operand(2, b.add(load.operand(2), zero)),
            }
        }
    }
    Ok(())
}
