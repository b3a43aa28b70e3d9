//! Which bits of an integer can be set.

use crate::ir::{Opcode, Value};

/// How many instructions a value is followed back through, at most, along any one path.
const DEPTH: u32 = 6;

/// No bit but these is ever set, so the value is at most this too.
pub fn possible(value: Value<'_>) -> u64 {
    possible_within(value, DEPTH)
}

fn possible_within(value: Value<'_>, depth: u32) -> u64 {
    let all = u64::MAX >> 64u32.saturating_sub(value.ty().bits());
    let of = |index| possible_within(value.operand(index), depth - 1);
    let amount = || value.operand(1).as_u64().filter(|&amount| amount < 64);
    let up_to = |most: u64| u64::MAX.checked_shr(most.leading_zeros()).unwrap_or(0);
    all & match value.opcode().filter(|_| depth > 0 && value.ty().is_int()) {
        None => value.as_u64().unwrap_or(all),
        Some(Opcode::And) => of(0) & of(1),
        Some(Opcode::Or | Opcode::Xor) => of(0) | of(1),
        Some(Opcode::Select) => of(1) | of(2),
        Some(Opcode::ZExt | Opcode::Trunc) if value.operand(0).ty().bits() <= 64 => of(0),
        Some(Opcode::Shl) => amount().map_or(all, |amount| of(0) << amount),
        Some(Opcode::LShr) => amount().map_or(all, |amount| of(0) >> amount),
        Some(Opcode::Add) => up_to(of(0).saturating_add(of(1))),
        Some(Opcode::Mul) => up_to(of(0).saturating_mul(of(1))),
        Some(Opcode::URem) => up_to(of(1)),
        Some(Opcode::Call) if value.intrinsic() == Some("umin") => up_to(of(0).min(of(1))),
        Some(_) => all,
    }
}
