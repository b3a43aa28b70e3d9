//! Cuts a huge vectorized function into many, before LLVM's passes see it.

use super::Cpu;
use super::costs::HUGE_WITH_VARIABLES;
use crate::Result;
use crate::ir::Function;
use crate::model::Unit;

/// Makes values of the variables of a huge function, for which LLVM would take quadratic time.
pub fn prepare(unit: &mut Unit<'_>, function: Function<'_>, cpu: &mut Cpu) -> Result<()> {
    cpu.is_huge = HUGE_WITH_VARIABLES.is_passed_by(function);
    if cpu.is_huge {
        crate::lower::promote_whole_variables(function);
        // Each access has loaded its own copy of a descriptor in the entry block.
        unit.follow_up = Some("function(early-cse,dce,loop-simplify)");
    }
    Ok(())
}
