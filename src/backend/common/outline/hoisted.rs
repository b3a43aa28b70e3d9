//! Puts back the cheap values that LLVM has hoisted out of a large loop.
//!
//! A switch in a loop may have thousands of them. Each would be kept in memory, and passed to a call.

use crate::ir::{Builder, Cfg, Opcode, Value};

/// A loop is large if it has more instructions than `region`.
pub fn put_back(cfg: &Cfg<'_>, region: usize) {
    let is_large = |cycle| cfg.instructions_in(cycle).nth(region).is_some();
    let large: Vec<_> = cfg.loops.iter().map(is_large).collect();
    let cheap: Vec<_> = cfg.instructions().filter(|&value| is_cheap(value)).collect();
    for value in cheap.into_iter().rev().filter(|value| value.has_one_use()) {
        let user = value.users()[0];
        let cycle = cfg.block_of(user).and_then(|block| cfg.loop_of[block]);
        let is_hoisted = cycle.is_some_and(|id| large[id] && !cfg.holds(&cfg.loops[id], value));
        if is_hoisted && !user.is(Opcode::Phi) {
            Builder::before(user).insert(value.detach());
        }
    }
}

/// Whether it is one instruction, and needs no more values to stay live than it spares.
fn is_cheap(value: Value<'_>) -> bool {
    use Opcode::*;
    let is_simple = |opcode: Opcode| {
        opcode.is_cast() || matches!(opcode, Add | Sub | Mul | Shl | LShr | And | Or | Xor | Gep)
    };
    value.opcode().is_some_and(is_simple)
        && value.operands().iter().filter(|operand| !operand.is_constant()).count() <= 1
}
