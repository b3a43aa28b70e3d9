//! WMMA: the product of 16 by 16 matrices that a whole wave holds.
//!
//! A lane's place in its row of 16 names its row of A, and its column of B and of the sums. On gfx11
//! each row of lanes has all of the factors, and on gfx12 the rows share them out.

use super::Action;
use crate::Generation;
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

pub fn decode(name: &str, text: &Text<'_>, generation: Generation) -> Result<Action> {
    let byte = |index| Number::Byte { signed: text.flag("neg_lo", index) };
    let (sum, factors) = match name.trim_start_matches("wmma_") {
        _ if text.has("neg_hi") => return Err(Fault::Unknown),
        "i32_16x16x16_iu8" => (Number::Integer, [byte(0), byte(1)]),
        _ if text.has("neg_lo") || text.has("clamp") => return Err(Fault::Unknown),
        "f32_16x16x16_f16" => (Number::Float(32), [Number::Float(16); 2]),
        "f32_16x16x16_bf16" => (Number::Float(32), [Number::BFloat16; 2]),
        "f16_16x16x16_f16" => (Number::Float(16), [Number::Float(16); 2]),
        _ => return Err(Fault::Unknown),
    };
    let [result, a, b, addend] = text.first()?;
    let (result, a, b) = (result.vector()?, a.vector()?, b.vector()?);
    let sums = Sums { generation, number: sum, is_high: text.flag("op_sel", 2) };
    let saturates = text.has("clamp");
    Ok(Box::new(move |machine| {
        let wave = &mut *machine.wave;
        if wave.exec().count_ones() as usize != wave.size {
            return Err(Fault::Matrix("some lanes are off"));
        }
        let (rows, columns) = (lines(wave, a, factors[0])?, lines(wave, b, factors[1])?);
        let total = |at: usize| {
            let terms = rows[at / SIZE].iter().zip(columns[at % SIZE]).map(|(x, y)| x * y);
            let total = terms.fold(sums.component(wave, addend, at), |all, term| all + term);
            if saturates { total as i32 as u32 } else { sum.encode(total) }
        };
        let totals: [u32; SIZE * SIZE] = std::array::from_fn(total);
        for (at, bits) in totals.into_iter().enumerate() {
            let (register, lane, is_high) = sums.place(wave.size, at);
            let register = result + register;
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
    let is_shared = wave.generation == Generation::Rdna4;
    let in_lane = if is_shared { SIZE * SIZE / wave.size } else { SIZE };
    let registers = &wave.vgprs[first..][..in_lane * bits / 32];
    let is_copied =
        |lanes: &[u32; _]| (SIZE..wave.size).all(|lane| lanes[lane] == lanes[lane % SIZE]);
    if !is_shared && !registers.iter().all(is_copied) {
        return Err(Fault::Matrix("the rows of lanes hold different factors"));
    }
    // The hardware shares the terms out in another order, but in the same for A and for B.
    let term = |line: usize, k: usize| {
        let (lane, bit) = (k / in_lane * SIZE + line, k % in_lane * bits);
        number.decode(registers[bit / 32][lane] >> (bit % 32))
    };
    Ok(std::array::from_fn(|line| std::array::from_fn(|k| term(line, k))))
}

/// How C and the result lie in registers.
#[derive(Clone, Copy)]
struct Sums {
    generation: Generation,
    number: Number,
    /// Which half of each register 16-bit sums take on gfx11.
    is_high: bool,
}

impl Sums {
    /// The register, counted from the first, the lane and the half of a component.
    fn place(self, wave_size: usize, at: usize) -> (usize, usize, bool) {
        if self.generation < Generation::Rdna4 {
            return (at / wave_size, at % wave_size, self.is_high);
        }
        // The lower rows go to the second row of lanes, and a wave64 halves each share again.
        let (row, column, in_lane) = (at / SIZE, at % SIZE, SIZE * SIZE / wave_size);
        let (lane, index) = ((row / 8 + row % 8 / in_lane * 2) * SIZE + column, row % in_lane);
        if self.number.bits() == 16 {
            (index / 2, lane, index % 2 == 1)
        } else {
            (index, lane, false)
        }
    }

    /// A component of C, which may be one constant throughout.
    fn component(self, wave: &Wave, operand: Operand, at: usize) -> f64 {
        match operand.place {
            Place::Vector(first) => {
                let (register, lane, is_high) = self.place(wave.size, at);
                self.number.decode(wave.vgprs[first + register][lane] >> (16 * u32::from(is_high)))
            }
            Place::Float(value) if self.number != Number::Integer => value,
            _ => self.number.decode(wave.read(&operand, 0) as u32),
        }
    }
}
