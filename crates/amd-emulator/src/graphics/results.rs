//! Reads the exports of a fragment wave in the formats that the metadata gives.

use super::{ColourTarget, State, require};
use crate::pal::Node;
use crate::ports::{Export, Target};
use crate::wave::{GARBAGE, Wave};
use crate::{Error, Generation, Numeric};
use half::f16;

/// How the channels of an export hold four components, numbered as in the metadata.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Packing {
    Red = 1,
    RedGreen,
    RedAlpha,
    Float16,
    Unorm16,
    Snorm16,
    Uint16,
    Sint16,
    Whole,
}

impl Packing {
    /// `None` for a target that is not exported.
    fn of(format: &Node) -> Option<Self> {
        use Packing::*;
        let all = [Red, RedGreen, RedAlpha, Float16, Unorm16, Snorm16, Uint16, Sint16, Whole];
        all.into_iter().find(|&packing| packing as u32 == format.number())
    }

    fn has_pairs(self) -> bool {
        (Self::Float16..=Self::Sint16).contains(&self)
    }

    fn unpack(self, [x, y, z, w]: [u32; 4]) -> [u32; 4] {
        let pairs = |widen: fn(u16) -> u32| [x, x >> 16, y, y >> 16].map(|half| widen(half as u16));
        match self {
            Self::Red => [x, GARBAGE, GARBAGE, GARBAGE],
            Self::RedGreen => [x, y, GARBAGE, GARBAGE],
            Self::RedAlpha => [x, GARBAGE, GARBAGE, y],
            Self::Float16 => pairs(|half| f16::from_bits(half).to_f32().to_bits()),
            Self::Unorm16 => pairs(|half| (f32::from(half) / 65535.0).to_bits()),
            Self::Snorm16 => pairs(|half| (f32::from(half as i16) / 32767.0).max(-1.0).to_bits()),
            Self::Uint16 => pairs(u32::from),
            Self::Sint16 => pairs(|half| half as i16 as u32),
            Self::Whole => [x, y, z, w],
        }
    }

    /// Whether it carries the kind of number that a target has, and all of its precision.
    fn suits(self, colour: &ColourTarget) -> bool {
        let format = colour.image.texels.format;
        let widest = format.widths.iter().copied().max().unwrap_or(0);
        match (self, format.numeric) {
            (Self::Float16, Numeric::Float)
            | (Self::Uint16, Numeric::Uint)
            | (Self::Sint16, Numeric::Sint) => widest <= 16,
            (Self::Float16, _) => !format.is_integer() && widest <= 10,
            (Self::Unorm16, Numeric::Unorm) | (Self::Snorm16, Numeric::Snorm) => !colour.blends(),
            _ => !self.has_pairs(),
        }
    }
}

/// What a shader says of a fragment beside its colours.
#[derive(Default)]
pub struct Fragment {
    pub depth: Option<f32>,
    pub stencil: Option<u8>,
    mask: Option<u8>,
}

impl Fragment {
    /// The samples that it keeps.
    pub fn samples(&self) -> u8 {
        self.mask.unwrap_or(u8::MAX)
    }
}

/// What the metadata says that a fragment shader exports.
pub struct Results {
    /// The format of each export of colour, and last that of depth.
    packings: [Option<Packing>; 9],
    /// For each export of colour in turn: its location, and the components that the shader has.
    outputs: Vec<(usize, u32)>,
    /// Whether the export of depth holds depth, a stencil reference and a sample mask.
    depth_parts: [bool; 3],
    kills: bool,
    is_gfx10: bool,
}

const DEPTH: usize = 8;

fn fault(reason: impl Into<String>) -> Error {
    Error::Export { stage: "fragment", reason: reason.into() }
}

impl Results {
    pub fn new(registers: &Node, generation: Generation) -> Result<Self, Error> {
        let packings = std::array::from_fn(|index| match index {
            DEPTH => Packing::of(&registers[".spi_shader_z_format"]),
            _ => Packing::of(
                &registers[".spi_shader_col_format"][&format!(".col_{index}_export_format")],
            ),
        });
        let components =
            |location| registers[".cb_shader_mask"][&format!(".output{location}_enable")].number();
        let outputs = (0..DEPTH).map(|location| (location, components(location)));
        let outputs: Vec<_> = outputs.filter(|output| output.1 != 0).collect();
        require(
            packings[..outputs.len()].iter().all(Option::is_some),
            "`.cb_shader_mask` has more targets than `.spi_shader_col_format` starts with",
        )?;
        let control = &registers[".db_shader_control"];
        let depth_parts =
            [".z_export_enable", ".stencil_test_val_export_enable", ".mask_export_enable"]
                .map(|key| control[key].flag());
        require(
            packings[DEPTH].is_some() || depth_parts == [false; 3],
            "`.spi_shader_z_format` is missing",
        )?;
        let (kills, is_gfx10) = (control[".kill_enable"].flag(), generation == Generation::Rdna2);
        Ok(Self { packings, outputs, depth_parts, kills, is_gfx10 })
    }

    /// Whether the tests of depth and stencil must wait for the shader.
    pub fn affect_tests(&self) -> bool {
        self.kills || self.depth_parts.contains(&true)
    }

    pub fn check(&self, state: &State) -> Result<(), Error> {
        for (&(location, _), packing) in
            self.outputs.iter().zip(self.packings.into_iter().flatten())
        {
            if state.colours.iter().any(|it| it.location == location && !packing.suits(it)) {
                return Err(Error::Draw(format!(
                    "the export format {packing:?} does not suit target {location}"
                )));
            }
        }
        Ok(())
    }

    /// The exports of a wave that started with the lanes `started`.
    pub fn read<'r>(
        &'r self,
        wave: &'r Wave,
        started: u64,
        state: &State,
    ) -> Result<Exported<'r>, Error> {
        let has_two_sources = state.colours.iter().any(ColourTarget::has_second_source);
        let is_interleaved = has_two_sources && !self.is_gfx10;
        let mut exported = Exported {
            results: self,
            exports: [None; 9],
            survivors: started,
            has_two_sources,
            is_interleaved,
        };
        // With no room for any export, hardware skips them all, and so cannot kill.
        if self.packings == [None; 9] {
            return Ok(exported);
        }
        if wave.exports.iter().position(|export| export.done)
            != Some(wave.exports.len().wrapping_sub(1))
        {
            return Err(fault("does not mark just its last export `done`"));
        }
        let mut masks =
            wave.exports.iter().filter(|it| it.tells_coverage).map(|it| it.lanes & started);
        exported.survivors = masks.next_back().ok_or_else(|| fault("has no export with `vm`"))?;
        if exported.survivors != started && !self.kills {
            return Err(fault("kills fragments without `.kill_enable`"));
        } else if !self.is_gfx10 && masks.any(|mask| mask != exported.survivors) {
            return Err(fault("kills fragments after its first export"));
        }
        for (order, export) in wave.exports.iter().enumerate() {
            if let Some(index) = self.index(export, order, is_interleaved)?
                && exported.exports[index].replace(export).is_some()
            {
                return Err(fault(format!("exports {:?} twice", export.target)));
            }
        }
        let mut due = (0..self.outputs.len()).chain(self.packings[DEPTH].map(|_| DEPTH));
        let lanes = |index: usize| exported.exports[index].map_or(0, |export| export.lanes);
        match due.find(|&index| exported.survivors & !lanes(index) != 0) {
            Some(index) => {
                Err(fault(format!("does not export target {index} for all its fragments")))
            }
            None => Ok(exported),
        }
    }

    /// The index of an export's format. `None` if it only tells which fragments live.
    fn index(
        &self,
        export: &Export,
        order: usize,
        is_interleaved: bool,
    ) -> Result<Option<usize>, Error> {
        let index = match export.target {
            Target::Colour(index) if !is_interleaved || export.is_empty => index,
            Target::Sources(index) if is_interleaved => index,
            Target::Colour(_) | Target::Sources(_) => {
                return Err(fault("exports otherwise than blending has sources"));
            }
            Target::Depth if order == 0 || self.is_gfx10 => DEPTH,
            Target::Depth => return Err(fault("exports depth after a colour")),
            _ => return Ok(None),
        };
        match self.packings[index] {
            _ if export.is_empty => Ok(self.packings[index].map(|_| index)),
            Some(packing) if !self.is_gfx10 || packing.has_pairs() == export.compressed => {
                Ok(Some(index))
            }
            packing => Err(fault(format!(
                "exports {:?} otherwise than its format, {packing:?}",
                export.target
            ))),
        }
    }
}

/// The results of one wave.
pub struct Exported<'e> {
    results: &'e Results,
    exports: [Option<&'e Export>; 9],
    /// The lanes whose fragments live.
    pub survivors: u64,
    has_two_sources: bool,
    /// Whether each pair of lanes has swapped the second source of one for the first of the other.
    is_interleaved: bool,
}

impl Exported<'_> {
    fn components(&self, index: usize, lane: usize) -> Option<[u32; 4]> {
        let (export, lane) = if self.is_interleaved && index < 2 {
            (lane % 2, lane & !1 | index)
        } else {
            (index, lane)
        };
        Some(self.results.packings[index]?.unpack(self.exports[export]?.lane(lane)))
    }

    pub fn fragment(&self, lane: usize) -> Fragment {
        let values = self.components(DEPTH, lane).unwrap_or([GARBAGE; 4]);
        let part = |index: usize| self.results.depth_parts[index].then_some(values[index]);
        let byte = |index| part(index).map(|value| value as u8);
        Fragment { depth: part(0).map(f32::from_bits), stencil: byte(1), mask: byte(2) }
    }

    /// The first and the second source of a target. `None` if the shader has no such output.
    pub fn sources(&self, location: usize, lane: usize) -> Option<[[u32; 4]; 2]> {
        let second = self.has_two_sources.then(|| self.colour(1, lane)).flatten();
        Some([self.colour(location, lane)?, second.unwrap_or([GARBAGE; 4])])
    }

    /// Components that the shader lacks are garbage.
    fn colour(&self, location: usize, lane: usize) -> Option<[u32; 4]> {
        let index = self.results.outputs.iter().position(|output| output.0 == location)?;
        let (values, enabled) = (self.components(index, lane)?, self.results.outputs[index].1);
        Some([0, 1, 2, 3].map(|at| if enabled >> at & 1 == 1 { values[at] } else { GARBAGE }))
    }
}
