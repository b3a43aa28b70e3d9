//! The shape of every value of a function, and the divergence that follows from them.

use super::access::{Access, Memory};
use super::indices::MAX_SPREAD;
use super::products::Quotient;
use super::shape::{Pattern, Rules, Shape};
use crate::ir::{Call, Cfg, Divergence, IntPredicate, Opcode, Value, Varies};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

/// Which shapes are taken to be likely.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Guessing {
    Never,
    Usual,
    Bold,
}

pub struct Shapes<'c> {
    pub width: u32,
    pub divergence: Divergence,
    /// That of the branches alone whose lanes are not even likely to agree.
    usual_divergence: Divergence,
    guessing: Guessing,
    local_index: Shape,
    shapes: FxHashMap<Value<'c>, Shape>,
}

impl<'c> Shapes<'c> {
    /// Needs a scalarized function in loop-closed form, so that only phis see a loop's values
    /// from outside it. Starts from the best case for each phi, and weakens until nothing changes.
    pub fn new(cfg: &Cfg<'c>, width: u32, invocations: u32) -> Self {
        Self::find(cfg, width, invocations, Guessing::Usual)
    }

    /// The same, with guesses that are often wrong.
    pub fn bold(cfg: &Cfg<'c>, width: u32, invocations: u32) -> Self {
        Self::find(cfg, width, invocations, Guessing::Bold)
    }

    /// The same with no guesses, whose tests take long to compile.
    pub fn certain(cfg: &Cfg<'c>, width: u32, invocations: u32) -> Self {
        Self::find(cfg, width, invocations, Guessing::Never)
    }

    fn find(cfg: &Cfg<'c>, width: u32, invocations: u32, guessing: Guessing) -> Self {
        let mut this = Self {
            width,
            divergence: Divergence::new(cfg),
            usual_divergence: Divergence::new(cfg),
            guessing,
            local_index: Shape::consecutive(width, invocations <= width),
            shapes: FxHashMap::default(),
        };
        if width == 1 {
            // One lane agrees with itself, and what has no entry is uniform.
            return this;
        }
        let mut block = 0;
        let mut changed_at = vec![false; cfg.loops.len()];
        while block < cfg.blocks.len() {
            let changed = this.update(cfg, block);
            if let Some(id) = cfg.headed_by(block) {
                changed_at[id] = changed;
            }
            // Only an outermost loop is repeated, so that nesting does not multiply the rounds.
            block = match cfg.loops_around(block).last().map(|id| &cfg.loops[id].blocks) {
                Some(blocks) if blocks.end == block + 1 && changed_at.contains(&true) => {
                    blocks.start
                }
                _ => block + 1,
            };
        }
        this
    }

    pub fn of(&self, value: Value<'c>) -> Shape {
        match self.shapes.get(&value) {
            Some(shape) => shape.clone(),
            None => value
                .as_u64()
                .map_or(Shape::UNIFORM, |known| Shape::constant(known, value.ty().bits())),
        }
    }

    /// The shape of an access's address.
    pub fn of_address(&self, access: &Access<'c>) -> Shape {
        if access.memory.element().is_some_and(|element| !self.of(element).is_uniform()) {
            return Shape::Varying;
        }
        // The term can show a pattern where the indices lie so far apart that it has wrapped.
        let mut shape = self.of(access.term);
        for index in access.mark.iter().flat_map(|_| access.indices().list) {
            let own = self.of(index.value);
            let spread =
                own.pattern().map(|pattern| pattern.span().saturating_mul(index.stride.into()));
            if spread.is_none_or(|spread| spread > MAX_SPREAD as u64) {
                return Shape::Varying;
            } else if !own.is_exact() {
                shape = shape.doubted();
            }
        }
        shape
    }

    /// The parts of a division by multiplying, if all lanes are likely to have the same divisor.
    pub fn quotient(&self, value: Value<'c>) -> Option<Quotient<'c>> {
        Quotient::of(value, |part| self.of(part).is_flat())
    }

    /// Recomputes the shapes of a block. True if one of its phis changed.
    fn update(&mut self, cfg: &Cfg<'c>, block: usize) -> bool {
        let mut changed = false;
        for instruction in cfg.blocks[block].instructions() {
            if instruction.is(Opcode::Phi) {
                let shape = self.believed(self.of_phi(instruction, block));
                changed |= self.shapes.insert(instruction, shape.clone()) != Some(shape);
            } else if let Some(condition) = instruction.condition() {
                let shape = self.of(condition);
                if !shape.is_uniform() {
                    self.divergence.add_branch(cfg, block);
                }
                if shape == Shape::Varying {
                    self.usual_divergence.add_branch(cfg, block);
                }
            } else if !instruction.ty().is_void() {
                self.shapes.insert(instruction, self.believed(self.of_instruction(instruction)));
            }
        }
        changed
    }

    fn believed(&self, shape: Shape) -> Shape {
        if self.guessing == Guessing::Never && !shape.is_exact() { Shape::Varying } else { shape }
    }

    fn of_phi(&self, phi: Value<'c>, block: usize) -> Shape {
        let incoming = phi.operands().into_iter().chain([phi]);
        let seen =
            incoming.filter(|value| !value.is_instruction() || self.shapes.contains_key(value));
        let shape =
            seen.map(|value| self.of(value)).reduce(|a, b| a.meet(&b)).unwrap_or(Shape::UNIFORM);
        match shape.pattern() {
            Some(pattern) if self.usual_divergence.joins[block] && pattern.is_uniform() => {
                Shape::Varying
            }
            _ if self.divergence.joins[block] => shape.doubted(),
            _ => shape,
        }
    }

    fn of_instruction(&self, instruction: Value<'c>) -> Shape {
        if let Some(access) = Access::of(instruction) {
            return match access.is_load() && access.memory != Memory::Private {
                true => Shape::of_any_function([&self.of_address(&access)]),
                false => Shape::Varying,
            };
        }
        let operands: SmallVec<[Shape; 3]> =
            instruction.operands().iter().map(|&v| self.of(v)).collect();
        let rule = match Call::of(instruction) {
            Some(call) => self.of_call(call, instruction, &operands),
            None => self.of_arithmetic(instruction, &operands),
        };
        rule.unwrap_or_else(|| Shape::of_any_function(&operands))
    }

    fn of_call(&self, call: Call, instruction: Value<'c>, operands: &[Shape]) -> Option<Shape> {
        let covers_subgroup = |cluster: u64| cluster == 0 || cluster >= self.width.into();
        let is_one_for_all = match call.varies() {
            _ if call == Call::LocalIndex => return Some(self.local_index.clone()),
            // It is left only as the number of the row that all lanes are in.
            _ if call == Call::LocalId => true,
            Varies::WithOperands | Varies::WithTime => return None,
            Varies::BySubgroup => true,
            Varies::ByCluster => {
                instruction.operands().last()?.as_u64().is_some_and(covers_subgroup)
            }
            Varies::WithLane => operands.last()?.is_uniform(),
            Varies::ByInvocation => false,
        };
        Some(if is_one_for_all { Shape::UNIFORM } else { Shape::Varying })
    }

    fn of_arithmetic(&self, instruction: Value<'c>, operands: &[Shape]) -> Option<Shape> {
        let has_patterns =
            |value: Value<'c>| value.ty().is_int() && (2..=64).contains(&value.ty().bits());
        let input = *instruction.operands().last().filter(|&&last| has_patterns(last))?;
        let rules = Rules {
            width: self.width,
            bits: input.ty().bits(),
            is_bold: self.guessing == Guessing::Bold,
        };
        let opcode =
            if instruction.is_disjoint_or() { Opcode::Add } else { instruction.opcode()? };
        if opcode == Opcode::ICmp {
            if is_rare(instruction) && !operands[0].is_uniform() {
                return Some(Shape::Likely(Pattern::default()));
            }
            return rules.compare(instruction.int_predicate(), &operands[0], &operands[1]);
        }
        has_patterns(instruction).then_some(())?;
        if let Some(quotient) = self.quotient(instruction) {
            let span = self.of(quotient.dividend).pattern()?.span();
            let is_large = quotient.shift.as_u64().is_none_or(|shift| span >> shift.min(63) == 0);
            return Some(if is_large { Shape::Likely(Pattern::default()) } else { Shape::Varying });
        }
        Some(match opcode {
            _ if opcode.is_binary() => rules.binary(opcode, &operands[0], &operands[1]),
            Opcode::Trunc | Opcode::ZExt | Opcode::SExt => {
                rules.resize(&operands[0], instruction.ty().bits(), opcode == Opcode::SExt)
            }
            Opcode::Freeze => operands[0].clone(),
            // As where a division is guarded against a divisor of -1.
            Opcode::Select
                if negates(instruction)
                    && !operands[2].is_uniform()
                    && operands[0] != Shape::Varying =>
            {
                operands[2].doubted()
            }
            Opcode::Select => {
                let either = operands[1].meet(&operands[2]);
                match &operands[0] {
                    condition if condition.is_uniform() => either,
                    Shape::Varying if either.pattern()?.is_uniform() => Shape::Varying,
                    _ => either.doubted(),
                }
            }
            _ => match instruction.intrinsic()? {
                "smin" | "smax" | "umin" | "umax" | "usub.sat"
                    if !operands.iter().all(Shape::is_uniform) =>
                {
                    operands[0].meet(&operands[1]).doubted()
                }
                _ => return None,
            },
        })
    }
}

/// Whether it asks for the lowest signed number, as WebGPU does before every signed division.
pub fn is_rare(value: Value<'_>) -> bool {
    let is_lowest =
        |bound: Value<'_>| bound.as_u64().is_some_and(|bits| bits == 1 << (bound.ty().bits() - 1));
    value.is(Opcode::ICmp)
        && value.int_predicate() == IntPredicate::EQ
        && is_lowest(value.operand(1))
}

/// Whether a select is `condition ? -x : x`.
fn negates(select: Value<'_>) -> bool {
    let negated = select.operand(1);
    negated.is(Opcode::Sub)
        && negated.operand(0).is_zero()
        && negated.operand(1) == select.operand(2)
}
