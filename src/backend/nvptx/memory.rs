//! Constant tables, workgroup memory and private memory.

use super::launch::within;
use crate::Result;
use crate::backend::common::variables::{bytes_in, bytes_of, variables_in};
use crate::ir::{Builder, Cfg, Function, Opcode, Space, Uniformity, Value};
use crate::model::Unit;

const MAX_CONSTANT_BYTES: u64 = 64 << 10;
pub const MAX_WORKGROUP_BYTES: u64 = 48 << 10;
/// What a launch can raise that to: on `sm_90`, and on every GPU with tensor cores.
const MAX_BYTES_WITH_WARPGROUPS: u64 = 227 << 10;
const MAX_RAISED_BYTES: u64 = 64 << 10;
const MAX_PRIVATE_BYTES: u64 = (512 << 10) - super::costs::SPILL_BYTES;

/// The widest access. Variables that are aligned to it let neighbouring accesses merge.
const VECTOR_BYTES: u32 = 16;

/// The constant bank is small, and serves one address of a warp at a time. So tables that do not
/// fit, or that lanes read at different places, move to global memory.
pub fn place_tables(_: &mut Unit<'_>, function: Function<'_>) -> Result<()> {
    let tables = variables_in(function, Space::CONSTANT);
    if tables.is_empty() {
        return Ok(());
    }
    let cfg = Cfg::new(function);
    let uniformity = Uniformity::of_subgroup(&cfg);
    let is_too_large = bytes_in(function, Space::CONSTANT) > MAX_CONSTANT_BYTES;
    let b = Builder::new(function.module());
    for table in tables {
        let is_uniform = table.users().into_iter().all(|user| uniformity.is_uniform(user));
        if let Some(contents) = table.initializer().filter(|_| is_too_large || !is_uniform) {
            redirect(&b, table, b.add_constant("data", contents, Space::GLOBAL, VECTOR_BYTES));
        }
    }
    Ok(())
}

/// Makes the loads through `old` go through `new`, which is in another address space.
/// Those that take any step but one of bytes stay as they are.
fn redirect<'c>(b: &Builder<'c>, old: Value<'c>, new: Value<'c>) {
    for user in old.users() {
        if user.is(Opcode::Load) {
            user.set_operand(0, new);
        } else if let Some((_, bytes)) = user.as_byte_offset() {
            if user.is_instruction() {
                b.move_before(user);
            }
            redirect(b, user, b.offset(new, bytes));
        }
    }
}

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
