//! Chooses the memory of each constant table.

use super::memory::VECTOR_BYTES;
use crate::Result;
use crate::backend::common::variables::{bytes_in, variables_in};
use crate::ir::{Builder, Cfg, Function, Opcode, Space, Uniformity, Value};
use crate::model::Unit;

const MAX_CONSTANT_BYTES: u64 = 64 << 10;

/// The constant bank is small, and serves one address of a warp at a time. So tables that do not
/// fit, or that lanes read at different places, move to global memory.
pub fn run(_: &mut Unit<'_>, function: Function<'_>) -> Result<()> {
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
