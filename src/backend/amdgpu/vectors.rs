//! Splits vectors into what one register holds.
//!
//! LLVM's code generator would keep a vector in a run of registers, copy the run to change one
//! lane, and pack bytes at the end of each block.

use crate::Result;
use crate::ir::{Function, Opcode, Value};
use crate::model::Unit;

const INTO_SCALARS: &str = "function(scalarizer<no-variable-insert-extract>,early-cse)";
const INTO_DWORDS: &str = "function(scalarizer<no-variable-insert-extract;min-bits=32>,early-cse)";

/// Halves stay in pairs if the shader computes on vectors of them, as one instruction does two.
pub fn run(unit: &mut Unit<'_>, function: Function<'_>) -> Result<()> {
    let computes_on_halves = |value: Value<'_>| {
        let ty = value.ty();
        let computes = matches!(value.opcode(), Some(Opcode::FAdd | Opcode::FSub | Opcode::FMul))
            || matches!(value.intrinsic(), Some("fma" | "fmuladd" | "minnum" | "maxnum"));
        ty.is_vector() && ty.scalar().bits() == 16 && computes
    };
    let keeps_pairs = function.instructions().into_iter().any(computes_on_halves);
    unit.follow_up = Some(if keeps_pairs { INTO_DWORDS } else { INTO_SCALARS });
    Ok(())
}
