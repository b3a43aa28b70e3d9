//! Tidies what promotion leaves: undefined values and lifetime markers.

use crate::ir::{Builder, Cfg, Function, Opcode, Value};
use crate::model::Unit;
use crate::{Result, limits};

/// Needs variables promoted. Makes zero of what was read before it was written, because LLVM takes
/// a branch on an undefined value as unreachable. Refuses more private memory, blocks or loops than
/// the limits.
pub fn run(_: &mut Unit<'_>, function: Function<'_>) -> Result<()> {
    let (cfg, b) = (Cfg::new(function), Builder::new(function.module()));
    limits::BLOCKS.check(cfg.blocks.len())?;
    limits::LOOPS.check(cfg.loops.len())?;
    let mut private_bytes = 0;
    for instruction in function.instructions() {
        define_operands(instruction);
        match instruction.opcode() {
            Some(Opcode::Alloca) => {
                private_bytes += instruction.allocated_type().map_or(0, |ty| b.size_of(ty))
            }
            Some(Opcode::Call) if instruction.is_lifetime_marker() => {
                instruction.erase();
            }
            _ => {}
        }
    }
    limits::PRIVATE_BYTES.check(private_bytes)
}

fn define_operands(instruction: Value<'_>) {
    // A vector starts as poison when all of its lanes are about to be set, or none is picked.
    let builds_vector =
        matches!(instruction.opcode(), Some(Opcode::InsertElement | Opcode::ShuffleVector));
    for (index, operand) in (0..).zip(instruction.operands()) {
        let ty = operand.ty();
        if operand.is_undefined() {
            if !builds_vector || !ty.is_vector() || operand != ty.poison() {
                instruction.set_operand(index, ty.zero());
            }
        } else if operand.is_constant() && ty.is_vector() {
            let defined = |lane| {
                operand.element(lane).map(|x| if x.is_undefined() { x.ty().zero() } else { x })
            };
            if let Some(lanes) = (0..ty.lanes()).map(defined).collect::<Option<Vec<_>>>() {
                instruction.set_operand(index, Value::const_vector(&lanes));
            }
        }
    }
}
