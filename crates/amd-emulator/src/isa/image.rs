//! Image loads, stores, atomics and queries, and the formatted accesses of texel buffers.

use super::operation::Type;
use super::texel_data::Data;
use super::transfer::{Location, atomic, each_lane, registers};
use super::{Action, sample};
use crate::descriptor::{Image, ImageKind, Texels};
use crate::error::{Fault, Result};
use crate::float::widen;
use crate::syntax::{Operand, Text};
use crate::wave::Wave;

/// Where a lane's texel is, and its format.
pub struct Texel {
    pub texels: Texels,
    pub location: Location,
}

/// Finds a lane's texel. `None` stands for the null descriptor.
pub trait Find: Fn(&Wave, usize) -> Result<Option<Texel>> + Send + 'static {}
impl<F: Fn(&Wave, usize) -> Result<Option<Texel>> + Send + 'static> Find for F {}

/// What an address register means, as an index into [`Address::values`].
#[derive(Clone, Copy)]
pub enum Role {
    X,
    Y,
    Slice,
    Sample,
    Level,
}

/// Where one part of an address is: in a whole register, or in its low or high half.
#[derive(Clone, Copy)]
pub struct Slot {
    register: usize,
    half: Option<u32>,
}

impl Slot {
    /// Takes the registers of `count` parts, which go two to a register if they are `packed`.
    pub fn take(
        registers: &mut impl Iterator<Item = usize>,
        count: usize,
        packed: bool,
    ) -> Vec<Self> {
        let halves: &[_] = if packed { &[Some(0), Some(1)] } else { &[None] };
        let slots =
            registers.flat_map(|register| halves.iter().map(move |&half| Self { register, half }));
        slots.take(count).collect()
    }

    pub fn integer(self, wave: &Wave, lane: usize) -> u32 {
        let dword = wave.vgprs[self.register][lane];
        self.half.map_or(dword, |half| dword >> (16 * half) & 0xffff)
    }

    pub fn float(self, wave: &Wave, lane: usize) -> f32 {
        widen(self.integer(wave, lane).into(), if self.half.is_some() { 16 } else { 32 }) as f32
    }
}

struct Address {
    descriptor: usize,
    slots: Vec<(Slot, Role)>,
}

impl Address {
    fn parse(text: &Text<'_>, roles: &[Role]) -> Result<Self> {
        let (registers, descriptors) = address_operands(text)?;
        let descriptor = *descriptors.first().ok_or(Fault::Unknown)?;
        let slots = Slot::take(&mut registers.into_iter(), roles.len(), text.has("a16"));
        Ok(Self { descriptor, slots: slots.into_iter().zip(roles.iter().copied()).collect() })
    }

    fn image(&self, wave: &Wave) -> Result<Option<Image>> {
        Image::from_descriptor(wave.generation, wave.descriptor(self.descriptor))
    }

    fn values(&self, wave: &Wave, lane: usize) -> [u32; 5] {
        let mut values = [0; 5];
        self.slots
            .iter()
            .for_each(|&(slot, role)| values[role as usize] = slot.integer(wave, lane));
        values
    }

    fn texel(&self, wave: &Wave, lane: usize) -> Result<Option<Texel>> {
        let [x, y, slice, sample, level] = self.values(wave, lane);
        Ok(self.image(wave)?.map(|image| {
            let address = image.locate([x, y, slice], sample, level);
            Texel {
                texels: image.texels,
                location: address.map_or(Location::OutOfBounds, Location::Memory),
            }
        }))
    }
}

/// The address registers, and the first register of each descriptor.
pub fn address_operands(text: &Text<'_>) -> Result<(Vec<usize>, Vec<usize>)> {
    let operands = text.operands.iter().skip(1).copied();
    let (vectors, scalars): (Vec<_>, Vec<_>) =
        operands.partition(|operand| operand.vector().is_ok());
    Ok((registers(&vectors)?, scalars.into_iter().map(Operand::scalar).collect::<Result<_>>()?))
}

pub fn coordinates(text: &Text<'_>) -> Result<&'static [Role]> {
    use Role::*;
    Ok(match text.modifier("dim").and_then(|dim| dim.strip_prefix("SQ_RSRC_IMG_")) {
        Some("1D") => &[X],
        Some("1D_ARRAY") => &[X, Slice],
        Some("2D") => &[X, Y],
        Some("3D" | "CUBE" | "2D_ARRAY") => &[X, Y, Slice],
        Some("2D_MSAA") => &[X, Y, Sample],
        Some("2D_MSAA_ARRAY") => &[X, Y, Slice, Sample],
        _ => return Err(Fault::Unknown),
    })
}

pub fn decode(name: &str, text: &Text<'_>) -> Result<Action> {
    let data = Data::of_image(text)?;
    if name.starts_with("sample") || name.starts_with("gather4") || name == "get_lod" {
        return sample::decode(name, text, data);
    }
    if name == "get_resinfo" {
        return query(data, Address::parse(text, &[Role::Level])?);
    }
    let level: &[Role] = if name.ends_with("_mip") { &[Role::Level] } else { &[] };
    let address = Address::parse(text, &[coordinates(text)?, level].concat())?;
    let find = move |wave: &Wave, lane| address.texel(wave, lane);
    match name {
        "load" | "load_mip" => load(data, find),
        "store" | "store_mip" => store(data, find),
        _ => {
            let stem = name.strip_prefix("atomic_").ok_or(Fault::Unknown)?;
            let width = 32 * data.components.count_ones() / if stem == "cmpswap" { 2 } else { 1 };
            let kind = match stem {
                _ if width != 32 && width != 64 => return Err(Fault::Unknown),
                "smin" | "smax" => (&stem[1..], Type::Signed(width)),
                "fmin" | "fmax" | "fadd" => (&stem[1..], Type::Float(width)),
                _ => (stem.trim_start_matches('u'), Type::Unsigned(width)),
            };
            let data = text.operand(0)?;
            atomic(kind, &[data], text.returns().then_some(data), move |wave: &Wave, lane, _, _| {
                Ok(find(wave, lane)?.map_or(Location::OutOfBounds, |texel| texel.location))
            })
        }
    }
}

pub fn load(data: Data, find: impl Find) -> Result<Action> {
    each_lane(move |machine, lane| {
        let found = find(machine.wave, lane)?;
        let read = |Texel { texels, location }| {
            Ok((texels.format, texels.read(machine.bytes(location, lane, texels.format.bytes())?)))
        };
        let texel = found.map(read).transpose()?;
        data.deliver(machine.wave, lane, texel);
        Ok(())
    })
}

pub fn store(data: Data, find: impl Find) -> Result<Action> {
    each_lane(move |machine, lane| {
        let Some(Texel { texels, location }) = find(machine.wave, lane)? else { return Ok(()) };
        let values = data.collect(machine.wave, lane, texels.format);
        if let Some(texel) = machine.bytes(location, lane, texels.format.bytes())? {
            texels.write(values, texel);
        }
        Ok(())
    })
}

fn query(data: Data, address: Address) -> Result<Action> {
    each_lane(move |machine, lane| {
        let level = address.values(machine.wave, lane)[Role::Level as usize];
        let sizes = address.image(machine.wave)?.map(|image| {
            let [width, height, slices] =
                if level < image.levels { image.level_extent(level) } else { [0; 3] };
            let second = if image.kind == ImageKind::D1Array { slices } else { height };
            (image.texels.format, [width, second, slices, image.levels])
        });
        data.deliver(machine.wave, lane, sizes);
        Ok(())
    })
}
