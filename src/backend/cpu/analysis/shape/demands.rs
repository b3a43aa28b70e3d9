//! What must be so of the first lane for a likely pattern to come true.

use super::{Pattern, Rules, Shape, sign_extended, truncated};
use crate::ir::Opcode;

/// The first lane, or its remainder by `modulus`, is from `least` to `least + room`, which wraps.
#[derive(Debug, Clone, Copy)]
pub struct Demand {
    pub modulus: Option<u64>,
    pub least: u64,
    pub room: u64,
}

impl Rules {
    /// The demands under which `operand` and a constant give the pattern `result`.
    ///
    /// Masks, shifts and divisions are linear between the multiples of a few moduli. So the
    /// result's pattern is the same whenever the same lanes have passed those multiples.
    pub fn demands(
        self,
        opcode: Opcode,
        operand: &Shape,
        constant: u64,
        result: &Pattern,
    ) -> Option<Vec<Demand>> {
        let (pattern, low) = (operand.pattern()?, operand.low());
        let (all, sign) = (truncated(u64::MAX, self.bits), 1 << (self.bits - 1));
        let is_shift = constant < self.bits.into();
        let is_divisor = (1..sign).contains(&constant);
        // The moduli, and the least and the room of what the lanes must not wrap out of.
        let (moduli, range) = match opcode {
            Opcode::And | Opcode::Or | Opcode::Xor => {
                let edges = (1..self.bits).filter(|bit| (constant ^ constant << 1) >> bit & 1 == 1);
                (edges.map(|bit| 1 << bit).collect(), None)
            }
            Opcode::LShr if is_shift => (vec![1 << constant], Some((0, all))),
            Opcode::AShr if is_shift => (vec![1 << constant], Some((sign, all))),
            Opcode::UDiv | Opcode::URem if is_divisor => (vec![constant], Some((0, all))),
            Opcode::SDiv | Opcode::SRem if is_divisor => (vec![constant], Some((0, sign - 1))),
            _ => return None,
        };
        let (assumed, wide) = (i128::from(low.value), i128::from(constant));
        let lane = |lane| assumed + i128::from(pattern.at(lane));
        let apply = |x: i128| match opcode {
            Opcode::And => x & i128::from(sign_extended(constant, self.bits)),
            Opcode::Or => x | i128::from(sign_extended(constant, self.bits)),
            Opcode::Xor => x ^ i128::from(sign_extended(constant, self.bits)),
            Opcode::LShr | Opcode::AShr => x >> constant,
            Opcode::UDiv | Opcode::SDiv => x.div_euclid(wide),
            _ => x.rem_euclid(wide),
        };
        (self.pattern(|index| apply(lane(index)) as u64) == *result).then_some(())?;

        let of_modulus = |modulus: u64| {
            let rests = (0..self.width).map(|index| lane(index).rem_euclid(modulus.into()) as u64);
            let (lowest, highest) = (rests.clone().min()?, rests.max()?);
            let (least, room) = (low.value % modulus - lowest, modulus - 1 - (highest - lowest));
            let is_known = modulus.is_power_of_two() && modulus.ilog2() <= low.count;
            (!is_known && lowest != highest).then_some(Demand {
                modulus: Some(modulus),
                least,
                room,
            })
        };
        let mut demands: Vec<_> = moduli.into_iter().filter_map(of_modulus).collect();
        if let Some((least, room)) = range {
            let least = least.wrapping_add(pattern.bounds().0.unsigned_abs());
            demands.push(Demand { modulus: None, least, room: room.checked_sub(pattern.span())? });
        }
        Some(demands)
    }
}
