//! The run-time test of a likely pattern.
//!
//! The test is made where the doubt arises, as at a clamp, and not at each address that is computed
//! from there. Many accesses then share one test, which LLVM can move out of loops, and when it
//! holds their addresses are scalar arithmetic. Where the doubt is only about the first lane's low
//! bits, as in `(start + i) / 32`, the test is scalar too.

use super::Vectorizer;
use super::simd::Simd;
use super::storage::{Sharing, Variable};
use crate::backend::cpu::analysis::access::Access;
use crate::backend::cpu::analysis::products::Quotient;
use crate::backend::cpu::analysis::shape::{Pattern, Rules, Shape};
use crate::backend::cpu::analysis::shapes::{Shapes, is_rare};
use crate::backend::cpu::elementwise;
use crate::ir::{Cfg, IntPredicate, Linear, Opcode, Value};
use rustc_hash::{FxHashMap, FxHashSet};

/// How many instructions a guess is followed back through, at most, along any one path.
const DEPTH: u32 = 16;

/// If `holds`, each active lane of a value is `first` plus its distance in the value's pattern.
#[derive(Clone, Copy)]
pub struct Guess<'c> {
    pub first: Value<'c>,
    pub holds: Value<'c>,
}

impl<'c> Guess<'c> {
    pub fn certain(b: &Simd<'c>, first: Value<'c>) -> Self {
        Self { first, holds: b.flag(true) }
    }
}

pub struct Guesses<'c> {
    /// The likely values that addresses are computed from.
    wanted: FxHashSet<Value<'c>>,
    /// The variables for `first` and `holds` of each phi that takes its guess from its edges.
    carried: FxHashMap<Value<'c>, [Variable; 2]>,
    /// Those that have been made since the last edge or barrier.
    pub recent: FxHashMap<Value<'c>, Guess<'c>>,
}

impl<'c> Guesses<'c> {
    pub fn new(cfg: &Cfg<'c>, shapes: &Shapes<'c>) -> Self {
        let accesses = cfg.instructions().filter_map(Access::of);
        let guessed =
            accesses.filter(|access| matches!(shapes.of_address(access), Shape::Likely(_)));
        let mut pending: Vec<_> =
            guessed.flat_map(|access| access.indices().list).map(|index| index.value).collect();
        let mut wanted = FxHashSet::default();
        while let Some(value) = pending.pop() {
            let is_number = value.ty().is_int() && !value.ty().is_bool();
            if is_number && matches!(shapes.of(value), Shape::Likely(_)) && wanted.insert(value) {
                pending.extend(value.operands());
            }
        }
        Self { wanted, carried: FxHashMap::default(), recent: FxHashMap::default() }
    }
}

impl<'c> Vectorizer<'_, 'c> {
    /// Lets a phi that all lanes reach by one edge take that edge's guess. A loop's counter is
    /// then tested once, as the loop starts.
    pub(super) fn expect_guess(&mut self, phi: Value<'c>) {
        if self.guesses.wanted.contains(&phi) {
            let variables = [phi.ty(), self.simd.bool()].map(|ty| {
                let variable = self.storage.variable(ty, Sharing::PerSubgroup);
                self.storage.forget(variable);
                variable
            });
            self.guesses.carried.insert(phi, variables);
        }
    }

    /// What an edge that gives `phi` the value `incoming` must write for its guess.
    pub(super) fn carry_guess(
        &mut self,
        phi: Value<'c>,
        incoming: Value<'c>,
    ) -> Option<[(Variable, Value<'c>); 2]> {
        let [first, holds] = *self.guesses.carried.get(&phi)?;
        let guess = self.guess_as(incoming, self.shapes.of(phi).pattern()?, DEPTH);
        Some([(first, guess.first), (holds, guess.holds)])
    }

    /// The guess for a value that has a pattern, be it exact or likely.
    pub(super) fn guess(&mut self, source: Value<'c>) -> Option<Guess<'c>> {
        self.guess_within(source, DEPTH)
    }

    fn guess_within(&mut self, source: Value<'c>, depth: u32) -> Option<Guess<'c>> {
        let pattern = match self.shapes.of(source) {
            Shape::Exact(..) => return Some(Guess::certain(self.simd, self.operand(source).value)),
            Shape::Likely(pattern) => pattern,
            Shape::Varying => return None,
        };
        if let Some(&known) = self.guesses.recent.get(&source) {
            return Some(known);
        }
        self.storage.open_segment();
        let derived = depth.checked_sub(1).and_then(|depth| self.derive(source, &pattern, depth));
        let guess = derived.or_else(|| self.compare_lanes(source, &pattern))?;
        self.guesses.recent.insert(source, guess);
        Some(guess)
    }

    fn compare_lanes(&mut self, source: Value<'c>, pattern: &Pattern) -> Option<Guess<'c>> {
        let (b, lanes) = (self.simd, self.operand(source));
        // Where lanes have met again, the first may have come another way than those still active.
        let is_met = source.is(Opcode::Phi) && pattern.is_uniform();
        let first = match self.storage.mask.filter(|_| is_met) {
            Some(truths) => {
                let is_active = b.trunc(b.bits(Some(truths)), b.bool());
                b.usually(
                    is_active,
                    || vec![b.lane(lanes.value, 0)],
                    || vec![b.first_active(&lanes, Some(truths))],
                )[0]
            }
            None => b.lane(lanes.value, 0),
        };
        let differs = b.keep(b.icmp(IntPredicate::NE, lanes.value, b.follow(first, pattern)));
        let spoiled = b.narrow(self.storage.mask, Some(differs))?;
        Some(Guess { first, holds: b.not(b.any(spoiled)) })
    }

    /// The guess from those of the operands, without looking at the lanes.
    fn derive(&mut self, source: Value<'c>, pattern: &Pattern, depth: u32) -> Option<Guess<'c>> {
        let b = self.simd;
        if let Some(&variables) = self.guesses.carried.get(&source) {
            let [first, holds] = variables.map(|variable| self.storage.read(variable));
            return Some(Guess { first, holds });
        }
        let opcode = if source.is_disjoint_or() { Opcode::Add } else { source.opcode()? };
        if opcode == Opcode::Select {
            return self.derive_choice(source, pattern, depth);
        } else if opcode == Opcode::Call {
            return self.derive_clamp(source, pattern, depth);
        } else if let Some(quotient) = self.shapes.quotient(source) {
            return self.derive_quotient(&quotient, depth);
        } else if !opcode.is_binary() {
            return None;
        }
        let operands = [0, 1].map(|index| source.operand(index));
        let shapes = operands.map(|operand| self.shapes.of(operand));
        let are_flat = shapes.iter().all(Shape::is_flat);
        let constant = operands[1].as_u64();
        let divides = matches!(opcode, Opcode::UDiv | Opcode::URem | Opcode::SDiv | Opcode::SRem);
        if constant.is_none() && (divides || !are_flat) && Linear::of(source).is_none() {
            return self.derive_with_unknown(opcode, operands, depth);
        }
        let never_traps = matches!(opcode, Opcode::Mul | Opcode::And | Opcode::Or | Opcode::Xor)
            || constant.is_some_and(|constant| (1..source.ty().bits().into()).contains(&constant));
        let demands = match Linear::of(source).is_some() || (are_flat && never_traps) {
            true => Vec::new(),
            // Only a few of such lanes' bits may be wanted, and those may agree though the rest do not.
            false if mixes_unknown_bits(operands[0]) => return None,
            false => {
                let rules = Rules { width: b.width, bits: source.ty().bits(), is_bold: false };
                rules.demands(opcode, &shapes[0], constant?, pattern)?
            }
        };
        let [left, right] = operands.map(|operand| self.guess_within(operand, depth));
        let (left, right) = left.zip(right)?;
        let mut holds = b.both(left.holds, right.holds);
        for demand in demands {
            let value = match demand.modulus {
                Some(modulus) => b.with_constant(Opcode::URem, left.first, modulus),
                None => left.first,
            };
            let above = b.with_constant(Opcode::Add, value, demand.least.wrapping_neg());
            holds = b.both(holds, b.icmp(IntPredicate::ULE, above, value.ty().int(demand.room)));
        }
        Some(Guess { first: b.binary(opcode, left.first, right.first), holds })
    }

    /// The guess for a select whose lanes all choose alike. It fails if they choose an operand
    /// with another pattern.
    fn derive_choice(
        &mut self,
        select: Value<'c>,
        pattern: &Pattern,
        depth: u32,
    ) -> Option<Guess<'c>> {
        let (b, choice) = (self.simd, self.guess_truth(select.operand(0), depth)?);
        let [yes, no] = [1, 2].map(|index| self.guess_as(select.operand(index), pattern, depth));
        let chosen = |yes, no| b.select(choice.first, yes, no);
        Some(Guess {
            first: chosen(yes.first, no.first),
            holds: b.both(choice.holds, chosen(yes.holds, no.holds)),
        })
    }

    /// The guess that the least or the greatest of lanes and a uniform bound is the lanes.
    fn derive_clamp(
        &mut self,
        clamp: Value<'c>,
        pattern: &Pattern,
        depth: u32,
    ) -> Option<Guess<'c>> {
        use IntPredicate::{SLE, ULE};
        let (is_in_order, is_ceiling) = match clamp.intrinsic()? {
            "smin" => (SLE, true),
            "umin" => (ULE, true),
            "smax" => (SLE, false),
            "umax" => (ULE, false),
            _ => return None,
        };
        let (b, bound) = (self.simd, u32::from(self.shapes.of(clamp.operand(1)).is_uniform()));
        let (lanes, bound) = (clamp.operand(1 - bound), clamp.operand(bound));
        let is_plain = self.shapes.of(bound).is_uniform()
            && self.shapes.of(lanes).pattern() == Some(pattern)
            && !pattern.is_uniform();
        (is_plain && clamp.ty() == b.i32() && pattern.span() <= i32::MAX as u64).then_some(())?;
        let (guess, bound) = (self.guess_within(lanes, depth)?, self.operand(bound).value);
        let (lowest, highest) = pattern.bounds();
        let [low, high] =
            [lowest, highest].map(|at| b.with_constant(Opcode::Add, guess.first, at as u64));
        let (lesser, greater) = if is_ceiling { (high, bound) } else { (bound, low) };
        let is_within = b.and(b.icmp(is_in_order, low, high), b.icmp(is_in_order, lesser, greater));
        Some(Guess { holds: b.both(guess.holds, is_within), ..guess })
    }

    /// The guess that all lanes have one quotient, as they do if the lowest and the highest have.
    fn derive_quotient(&mut self, quotient: &Quotient<'c>, depth: u32) -> Option<Guess<'c>> {
        let (b, &Quotient { dividend, factor, shift, adds_dividend }) = (self.simd, quotient);
        let (lowest, highest) = self.shapes.of(dividend).pattern()?.bounds();
        let [dividend, factor, shift] =
            [dividend, factor, shift].map(|it| self.guess_within(it, depth));
        let (dividend, factor, shift) = (dividend?, factor?, shift?);
        let ends =
            [lowest, highest].map(|at| b.with_constant(Opcode::Add, dividend.first, at as u64));
        let [first, last] = ends.map(|end| {
            let product = b.mul(b.zext(end, b.i64()), b.zext(factor.first, b.i64()));
            let high = b.trunc(b.with_constant(Opcode::LShr, product, 32), b.i32());
            let sum = if adds_dividend { b.add(high, end) } else { high };
            b.lshr(sum, b.with_constant(Opcode::And, shift.first, 31))
        });
        let is_small = b.flag(highest - lowest <= i32::MAX.into());
        let are_positive = b.icmp(IntPredicate::SGE, b.or(ends[0], ends[1]), b.u32(0));
        let all = [factor.holds, shift.holds, is_small, are_positive, b.equal(first, last)];
        Some(Guess { first, holds: all.into_iter().fold(dividend.holds, |a, it| b.both(a, it)) })
    }

    /// The guess for a condition, if scalars decide it.
    fn guess_truth(&mut self, source: Value<'c>, depth: u32) -> Option<Guess<'c>> {
        let b = self.simd;
        if self.shapes.of(source).is_uniform() {
            return self.guess(source);
        }
        let (opcode, depth) = (source.opcode()?, depth.checked_sub(1)?);
        matches!(opcode, Opcode::And | Opcode::Or | Opcode::ICmp).then_some(())?;
        let operands = [0, 1].map(|index| source.operand(index));
        if opcode == Opcode::And
            && let Some(rare) = operands.into_iter().position(is_rare)
        {
            let other = self.guess_truth(operands[1 - rare], depth)?;
            return Some(Guess {
                first: b.flag(false),
                holds: b.both(other.holds, b.not(other.first)),
            });
        }
        let [left, right] = operands.map(|operand| match opcode {
            Opcode::ICmp => {
                self.shapes.of(operand).is_flat().then(|| self.guess_within(operand, depth))?
            }
            _ => self.guess_truth(operand, depth),
        });
        let (left, right) = left.zip(right)?;
        let first = elementwise::build(b, source, &[left.first, right.first], b.bool()).ok()?;
        Some(Guess { first, holds: b.both(left.holds, right.holds) })
    }

    /// The guess that a value has `pattern`, which fails unless its shape has.
    fn guess_as(&mut self, source: Value<'c>, pattern: &Pattern, depth: u32) -> Guess<'c> {
        let is_alike = self.shapes.of(source).pattern() == Some(pattern);
        let wrong = Guess { first: source.ty().zero(), holds: self.simd.flag(false) };
        is_alike.then(|| self.guess_within(source, depth)).flatten().unwrap_or(wrong)
    }

    /// The guess for lanes with a pattern and a uniform factor or divisor.
    fn derive_with_unknown(
        &mut self,
        opcode: Opcode,
        mut operands: [Value<'c>; 2],
        depth: u32,
    ) -> Option<Guess<'c>> {
        use Opcode::{Mul, SDiv, SRem, UDiv, URem};
        if opcode == Mul && self.shapes.of(operands[0]).pattern()?.is_uniform() {
            operands.reverse();
        }
        let (b, ty, pattern) =
            (self.simd, operands[0].ty(), self.shapes.of(operands[0]).pattern()?.clone());
        let is_flat = self.shapes.of(operands[1]).pattern()?.is_uniform();
        // A product of 64 bits is a step of a division by multiplying.
        let rises = pattern.bounds().0 == 0 && pattern.span() <= i32::MAX as u64;
        (is_flat && rises && ty == b.i32() && matches!(opcode, Mul | UDiv | URem | SDiv | SRem))
            .then_some(())?;
        let [left, right] = operands.map(|operand| self.guess_within(operand, depth));
        let (left, right) = left.zip(right)?;
        let holds = b.both(left.holds, right.holds);
        if opcode == Mul {
            return Some(Guess { holds: b.both(holds, b.equal(right.first, ty.int(1))), ..left });
        }
        // With neither negative, signed and unsigned divisions agree, and no sum here wraps.
        let last = |first| b.with_constant(Opcode::Add, first, pattern.span());
        let signs = b.or(b.or(left.first, last(left.first)), right.first);
        let divisor = b.math("umax", &[right.first, ty.int(1)]);
        let (quotient, rest) = (b.udiv(left.first, divisor), b.urem(left.first, divisor));
        let fits = b.and(
            b.icmp(IntPredicate::SGE, signs, ty.zero()),
            b.icmp(IntPredicate::ULT, last(rest), divisor),
        );
        let first = if matches!(opcode, UDiv | SDiv) { quotient } else { rest };
        Some(Guess { first, holds: b.both(holds, fits) })
    }

    /// The guess for a division by a value that is not constant, if it needs no vector division.
    pub(super) fn guess_division(&mut self, division: Value<'c>) -> Option<Guess<'c>> {
        let operands = [0, 1].map(|index| division.operand(index));
        self.derive_with_unknown(division.opcode()?, operands, DEPTH)
    }
}

fn mixes_unknown_bits(value: Value<'_>) -> bool {
    let is_bitwise = matches!(value.opcode(), Some(Opcode::And | Opcode::Or | Opcode::Xor));
    is_bitwise && !value.is_disjoint_or() && !value.operand(1).is_constant()
}
