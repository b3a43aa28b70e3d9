//! The addressing modes of scalar, LDS, buffer, global and scratch instructions.

use super::Action;
use super::image::{self, Texel};
use super::operation::{Mnemonic, Type};
use super::texel_data::Data;
use super::transfer::{Locate, Location, Shape, atomic, load_into, store_from};
use crate::descriptor::{Buffer, Texels};
use crate::error::{Fault, Result};
use crate::memory::load;
use crate::ports::Target;
use crate::syntax::{Operand, Text};
use crate::wave::Wave;
use crate::{Format, Generation};

fn offset(text: &Text<'_>) -> i64 {
    text.number("offset").unwrap_or(0)
}

fn atomic_kind(name: &str) -> Result<(&str, Type)> {
    Mnemonic::parse(name).map(|mnemonic| (mnemonic.stem, mnemonic.result))
}

pub fn scalar_load(name: &str, text: &Text<'_>) -> Result<Action> {
    let [destination, base, displacement] = text.first()?;
    let (first, base, constant) = (destination.scalar()?, base.scalar()?, offset(text));
    let through_descriptor = name.starts_with("buffer_");
    // gfx12 also loads bytes and words.
    let narrow = name.rsplit('_').next().and_then(|suffix| Shape::parse(suffix).ok());
    let (piece, bytes) = narrow.map_or((Type::Unsigned(32), 4), |it| (it.piece, it.piece_bytes()));
    let aligned = move |address: u64| address & !(bytes as u64 - 1);
    Ok(Box::new(move |machine| {
        let wave = &mut *machine.wave;
        let start = wave.read(&displacement, 0).wrapping_add_signed(constant);
        let buffer = through_descriptor
            .then(|| Buffer::new(wave.generation, wave.descriptor(base)))
            .transpose()?;
        let pointer = wave.scalar(base, 2);
        for index in 0..destination.dwords {
            let offset = aligned(start.wrapping_add(4 * index as u64));
            let address = match buffer {
                Some(buffer) => buffer.locate_scalar(offset).map(aligned),
                None => Some(aligned(pointer).wrapping_add(offset)),
            };
            let bytes = address.map(|address| machine.memory.bytes(address, bytes)).transpose()?;
            wave.set_scalar(first + index, 1, piece.integer(bytes.map_or(0, |it| load(it))) as u64);
        }
        Ok(())
    }))
}

pub fn lds(name: &str, text: &Text<'_>) -> Result<Action> {
    let returns = name.starts_with("load_") || name.contains("_rtn_");
    let (first, address) = (text.operand(0)?, text.operand(returns.into())?);
    let (data, constant) = (&text.operands[usize::from(returns) + 1..], offset(text) as u32);
    let locate = move |wave: &Wave, lane, offset: u32, _| {
        Ok(Location::Lds((wave.read(&address, lane) as u32).wrapping_add(constant + offset)))
    };
    match name.split_once('_') {
        Some(("load", suffix)) => load_into(first, lds_shape(suffix, text)?, locate),
        Some(("store", suffix)) => store_from(data, lds_shape(suffix, text)?, locate),
        _ => {
            atomic(atomic_kind(&name.replace("_rtn", ""))?, data, returns.then_some(first), locate)
        }
    }
}

/// Also reads the forms that access two elements at offsets of their own.
fn lds_shape(suffix: &str, text: &Text<'_>) -> Result<Shape> {
    let Some(suffix) = suffix.strip_prefix("2addr_") else { return Shape::parse(suffix) };
    let (suffix, spread) = suffix.strip_prefix("stride64_").map_or((suffix, 1), |rest| (rest, 64));
    let mut shape = Shape::parse(suffix)?;
    let stride = spread * 4 * shape.offsets.len() as u32;
    let starts = ["offset0", "offset1"].map(|key| stride * text.number(key).unwrap_or(0) as u32);
    let element = std::mem::take(&mut shape.offsets);
    shape.offsets =
        starts.iter().flat_map(|start| element.iter().map(move |piece| start + piece)).collect();
    Ok(shape)
}

/// The operands that give a buffer instruction its address.
#[derive(Clone, Copy)]
struct BufferAddress {
    descriptor: usize,
    index: Option<usize>,
    offset: Option<usize>,
    scalar_offset: Operand,
    constant: u32,
    /// The format that a typed instruction has in place of the descriptor's.
    texels: Option<Texels>,
}

impl BufferAddress {
    fn parse(text: &Text<'_>) -> Result<Self> {
        let [_, address, descriptor, scalar_offset] = text.first()?;
        let register = |key, skip| {
            text.has(key).then(|| address.vector().map(|first| first + skip)).transpose()
        };
        Ok(Self {
            descriptor: descriptor.scalar()?,
            index: register("idxen", 0)?,
            offset: register("offen", text.has("idxen").into())?,
            scalar_offset,
            constant: offset(text) as u32,
            texels: text.name.starts_with("tbuffer").then(|| own_texels(text)).transpose()?,
        })
    }

    fn buffer(&self, wave: &Wave) -> Result<Buffer> {
        Buffer::new(wave.generation, wave.descriptor(self.descriptor))
    }

    fn locate(&self, wave: &Wave, lane: usize, piece: u32, bytes: usize) -> Result<Location> {
        let value =
            |register: Option<usize>| register.map_or(0, |register| wave.vgprs[register][lane]);
        let offset = u64::from(value(self.offset).wrapping_add(self.constant)) + u64::from(piece);
        let (buffer, start) = (self.buffer(wave)?, wave.read(&self.scalar_offset, 0) as u32);
        // gfx11 may start fragment waves as soon as it has the positions.
        let is_late = wave.generation == Generation::Rdna3
            && wave.exports.iter().any(|it| it.done && matches!(it.target, Target::Position(_)));
        if is_late && buffer.is_swizzled() {
            return Err(Fault::Late("the last position export"));
        }
        let address = buffer.locate(start.into(), value(self.index).into(), offset, bytes);
        Ok(address.map_or(Location::OutOfBounds, Location::Memory))
    }

    fn texel(&self, wave: &Wave, lane: usize) -> Result<Option<Texel>> {
        let Some(texels) = self.buffer(wave)?.texels()? else { return Ok(None) };
        let texels = self.texels.unwrap_or(texels);
        Ok(Some(Texel { texels, location: self.locate(wave, lane, 0, texels.format.bytes())? }))
    }
}

/// The disassembler leaves the first format out.
fn own_texels(text: &Text<'_>) -> Result<Texels> {
    let name = text.modifier("format").unwrap_or("BUF_FMT_8_UNORM").trim_matches(['[', ']']);
    name.strip_prefix("BUF_FMT_")
        .and_then(Format::from_name)
        .map(Texels::rgba)
        .ok_or(Fault::Unknown)
}

pub fn buffer(name: &str, text: &Text<'_>) -> Result<Action> {
    let (data, address) = (text.operand(0)?, BufferAddress::parse(text)?);
    let texel = move |wave: &Wave, lane| address.texel(wave, lane);
    if let Some((verb, channels)) = name.split_once("_format_") {
        let data = Data::of_buffer(data, verb, channels)?;
        if verb.starts_with("load") { image::load(data, texel) } else { image::store(data, texel) }
    } else {
        let locate =
            move |wave: &Wave, lane, piece, bytes| address.locate(wave, lane, piece, bytes);
        access(name, data, text.returns().then_some(data), locate)
    }
}

/// Global and scratch instructions, whose address is a vector part plus a scalar part.
pub fn flat(unit: &str, name: &str, text: &Text<'_>) -> Result<Action> {
    let loads = name.starts_with("load_");
    let (result, vector, data, scalar) = match text.operands[..] {
        [data, vector, scalar] if loads => (None, vector, data, scalar),
        [vector, data, scalar] => (None, vector, data, scalar),
        [result, vector, data, scalar] => (Some(result), vector, data, scalar),
        _ => return Err(Fault::Unknown),
    };
    let (constant, private) = (offset(text), unit == "scratch");
    access(name, data, result, move |wave: &Wave, lane, piece: u32, _| {
        let base = wave.read(&vector, lane).wrapping_add(wave.read(&scalar, 0));
        let address = base.wrapping_add_signed(constant + i64::from(piece));
        Ok(if private { Location::Scratch(address as u32) } else { Location::Memory(address) })
    })
}

fn access(
    name: &str,
    data: Operand,
    returned: Option<Operand>,
    locate: impl Locate,
) -> Result<Action> {
    match name.split_once('_') {
        Some(("load", suffix)) => load_into(data, Shape::parse(suffix)?, locate),
        Some(("store", suffix)) => store_from(&[data], Shape::parse(suffix)?, locate),
        Some(("atomic", kind)) => atomic(atomic_kind(kind)?, &[data], returned, locate),
        _ => Err(Fault::Unknown),
    }
}
