//! Takes vectors of more than four components apart.

use crate::Result;
use crate::ir::{Function, MOST_COMPONENTS};
use crate::model::Unit;

/// Needs calls inlined and variables promoted. The reader keeps long vectors out of memory accesses
/// and calls, and LLVM splits all else. It splits the short vectors of such a shader too.
///
/// A shader with cooperative matrices is left to the back end, which lays those out first.
pub fn run(unit: &mut Unit<'_>, function: Function<'_>) -> Result<()> {
    let mut instructions = function.blocks().into_iter().flat_map(|block| block.instructions());
    if unit.has_tiles {
        // A variable that is loaded again in each round leaves phis, which would hide from the back
        // end that a matrix is only a factor.
        unit.follow_up = Some("function(adce)");
    } else if !function.has_matrices()
        && instructions.any(|instruction| instruction.ty().lanes() > MOST_COMPONENTS)
    {
        unit.follow_up = Some("function(scalarizer,instsimplify,dce)");
    }
    Ok(())
}
