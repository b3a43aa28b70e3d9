//! How far ahead of an access to prefetch.
//!
//! One thread walks a workgroup's addresses subgroup by subgroup, in an order that the hardware's
//! prefetchers follow badly. But it runs workgroups in order of x and then y, so what it needs next
//! is usually the same access of a later workgroup.

use super::access::{Access, Memory};
use crate::backend::cpu::costs::{FARTHEST_PREFETCH, NEAREST_PREFETCH, PREFETCH_WORKGROUPS};
use crate::ir::{Call, Cfg, Linear, Opcode, Value, dependents};
use rustc_hash::FxHashSet;
use smallvec::SmallVec;

/// How many instructions an offset is followed back through, at most, along any one path.
const DEPTH: u32 = 10;

pub enum Lead<'c> {
    Bytes(i64),
    /// As many steps as make about [`FARTHEST_PREFETCH`].
    Steps(Step<'c>),
}

/// About how much a value grows from one workgroup to the next: a constant times push constants.
#[derive(Default)]
pub struct Step<'c> {
    pub constant: f64,
    pub factors: SmallVec<[Value<'c>; 2]>,
}

/// What changes from one workgroup to the next.
pub struct Progress<'c> {
    /// The values that follow the first axis of the dispatch that the shader asks about.
    moving: FxHashSet<Value<'c>>,
}

impl<'c> Progress<'c> {
    pub fn new(cfg: &Cfg<'c>) -> Self {
        let ids = cfg.instructions().filter(|&call| Call::of(call) == Some(Call::WorkgroupId));
        let ids: Vec<_> = ids.collect();
        let axis_of = |id: &Value<'c>| id.operand(0).as_u64().unwrap_or(0);
        let axis = ids.iter().map(axis_of).min().unwrap_or(0);
        Self { moving: dependents(ids.into_iter().filter(|id| axis_of(id) == axis)) }
    }

    /// How far ahead to prefetch, if that is likely to help.
    pub fn lead(&self, access: &Access<'c>) -> Option<Lead<'c>> {
        matches!(access.memory, Memory::Buffer { .. } | Memory::Global).then_some(())?;
        match self.step(access.term, DEPTH) {
            // Neighbouring workgroups use the same bytes, which are in the cache by now.
            Some(step) if step.constant <= 0.0 => None,
            Some(step) if step.factors.is_empty() => {
                let bytes = (step.constant as i64).saturating_mul(PREFETCH_WORKGROUPS);
                Some(Lead::Bytes(bytes.clamp(NEAREST_PREFETCH, FARTHEST_PREFETCH)))
            }
            // As with a row for each workgroup, whose length only the dispatch knows.
            Some(_) if !access.is_load() => None,
            Some(step) if step.constant >= 1.0 => Some(Lead::Steps(step)),
            _ => Some(Lead::Bytes(FARTHEST_PREFETCH)),
        }
    }

    fn step(&self, value: Value<'c>, depth: u32) -> Option<Step<'c>> {
        let of = |operand| self.step(operand, depth - 1);
        if !self.moving.contains(&value) {
            return Some(Step::default());
        } else if Call::of(value) == Some(Call::WorkgroupId) {
            return Some(Step { constant: 1.0, ..Step::default() });
        }
        if let Some(linear) = Linear::of(value).filter(|_| depth > 0) {
            return match linear {
                Linear::Sum(left, right) => of(left)?.plus(of(right)?),
                Linear::Difference(left, right) => of(left)?.plus(of(right)?.times(-1.0)),
                Linear::Multiple(part, factor) => Some(of(part)?.times(factor as f64)),
            };
        }
        let operand = |index| of(value.operand(index));
        let is_parameter = |side: u32| {
            let factor = value.operand(side);
            Call::of(factor) == Some(Call::PushLoad) && factor.operand(0).is_constant()
        };
        match value.opcode().filter(|_| depth > 0) {
            Some(Opcode::ZExt | Opcode::SExt | Opcode::Trunc | Opcode::Freeze) => operand(0),
            // A loop's counter, by the value that it starts from.
            Some(Opcode::Phi) => {
                let is_start =
                    |from: &Value<'_>| !from.is_instruction() || !from.operands().contains(&value);
                of(value
                    .operands()
                    .into_iter()
                    .filter(is_start)
                    .find(|start| self.moving.contains(start))?)
            }
            Some(_) if matches!(value.intrinsic(), Some("smin" | "smax" | "umin" | "umax")) => {
                [operand(0), operand(1)]
                    .into_iter()
                    .flatten()
                    .max_by(|a, b| a.constant.total_cmp(&b.constant))
            }
            Some(Opcode::Mul) if is_parameter(0) || is_parameter(1) => {
                let side = u32::from(is_parameter(1));
                let mut step = operand(1 - side)?;
                step.factors.push(value.operand(side));
                Some(step)
            }
            Some(Opcode::LShr) if value.operand(1).is_constant() => {
                Some(operand(0)?.times((-(value.operand(1).as_u64()? as f64)).exp2()))
            }
            _ => None,
        }
    }
}

impl<'c> Step<'c> {
    fn is_zero(&self) -> bool {
        self.constant == 0.0
    }

    fn times(self, factor: f64) -> Self {
        Self { constant: self.constant * factor, ..self }
    }

    fn plus(self, other: Self) -> Option<Self> {
        match (self.is_zero(), other.is_zero()) {
            (true, _) => Some(other),
            (_, true) => Some(self),
            _ => (self.factors == other.factors)
                .then_some(Self { constant: self.constant + other.constant, ..self }),
        }
    }
}
