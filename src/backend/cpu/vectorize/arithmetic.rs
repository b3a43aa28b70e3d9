//! Instructions that work on each lane alone.

use super::Vectorizer;
use super::registers::Dot;
use super::simd::Spread;
use crate::Result;
use crate::backend::common::dot::Factor;
use crate::backend::cpu::analysis::{bits, products::Half};
use crate::backend::cpu::elementwise;
use crate::backend::cpu::prepare::dots;
use crate::ir::{Opcode, Value};
use smallvec::SmallVec;

type Values<'c> = SmallVec<[Value<'c>; 3]>;

impl<'c> Vectorizer<'_, 'c> {
    pub(super) fn arithmetic(&mut self, instruction: Value<'c>) -> Result<Value<'c>> {
        let b = self.simd;
        let (ty, shape) = (instruction.ty(), self.shapes.of(instruction));
        if let Some(first) = shape.known_bits(0, ty.bits()).filter(|_| ty.is_int()) {
            return Ok(ty.int(first));
        }
        if let Some(pairs) = dots::pairs(instruction) {
            return Ok(self.dots(pairs, shape.is_exact()));
        }
        if let Some(half) = (!shape.is_exact()).then(|| self.half_of_product(instruction)).flatten()
        {
            return Ok(half);
        }
        let sources = instruction.operands();
        let operand = |index| self.operand_of(instruction, |user| user.operand(index));
        let operands: SmallVec<[_; 3]> = (0..sources.len() as u32).map(operand).collect();
        if shape.is_exact() {
            let firsts: Values<'c> = operands.iter().map(|operand| operand.value).collect();
            // The first lane may be inactive, and then its bits need not be disjoint.
            return match instruction.is_disjoint_or() {
                true => Ok(b.add(firsts[0], firsts[1])),
                false => elementwise::build(b, instruction, &firsts, ty),
            };
        }
        if let Some(truths) = self.logic(instruction, &operands) {
            return Ok(truths);
        }
        let vector = |(index, (source, operand)): (usize, (&Value<'c>, &Spread<'c>))| {
            let is_choice =
                index == 0 && instruction.is(Opcode::Select) && operand.shape.is_uniform();
            match source.ty().is_bool() {
                _ if is_choice || elementwise::is_immediate(instruction, index) => operand.value,
                true => b.condition(b.expand(operand)),
                false => b.expand(operand),
            }
        };
        let vectors: Values<'c> = sources.iter().zip(&operands).enumerate().map(vector).collect();
        if let Some(words) =
            instruction.opcode().filter(|_| ty == b.i32()).and_then(|it| b.rejoin(it, &vectors))
        {
            return Ok(words);
        }
        match instruction.opcode() {
            Some(opcode @ (Opcode::UDiv | Opcode::SDiv | Opcode::URem | Opcode::SRem))
                if !sources[1].is_constant() =>
            {
                let guessed =
                    shape.pattern().and_then(|p| Some((p, self.guess_division(instruction)?)));
                let is_likely = !operands[1].shape.is_exact() && operands[1].shape.is_flat();
                let common = is_likely.then(|| self.guess(sources[1])).flatten();
                let by = |divisors: &Spread<'c>| vec![self.divide(opcode, vectors[0], divisors)];
                let each = || match common.filter(|_| ty.bits() <= 32) {
                    Some(guess) => b.usually(
                        guess.holds,
                        || by(&Spread::uniform(guess.first)),
                        || by(&operands[1]),
                    )[0],
                    None => by(&operands[1])[0],
                };
                let Some((pattern, guess)) = guessed else { return Ok(each()) };
                Ok(b.usually(guess.holds, || vec![b.follow(guess.first, pattern)], || vec![each()])
                    [0])
            }
            // Folding would make poison of an inactive lane's oversized amount, and masks would
            // inherit it.
            Some(opcode @ (Opcode::Shl | Opcode::LShr | Opcode::AShr))
                if vectors[1].is_constant() =>
            {
                Ok(b.binary(
                    opcode,
                    vectors[0],
                    b.with_constant(Opcode::URem, vectors[1], ty.bits().into()),
                ))
            }
            _ => Ok(b.keep(elementwise::build(b, instruction, &vectors, ty.vector(b.width))?)),
        }
    }

    /// The low or the high word of the product of two unsigned words, with no lane widened.
    fn half_of_product(&mut self, half: Value<'c>) -> Option<Value<'c>> {
        let (b, Half { factors, is_high }) = (self.simd, Half::of(half)?);
        let [left, right] = factors.map(|word| b.expand(&self.operand(word)));
        Some(if is_high { b.high_product(left, right) } else { b.mul(left, right) })
    }

    fn dots(&mut self, pairs: Vec<[Factor<'c>; 2]>, is_uniform: bool) -> Value<'c> {
        let b = self.simd;
        let is_small = |factor: Factor<'c>| bits::possible(factor.bytes) & 0x8080_8080 == 0;
        let dot = |mut factors: [Factor<'c>; 2]| {
            if is_small(factors[1]) {
                factors.reverse();
            }
            let words = factors.map(|factor| match self.operand(factor.bytes) {
                word if is_uniform => b.splat(word.value, 4),
                word => b.expand(&word),
            });
            Dot { words, signed: factors.map(|it| it.is_signed), is_small: is_small(factors[0]) }
        };
        let sums = b.add_dots(&pairs.into_iter().map(dot).collect::<Vec<_>>());
        if is_uniform { b.lane(sums, 0) } else { sums }
    }

    /// Operations among truths, which work in the form that truths are kept in.
    fn logic(&self, instruction: Value<'c>, operands: &[Spread<'c>]) -> Option<Value<'c>> {
        let b = self.simd;
        let truths = |index: usize| b.expand(&operands[index]);
        let is_constant = |index: u32, truth| instruction.operand(index).as_u64() == Some(truth);
        Some(match instruction.opcode().filter(|_| instruction.ty().is_bool())? {
            opcode @ (Opcode::And | Opcode::Or | Opcode::Xor) => {
                b.binary(opcode, truths(0), truths(1))
            }
            Opcode::Freeze => truths(0),
            Opcode::Select if is_constant(2, 0) => b.and(truths(0), truths(1)),
            Opcode::Select if is_constant(1, 1) => b.or(truths(0), truths(2)),
            Opcode::Select => b.blend(Some(truths(0)), truths(1), truths(2)),
            _ => return None,
        })
    }

    /// x86 divides integers one at a time, and traps on what an inactive lane may hold.
    /// A double holds the quotient of two 32-bit integers closely enough to truncate it exactly.
    fn divide(&self, opcode: Opcode, dividend: Value<'c>, divisors: &Spread<'c>) -> Value<'c> {
        let (b, ty) = (self.simd, dividend.ty());
        let is_uniform = divisors.shape.is_uniform();
        let divisor =
            b.blend(self.storage.mask.filter(|_| !is_uniform), b.expand(divisors), ty.int(1));
        if ty.scalar().bits() > 32 {
            // An inactive lane may hold the one dividend that overflows.
            return b.binary(opcode, b.blend(self.storage.mask, dividend, ty.zero()), divisor);
        }
        let (to_float, to_int) = match opcode {
            Opcode::SDiv | Opcode::SRem => (Opcode::SIToFP, Opcode::FPToSI),
            _ => (Opcode::UIToFP, Opcode::FPToUI),
        };
        let float = |value: Value<'c>| b.cast(to_float, value, value.ty().with_scalar(b.f64()));
        let ratio = if is_uniform {
            // The reciprocal is a little too large, so that a whole quotient is not missed by
            // rounding.
            let reciprocal = b.fdiv(b.f64().float(1.0 + 8.0 * f64::EPSILON), float(divisors.value));
            b.fmul(float(dividend), b.splat(reciprocal, b.width))
        } else {
            b.fdiv(float(dividend), float(divisor))
        };
        let quotient = b.cast(to_int, ratio, ty);
        match opcode {
            Opcode::UDiv | Opcode::SDiv => quotient,
            _ => b.sub(dividend, b.mul(quotient, divisor)),
        }
    }
}
