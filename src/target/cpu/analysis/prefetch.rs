//! How far ahead of an access to prefetch.
//!
//! One thread walks a workgroup's addresses subgroup by subgroup, in an order that the hardware's
//! prefetchers follow badly. But it runs workgroups in order of x, so what it needs next is usually
//! the same access of a later workgroup.

use super::access::{Access, Memory};
use crate::ir::{Call, Opcode, Value};

const WORKGROUPS_AHEAD: i64 = 4;
const NEAREST: i64 = 256;
const FARTHEST: i64 = 4096;

/// How many instructions an offset is followed back through, at most, along any one path.
const DEPTH: u32 = 8;

/// The distance in bytes, if prefetching is likely to help.
pub fn distance(access: &Access<'_>) -> Option<i64> {
    matches!(access.memory, Memory::Buffer { .. } | Memory::Global).then_some(())?;
    match step(access.term, DEPTH) {
        // Neighbouring workgroups use the same bytes, which are in the cache by now.
        Some(..=0) => None,
        Some(bytes) => Some(bytes.saturating_mul(WORKGROUPS_AHEAD).clamp(NEAREST, FARTHEST)),
        // As with a row for each workgroup, whose length only the dispatch knows.
        None => access.is_load().then_some(FARTHEST),
    }
}

/// About how much a value grows from one workgroup to the next along x, if by a constant.
fn step(value: Value<'_>, depth: u32) -> Option<i64> {
    let of = |index| step(value.operand(index), depth - 1);
    let constant = || value.operand(1).as_i64();
    if Call::of(value) == Some(Call::WorkgroupId) {
        return Some(value.operand(0).is_zero().into());
    }
    match value.opcode().filter(|_| depth > 0) {
        Some(Opcode::Add | Opcode::Or) => of(0)?.checked_add(of(1)?),
        Some(Opcode::Sub) => of(0)?.checked_sub(of(1)?),
        Some(Opcode::Mul) if constant().is_some() => of(0)?.checked_mul(constant()?),
        Some(Opcode::Shl) if constant().is_some() => of(0)?.checked_shl(constant()? as u32),
        Some(Opcode::ZExt | Opcode::SExt | Opcode::Trunc | Opcode::Freeze) => of(0),
        // A loop's counter, by the value that it starts from.
        Some(Opcode::Phi) => {
            let is_start =
                |from: &Value<'_>| !from.is_instruction() || !from.operands().contains(&value);
            step(value.operands().into_iter().find(is_start)?, depth - 1)
        }
        Some(_) if matches!(value.intrinsic(), Some("smin" | "smax" | "umin" | "umax")) => {
            of(0).max(of(1))
        }
        Some(opcode) if opcode.is_binary() => (of(0)? == 0 && of(1)? == 0).then_some(0),
        _ => Some(0),
    }
}
