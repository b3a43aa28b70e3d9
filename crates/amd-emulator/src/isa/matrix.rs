//! WMMA: the product of 16 by 16 matrices that a whole wave holds.
//!
//! A lane has the row of A and the column of B that its place in a row of 16 lanes names. Sums are
//! dealt out in order, one to each lane of each register.

use super::Action;
use crate::error::{Fault, Result};
use crate::float::{Rounding, Unrounded, widen};
use crate::syntax::{Operand, Place, Text};
use crate::wave::Wave;

const SIZE: usize = 16;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Number {
    Float(u32),
    BFloat16,
    Byte { signed: bool },
    Integer,
}

impl Number {
    fn bits(self) -> u32 {
        match self {
            Self::Float(bits) => bits,
            Self::BFloat16 => 16,
            Self::Byte { .. } => 8,
            Self::Integer => 32,
        }
    }

    /// The value of the low bits.
    fn decode(self, bits: u32) -> f64 {
        match self {
            Self::Float(width) => widen(bits.into(), width),
            Self::BFloat16 => f32::from_bits(bits << 16).into(),
            Self::Byte { signed: true } => (bits as i8).into(),
            Self::Byte { signed: false } => (bits as u8).into(),
            Self::Integer => (bits as i32).into(),
        }
    }

    /// WMMA rounds to nearest and keeps denormals, whatever the mode register says.
    fn encode(self, value: f64) -> u32 {
        match self {
            Self::Float(width) => Unrounded::from(value).round(width, Rounding::NearestEven) as u32,
            _ => value as i64 as u32,
        }
    }
}

pub fn decode(name: &str, text: &Text<'_>) -> Result<Action> {
    let byte = |index| Number::Byte { signed: text.flag("neg_lo", index) };
    let (sum, factors) = match name.trim_start_matches("wmma_") {
        _ if text.has("clamp") || text.has("neg_hi") => return Err(Fault::Unknown),
        "i32_16x16x16_iu8" => (Number::Integer, [byte(0), byte(1)]),
        _ if text.has("neg_lo") => return Err(Fault::Unknown),
        "f32_16x16x16_f16" => (Number::Float(32), [Number::Float(16); 2]),
        "f32_16x16x16_bf16" => (Number::Float(32), [Number::BFloat16; 2]),
        "f16_16x16x16_f16" => (Number::Float(16), [Number::Float(16); 2]),
        _ => return Err(Fault::Unknown),
    };
    let [result, a, b, addend] = text.first()?;
    let (result, a, b, is_high) =
        (result.vector()?, a.vector()?, b.vector()?, text.flag("op_sel", 2));
    Ok(Box::new(move |machine| {
        let wave = &mut *machine.wave;
        if wave.exec().count_ones() as usize != wave.size {
            return Err(Fault::Matrix("some lanes are off"));
        }
        let (rows, columns) = (lines(wave, a, factors[0])?, lines(wave, b, factors[1])?);
        let total = |at: usize| {
            let terms = rows[at / SIZE].iter().zip(columns[at % SIZE]).map(|(x, y)| x * y);
            sum.encode(
                terms.fold(component(wave, addend, sum, at, is_high), |all, term| all + term),
            )
        };
        let totals: [u32; SIZE * SIZE] = std::array::from_fn(total);
        for (at, bits) in totals.into_iter().enumerate() {
            let (register, lane) = (result + at / wave.size, at % wave.size);
            match sum.bits() {
                16 => wave.set_half(register, lane, is_high, bits as u16),
                _ => wave.vgprs[register][lane] = bits,
            }
        }
        Ok(())
    }))
}

/// The rows of A or the columns of B.
fn lines(wave: &Wave, first: usize, number: Number) -> Result<[[f64; SIZE]; SIZE]> {
    let bits = number.bits() as usize;
    let registers = &wave.vgprs[first..][..SIZE * bits / 32];
    let is_copied =
        |lanes: &[u32; _]| (SIZE..wave.size).all(|lane| lanes[lane] == lanes[lane % SIZE]);
    if !registers.iter().all(is_copied) {
        return Err(Fault::Matrix("the rows of lanes hold different factors"));
    }
    let term =
        |lane: usize, k: usize| number.decode(registers[k * bits / 32][lane] >> (k * bits % 32));
    Ok(std::array::from_fn(|lane| std::array::from_fn(|k| term(lane, k))))
}

/// A component of C, which may be one constant throughout.
fn component(wave: &Wave, operand: Operand, number: Number, at: usize, is_high: bool) -> f64 {
    match operand.place {
        Place::Vector(first) => {
            let dword = wave.vgprs[first + at / wave.size][at % wave.size];
            number.decode(if is_high { dword >> 16 } else { dword })
        }
        Place::Float(value) if number != Number::Integer => value,
        _ => number.decode(wave.read(&operand, 0) as u32),
    }
}
