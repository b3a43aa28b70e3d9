//! How far ahead of an access to prefetch.
//!
//! One thread walks a workgroup's addresses subgroup by subgroup, in an order that the hardware's
//! prefetchers follow badly. But it runs workgroups in order of x, so what it needs next is usually
//! the same access of a later workgroup.

use super::access::{Access, Memory};
use crate::backend::cpu::costs::{FARTHEST_PREFETCH, NEAREST_PREFETCH, PREFETCH_WORKGROUPS};
use crate::ir::{Call, Linear, Opcode, Value};

/// How many instructions an offset is followed back through, at most, along any one path.
const DEPTH: u32 = 8;

/// The distance in bytes, if prefetching is likely to help.
pub fn distance(access: &Access<'_>) -> Option<i64> {
    matches!(access.memory, Memory::Buffer { .. } | Memory::Global).then_some(())?;
    match step(access.term, DEPTH) {
        // Neighbouring workgroups use the same bytes, which are in the cache by now.
        Some(..=0) => None,
        Some(bytes) => Some(
            bytes.saturating_mul(PREFETCH_WORKGROUPS).clamp(NEAREST_PREFETCH, FARTHEST_PREFETCH),
        ),
        // As with a row for each workgroup, whose length only the dispatch knows.
        None => access.is_load().then_some(FARTHEST_PREFETCH),
    }
}

/// About how much a value grows from one workgroup to the next along x, if by a constant.
fn step(value: Value<'_>, depth: u32) -> Option<i64> {
    let of = |operand| step(operand, depth - 1);
    if Call::of(value) == Some(Call::WorkgroupId) {
        return Some(value.operand(0).is_zero().into());
    }
    if let Some(linear) = Linear::of(value).filter(|_| depth > 0) {
        return match linear {
            Linear::Sum(left, right) => of(left)?.checked_add(of(right)?),
            Linear::Difference(left, right) => of(left)?.checked_sub(of(right)?),
            Linear::Multiple(part, factor) => of(part)?.checked_mul(factor),
        };
    }
    let operand = |index| of(value.operand(index));
    match value.opcode().filter(|_| depth > 0) {
        Some(Opcode::ZExt | Opcode::SExt | Opcode::Trunc | Opcode::Freeze) => operand(0),
        // A loop's counter, by the value that it starts from.
        Some(Opcode::Phi) => {
            let is_start =
                |from: &Value<'_>| !from.is_instruction() || !from.operands().contains(&value);
            of(value.operands().into_iter().find(is_start)?)
        }
        Some(_) if matches!(value.intrinsic(), Some("smin" | "smax" | "umin" | "umax")) => {
            operand(0).max(operand(1))
        }
        Some(opcode) if opcode.is_binary() => (operand(0)? == 0 && operand(1)? == 0).then_some(0),
        _ => Some(0),
    }
}
