//! Workgroup memory and private memory.

use super::launch::within;
use crate::Result;
use crate::backend::common::variables::{bytes_in, bytes_of, variables_in};
use crate::ir::{Builder, Function, Opcode, Space};
use crate::model::Unit;

pub const MAX_WORKGROUP_BYTES: u64 = 48 << 10;
/// What a launch can raise that to: on `sm_90`, and on every GPU with tensor cores.
const MAX_BYTES_WITH_WARPGROUPS: u64 = 227 << 10;
const MAX_RAISED_BYTES: u64 = 64 << 10;
const MAX_PRIVATE_BYTES: u64 = (512 << 10) - super::costs::SPILL_BYTES;

/// The widest access. Variables that are aligned to it let neighbouring accesses merge.
pub const VECTOR_BYTES: u32 = 16;

/// Aligns workgroup memory, fills in the statistics, and refuses what the hardware cannot hold.
pub fn measure(
    unit: &mut Unit<'_>,
    function: Function<'_>,
    nvptx: &mut super::Nvptx,
) -> Result<()> {
    let shared = variables_in(function, Space::WORKGROUP);
    for variable in shared.iter().filter(|&&v| bytes_of(function, v) >= VECTOR_BYTES.into()) {
        variable.set_alignment(variable.alignment().max(VECTOR_BYTES));
    }
    let private_bytes = bytes_in(function, Space::PRIVATE);
    let workgroup_bytes = bytes_in(function, Space::WORKGROUP);
    within("bytes of workgroup memory", workgroup_bytes, MAX_WORKGROUP_BYTES)?;
    let workgroup_bytes = workgroup_bytes + u64::from(nvptx.launch.added_workgroup_bytes);
    let most =
        if nvptx.settings.has_warpgroups() { MAX_BYTES_WITH_WARPGROUPS } else { MAX_RAISED_BYTES };
    within("bytes of workgroup memory and staged matrices", workgroup_bytes, most)?;
    within("bytes of private memory", private_bytes, MAX_PRIVATE_BYTES)?;
    unit.statistics.workgroup_bytes = workgroup_bytes as u32;
    unit.statistics.private_bytes = private_bytes as u32;
    Ok(())
}

/// With 32-bit pointers, LLVM writes invalid PTX for an `alloca` that is not generic.
pub fn make_variables_generic(kernel: Function<'_>) {
    let b = Builder::new(kernel.module());
    let locals = kernel.entry().into_iter().flat_map(|block| block.instructions());
    for variable in locals.filter(|v| v.ty().space() == Some(Space::PRIVATE)).collect::<Vec<_>>() {
        let Some(ty) = variable.allocated_type() else { continue };
        b.move_before(variable);
        let generic = b.alloca(ty, variable.alignment());
        variable.replace_with(b.cast(Opcode::AddrSpaceCast, generic, variable.ty()));
    }
}
