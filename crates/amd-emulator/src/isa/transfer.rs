//! Loads, stores and atomics, apart from how their addresses are found.

use super::operation::{Formula, Type};
use super::{Action, Machine, functions};
use crate::error::{Fault, Result};
use crate::memory::{load, store};
use crate::syntax::Operand;
use crate::wave::{Wave, lanes, split};

/// Where a lane's access goes.
pub enum Location {
    Memory(u64),
    Lds(u32),
    Scratch(u32),
    /// Outside its descriptor's range: it reads zero and writes nothing.
    OutOfBounds,
}

impl Machine<'_> {
    pub(super) fn bytes(
        &mut self,
        location: Location,
        lane: usize,
        bytes: usize,
    ) -> Result<Option<&mut [u8]>> {
        let (space, contents, address) = match location {
            Location::OutOfBounds => return Ok(None),
            Location::Memory(address) => return self.memory.bytes(address, bytes).map(Some),
            Location::Lds(address) => ("LDS", &mut *self.lds, address),
            Location::Scratch(_) if self.wave.flat_scratch != self.wave.scratch_address => {
                return Err(Fault::Unprepared("set the address of its scratch"));
            }
            Location::Scratch(address) => ("scratch", &mut self.wave.scratch[lane][..], address),
        };
        let found = contents.get_mut(address as usize..address as usize + bytes);
        found.map(Some).ok_or(Fault::Stray { space, address: address.into(), bytes })
    }
}

/// Finds the location for a lane, of a number of bytes at an offset within the access.
pub trait Locate: Fn(&Wave, usize, u32, usize) -> Result<Location> + Send + 'static {}
impl<F: Fn(&Wave, usize, u32, usize) -> Result<Location> + Send + 'static> Locate for F {}

/// The data of a load or store, from the end of its mnemonic, such as `d16_hi_u8`.
pub struct Shape {
    /// The type of each piece, which is at most a dword.
    pub piece: Type,
    /// The offset of each piece.
    pub offsets: Vec<u32>,
    /// Which half of the register is used, if only one is.
    half: Option<bool>,
}

impl Shape {
    pub fn parse(suffix: &str) -> Result<Self> {
        let has = |word| suffix.split('_').any(|part| part == word);
        let (piece, pieces) = match suffix.split('_').find(|part| !matches!(*part, "d16" | "hi")) {
            Some("u8" | "b8") => (Type::Unsigned(8), 1),
            Some("i8") => (Type::Signed(8), 1),
            Some("u16" | "b16") => (Type::Unsigned(16), 1),
            Some("i16") => (Type::Signed(16), 1),
            Some("b32") => (Type::Unsigned(32), 1),
            Some("b64") => (Type::Unsigned(32), 2),
            Some("b96") => (Type::Unsigned(32), 3),
            Some("b128") => (Type::Unsigned(32), 4),
            _ => return Err(Fault::Unknown),
        };
        let offsets = (0..pieces).map(|piece| 4 * piece).collect();
        Ok(Self { piece, offsets, half: has("d16").then_some(has("hi")) })
    }

    pub fn piece_bytes(&self) -> usize {
        self.piece.width() as usize / 8
    }
}

/// Runs `step` for each active lane, lowest first.
pub fn each_lane(
    step: impl Fn(&mut Machine<'_>, usize) -> Result<()> + Send + 'static,
) -> Result<Action> {
    Ok(Box::new(move |machine| lanes(machine.wave.exec()).try_for_each(|lane| step(machine, lane))))
}

pub fn load_into(destination: Operand, shape: Shape, locate: impl Locate) -> Result<Action> {
    let (register, bytes) = (destination.vector()?, shape.piece_bytes());
    each_lane(move |machine, lane| {
        let mut dwords = [0; 4];
        for (dword, &offset) in dwords.iter_mut().zip(&shape.offsets) {
            let location = locate(machine.wave, lane, offset, bytes)?;
            let bits = machine.bytes(location, lane, bytes)?.map_or(0, |piece| load(piece));
            *dword = shape.piece.integer(bits) as u32;
        }
        match shape.half {
            Some(high) => machine.wave.set_half(register, lane, high, dwords[0] as u16),
            None => machine.wave.set_vector(register, lane, &dwords[..shape.offsets.len()]),
        }
        Ok(())
    })
}

/// The registers of some vector operands, one after another.
pub fn registers(operands: &[Operand]) -> Result<Vec<usize>> {
    let ranges =
        operands.iter().map(|operand| operand.vector().map(|first| first..first + operand.dwords));
    Ok(ranges.collect::<Result<Vec<_>>>()?.into_iter().flatten().collect())
}

pub fn store_from(data: &[Operand], shape: Shape, locate: impl Locate) -> Result<Action> {
    let (registers, bytes) = (registers(data)?, shape.piece_bytes());
    let shift = if shape.half == Some(true) { 16 } else { 0 };
    each_lane(move |machine, lane| {
        for (&register, &offset) in registers.iter().zip(&shape.offsets) {
            let value = machine.wave.vgprs[register][lane] >> shift;
            let location = locate(machine.wave, lane, offset, bytes)?;
            if let Some(piece) = machine.bytes(location, lane, bytes)? {
                store(piece, value.into());
            }
        }
        Ok(())
    })
}

/// A read-modify-write. `data` holds the operand, then the value to compare with, if any.
pub fn atomic(
    (stem, ty): (&str, Type),
    data: &[Operand],
    returned: Option<Operand>,
    locate: impl Locate,
) -> Result<Action> {
    let formula: Formula = functions::atomic(stem, ty)?;
    let (dwords, bytes) = (ty.dwords(), 4 * ty.dwords());
    let sources: Vec<_> = registers(data)?.into_iter().step_by(dwords).collect();
    let returned = returned.map(Operand::vector).transpose()?;
    each_lane(move |machine, lane| {
        let wave = &*machine.wave;
        let source =
            |index| sources.get(index).map_or(0, |&register| wave.vector(register, dwords, lane));
        let (operand, expected, mode) = (source(0), source(1), wave.mode);
        let location = locate(wave, lane, 0, bytes)?;
        let old = machine.bytes(location, lane, bytes)?.map_or(0, |cell| {
            let old = load(cell);
            store(cell, formula.apply([old, operand, expected], mode).bits);
            old
        });
        if let Some(register) = returned {
            machine.wave.set_vector(register, lane, &split(old)[..dwords]);
        }
        Ok(())
    })
}
