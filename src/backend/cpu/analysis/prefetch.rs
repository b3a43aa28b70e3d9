//! How far ahead of an access to prefetch.
//!
//! One thread walks a workgroup's addresses subgroup by subgroup, in an order that the hardware's
//! prefetchers follow badly. But it runs workgroups in order of x and then y, so what it needs next
//! is usually the same access of a later workgroup, or else of a later round of its loop.

use super::access::{Access, Memory};
use crate::ir::{Call, Cfg, Linear, Loop, Opcode, Value, dependents};
use rustc_hash::FxHashSet;
use smallvec::SmallVec;

/// How many instructions an offset is followed back through, at most, along any one path.
const DEPTH: u32 = 10;

/// How far an address moves, where that is known.
pub struct Lead<'c> {
    pub by_workgroup: Option<Step<'c>>,
    /// In the innermost loop that moves it.
    pub by_round: Option<Step<'c>>,
}

/// About how much a value grows each time: a constant times push constants.
#[derive(Default)]
pub struct Step<'c> {
    pub constant: f64,
    pub factors: SmallVec<[Value<'c>; 2]>,
}

/// What changes from one workgroup to the next.
pub struct Progress<'a, 'c> {
    cfg: &'a Cfg<'c>,
    /// The values that follow the first axis of the dispatch that the shader asks about.
    moving: FxHashSet<Value<'c>>,
}

/// From one of what to the next a step goes.
#[derive(Clone, Copy)]
enum Pace<'a> {
    Workgroup,
    Round(&'a Loop),
}

impl<'a, 'c> Progress<'a, 'c> {
    pub fn new(cfg: &'a Cfg<'c>) -> Self {
        let ids = cfg.instructions().filter(|&call| Call::of(call) == Some(Call::WorkgroupId));
        let ids: Vec<_> = ids.collect();
        let axis_of = |id: &Value<'c>| id.operand(0).as_u64().unwrap_or(0);
        let axis = ids.iter().map(axis_of).min().unwrap_or(0);
        Self { cfg, moving: dependents(ids.into_iter().filter(|id| axis_of(id) == axis)) }
    }

    /// `None` if prefetching is not likely to help.
    pub fn lead(&self, instruction: Value<'c>, access: &Access<'c>) -> Option<Lead<'c>> {
        matches!(access.memory, Memory::Buffer { .. } | Memory::Global).then_some(())?;
        let by_workgroup = self.step(access.term, Pace::Workgroup, DEPTH);
        // Neighbouring workgroups that use the same bytes find them in the cache.
        let is_worth =
            |step: &Step<'c>| step.constant > 0.0 && (step.factors.is_empty() || access.is_load());
        by_workgroup.as_ref().is_none_or(is_worth).then_some(())?;
        let loops = self.cfg.loops_around(self.cfg.block_of(instruction)?);
        let mut rounds =
            loops.map(|id| self.step(access.term, Pace::Round(&self.cfg.loops[id]), DEPTH));
        let by_round = rounds.find(|step| !step.as_ref().is_some_and(Step::is_zero)).flatten();
        Some(Lead { by_workgroup, by_round: by_round.filter(|step| step.constant > 0.0) })
    }

    fn step(&self, value: Value<'c>, pace: Pace<'_>, depth: u32) -> Option<Step<'c>> {
        let of = |operand| self.step(operand, pace, depth - 1);
        let moves = match pace {
            Pace::Workgroup => self.moving.contains(&value),
            Pace::Round(cycle) => self.cfg.holds(cycle, value),
        };
        if !moves {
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
        match value.opcode().filter(|_| depth > 0)? {
            Opcode::ZExt | Opcode::SExt | Opcode::Trunc | Opcode::Freeze => operand(0),
            Opcode::Phi => match pace {
                Pace::Round(cycle) if self.cfg.block_of(value) == Some(cycle.blocks.start) => {
                    Step::of_amount(value.counter_step()?)
                }
                // A loop's counter, by the value that it starts from.
                _ => {
                    let is_next =
                        |it: &Value<'c>| it.is_instruction() && it.operands().contains(&value);
                    let starts = value.operands().into_iter().filter(|it| !is_next(it));
                    of(starts.max_by_key(|start| self.moving.contains(start))?)
                }
            },
            _ if matches!(value.intrinsic(), Some("smin" | "smax" | "umin" | "umax")) => {
                let known = [operand(0), operand(1)].into_iter().flatten();
                known.max_by(|a, b| a.constant.total_cmp(&b.constant))
            }
            Opcode::Mul => [1, 0].into_iter().find_map(|side| {
                let (factor, step) = (Step::of_amount(value.operand(side))?, operand(1 - side)?);
                let factors = step.factors.iter().chain(&factor.factors).copied().collect();
                Some(Step { factors, ..step.times(factor.constant) })
            }),
            Opcode::LShr => Some(operand(0)?.halved(value.operand(1).as_u64()?)),
            _ => None,
        }
    }
}

impl<'c> Step<'c> {
    /// A step of a constant, or of a multiple or a part of a push constant.
    fn of_amount(amount: Value<'c>) -> Option<Self> {
        let mut step = Self { constant: 1.0, ..Self::default() };
        let mut rest = amount;
        for _ in 0..DEPTH {
            if let Some(constant) = rest.as_i64() {
                return Some(step.times(constant as f64));
            } else if Call::of(rest) == Some(Call::PushLoad) && rest.operand(0).is_constant() {
                step.factors.push(rest);
                return Some(step);
            }
            step = match Linear::of(rest) {
                Some(Linear::Multiple(_, factor)) => step.times(factor as f64),
                _ => step.halved(rest.is(Opcode::LShr).then(|| rest.operand(1).as_u64())??),
            };
            rest = rest.operand(0);
        }
        None
    }

    fn is_zero(&self) -> bool {
        self.constant == 0.0
    }

    fn times(self, factor: f64) -> Self {
        Self { constant: self.constant * factor, ..self }
    }

    fn halved(self, times: u64) -> Self {
        self.times((-(times as f64)).exp2())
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
