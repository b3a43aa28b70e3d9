//! One function applied to typed operands, for one lane.

use crate::error::{Fault, Result};
use crate::float::{self, Mode, Rounding, Unrounded};
use crate::syntax::{Operand, Place, Text};
use crate::wave::Wave;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Type {
    Unsigned(u32),
    Signed(u32),
    Float(u32),
    /// The lane's own bit of a scalar register.
    Mask,
}

impl Type {
    fn parse(suffix: &str) -> Option<Self> {
        let (class, width) = suffix.split_at_checked(1)?;
        let width = width.parse().ok()?;
        match class {
            "b" | "u" => Some(Self::Unsigned(width)),
            "i" => Some(Self::Signed(width)),
            "f" => Some(Self::Float(width)),
            _ => None,
        }
    }

    pub fn width(self) -> u32 {
        match self {
            Self::Unsigned(width) | Self::Signed(width) | Self::Float(width) => width,
            Self::Mask => 1,
        }
    }

    pub fn dwords(self) -> usize {
        self.width().div_ceil(32) as usize
    }

    fn truncate(self, bits: u64) -> u64 {
        bits & u64::MAX >> (64 - self.width())
    }

    pub fn integer(self, bits: u64) -> i128 {
        match self {
            Self::Signed(width) => ((bits << (64 - width)) as i64 >> (64 - width)).into(),
            _ => self.truncate(bits).into(),
        }
    }

    fn saturate(self, value: i128) -> i128 {
        match self {
            Self::Signed(width) => value.clamp(-1 << (width - 1), (1 << (width - 1)) - 1),
            _ => value.clamp(0, (1 << self.width()) - 1),
        }
    }
}

/// A mnemonic, taken apart.
#[derive(Debug, Clone, Copy)]
pub struct Mnemonic<'t> {
    pub stem: &'t str,
    pub result: Type,
    pub source: Type,
}

impl<'t> Mnemonic<'t> {
    /// Reads `stem_type` or `stem_result_source`.
    pub fn parse(name: &'t str) -> Result<Self> {
        let peel = |name: &'t str| {
            name.rsplit_once('_').and_then(|(stem, suffix)| Some((stem, Type::parse(suffix)?)))
        };
        let (stem, source) = peel(name).ok_or(Fault::Unknown)?;
        let (stem, result) = peel(stem).unwrap_or((stem, source));
        Ok(Self { stem, result, source })
    }
}

#[derive(Clone, Copy)]
pub enum Function {
    /// Takes the operands extended by their types, and the source width. The result is exact, so
    /// its range gives carries and saturation.
    Integer(fn([i128; 3], u32) -> i128),
    /// Takes integers too, which an `f64` holds exactly.
    Float(fn([f64; 3]) -> f64),
    /// Gives the two factors and the addend of a fused multiply-add.
    Fused(fn([f64; 3]) -> [f64; 3]),
    /// True for the relations whose bits are set: less, equal, greater and unordered.
    Compare(u8),
    /// Multiplies the elements of this type in two dwords, and adds the third operand.
    Dot([Type; 2]),
}

/// A function and the types it works on.
#[derive(Clone, Copy)]
pub struct Formula {
    pub function: Function,
    pub result: Type,
    pub sources: [Type; 3],
    /// Saturates an integer, or limits a float to the range from 0 to 1.
    pub clamp: bool,
    /// The output modifier.
    pub scale: f64,
    /// The bits of the mode register that the instruction takes as clear, and as set.
    pub mode_override: (u32, u32),
}

#[derive(Debug, Clone, Copy)]
pub struct Outcome {
    pub bits: u64,
    /// Whether the exact result did not fit its type: the carry, borrow or signed overflow.
    pub overflow: bool,
}

impl Formula {
    pub fn new(function: Function, result: Type, sources: [Type; 3]) -> Self {
        Self { function, result, sources, clamp: false, scale: 1.0, mode_override: (0, 0) }
    }

    /// With the output modifiers that an instruction has.
    pub fn modified(self, text: &Text<'_>) -> Self {
        let scale = text.number("mul").unwrap_or(1) as f64 / text.number("div").unwrap_or(1) as f64;
        Self { clamp: self.clamp || text.has("clamp"), scale, ..self }
    }

    pub fn apply(&self, bits: [u64; 3], mode: Mode) -> Outcome {
        let mode = Mode(mode.0 & !self.mode_override.0 | self.mode_override.1);
        let integers = || [0, 1, 2].map(|index| self.sources[index].integer(bits[index]));
        let floats = || [0, 1, 2].map(|index| number(self.sources[index], bits[index], mode));
        match self.function {
            Function::Integer(function) => {
                self.integer(function(integers(), self.sources[0].width()))
            }
            Function::Float(function) => self.float(function(floats()).into(), mode),
            Function::Fused(function) => self.float(Unrounded::fused(function(floats())), mode),
            Function::Compare(relations) => {
                let order = match self.sources[0] {
                    Type::Float(_) => floats()[0].partial_cmp(&floats()[1]),
                    _ => Some(integers()[0].cmp(&integers()[1])),
                };
                self.integer(float::is_among(order, relations.into()).into())
            }
            Function::Dot(elements) => {
                let element =
                    |side: usize, shift: u32| number(elements[side], bits[side] >> shift, mode);
                let shifts = (0..32).step_by(elements[0].width() as usize);
                let sum: f64 = shifts.map(|shift| element(0, shift) * element(1, shift)).sum();
                match self.result {
                    Type::Float(_) => self.float((sum + floats()[2]).into(), mode),
                    _ => self.integer(sum as i128 + integers()[2]),
                }
            }
        }
    }

    fn integer(&self, exact: i128) -> Outcome {
        let saturated = self.result.saturate(exact);
        let bits = self.result.truncate(if self.clamp { saturated } else { exact } as u64);
        Outcome { bits, overflow: saturated != exact }
    }

    fn float(&self, mut result: Unrounded, mode: Mode) -> Outcome {
        let Type::Float(width) = self.result else {
            return self.integer(self.result.saturate(result.value as i128));
        };
        result.value *= self.scale;
        if self.clamp && !(result.value > 0.0 && result.value < 1.0) {
            result = f64::from(u8::from(result.value >= 1.0)).into();
        }
        Outcome { bits: mode.output(result, width), overflow: false }
    }
}

fn number(ty: Type, bits: u64, mode: Mode) -> f64 {
    match ty {
        Type::Float(width) => mode.input(ty.truncate(bits), width),
        _ => ty.integer(bits) as i64 as f64,
    }
}

/// A formula and where its operands are.
#[derive(Clone, Copy)]
pub struct Operation {
    pub formula: Formula,
    pub destination: Operand,
    sources: [Operand; 3],
}

impl Operation {
    /// Absent sources read as zero.
    pub fn new(formula: Formula, destination: Operand, operands: &[Operand]) -> Self {
        let mut sources = [Place::Off.into(); 3];
        for ((source, operand), ty) in sources.iter_mut().zip(operands).zip(formula.sources) {
            *source = Operand { place: widen_constant(operand.place, ty), ..*operand };
        }
        Self { formula, destination, sources }
    }

    /// The bits of one source, after its modifiers.
    pub fn source(&self, wave: &Wave, index: usize, lane: usize) -> u64 {
        let (operand, ty) = (&self.sources[index], self.formula.sources[index]);
        let bits = match ty {
            Type::Mask => wave.read(operand, lane) >> lane,
            _ if operand.high => wave.read(operand, lane) >> 16,
            _ => wave.read(operand, lane),
        };
        let bits = operand
            .part
            .map_or(bits, |part| part.extract(bits as u32, operand.extends_sign).into());
        let sign = |wanted: bool| u64::from(wanted) << (ty.width() - 1);
        ty.truncate(bits) & !sign(operand.absolute) ^ sign(operand.negate)
    }

    pub fn sources(&self, wave: &Wave, lane: usize) -> [u64; 3] {
        [self.source(wave, 0, lane), self.source(wave, 1, lane), self.source(wave, 2, lane)]
    }
}

/// Gives a constant the bits that an operand of type `ty` sees.
fn widen_constant(place: Place, ty: Type) -> Place {
    let encode = |value: f64| Unrounded::from(value).round(ty.width(), Rounding::NearestEven);
    match (place, ty) {
        (Place::Float(value), Type::Float(16)) => Place::Literal(encode(value)),
        (Place::Float(value), _) if ty.width() == 64 => Place::Literal(encode(value)),
        (Place::Literal(bits), Type::Float(64)) if bits >> 32 == 0 => Place::Literal(bits << 32),
        (Place::Literal(bits), Type::Signed(64)) => Place::Integer((bits as i32).into()),
        _ => place,
    }
}

/// The formula of `v_cmp_class`, which looks at a float's bits.
pub fn class_test(source: Type) -> Formula {
    let test = |[a, b, _]: [i128; 3], width| b >> float::class(a as u64, width) & 1;
    Formula::new(Function::Integer(test), Type::Mask, [source, Type::Unsigned(16), source])
}
