//! How far an address moves when an id grows by one.

use crate::ir::{Call, Cfg, Linear, Opcode, Value};
use rustc_hash::FxHashMap;

/// An id, as its call and its axis.
pub type Id = (Call, usize);

/// An estimate. A later variant hides an earlier one in a sum.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Step {
    Of(u64),
    /// A multiple of a number that is known only at run time, such as a pitch.
    Far,
    Unknown,
}

const NONE: Step = Step::Of(0);

impl Step {
    pub fn times(self, factor: u64) -> Self {
        if let Self::Of(step) = self { Self::Of(step.saturating_mul(factor)) } else { self }
    }
}

/// The steps of a function's values, but for those that the id does not reach.
pub struct Steps<'c>(FxHashMap<Value<'c>, Step>);

impl<'c> Steps<'c> {
    /// A phi has the step of its first round.
    pub fn new(cfg: &Cfg<'c>, (call, axis): Id) -> Self {
        let mut steps = Self(FxHashMap::default());
        for it in cfg.instructions() {
            let is_id = Call::of(it) == Some(call) && it.operand(0).as_u64() == Some(axis as u64);
            let step = if is_id { Step::Of(1) } else { steps.follow(it) };
            steps.0.extend((step != NONE).then_some((it, step)));
        }
        steps
    }

    pub fn of(&self, value: Value<'c>) -> Step {
        self.0.get(&value).copied().unwrap_or(NONE)
    }

    fn follow(&self, instruction: Value<'c>) -> Step {
        let operands = instruction.operands();
        let first = usize::from(instruction.is(Opcode::Select));
        let moving = || operands[first..].iter().map(|&it| self.of(it)).filter(|&it| it != NONE);
        let Some(largest) = moving().max() else { return NONE };
        match Linear::of(instruction) {
            Some(Linear::Multiple(_, factor)) => largest.times(factor.unsigned_abs()),
            Some(_) => largest,
            None if instruction.is(Opcode::Mul) && moving().count() == 1 => largest.max(Step::Far),
            None if keeps_step(instruction) => largest,
            None => Step::Unknown,
        }
    }
}

fn keeps_step(instruction: Value<'_>) -> bool {
    use Opcode::{Freeze, Phi, SExt, Select, Trunc, ZExt};
    let is_clamp = |name: &str| ["smin", "smax", "umin", "umax"].contains(&name);
    matches!(instruction.opcode(), Some(Freeze | Phi | SExt | Select | Trunc | ZExt))
        || instruction.as_byte_offset().is_some()
        || instruction.intrinsic().is_some_and(is_clamp)
}
