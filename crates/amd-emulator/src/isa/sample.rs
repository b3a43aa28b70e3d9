//! Sampling and gathering, by Vulkan's formulas in 32-bit floats. The hardware's weights have
//! fewer bits. Cubes are left out, since filtering across their seams is not documented.

use super::image::{Slot, address_operands, coordinates};
use super::texel_data::Data;
use super::{Action, Machine};
use crate::descriptor::Image;
use crate::error::{Fault, Result};
use crate::float::is_among;
use crate::syntax::Text;
use crate::wave::{Wave, lanes};
use crate::{Memory, Sampler};

/// The address registers of an instruction, by what they hold.
struct Layout {
    offset: Option<Slot>,
    bias: Option<Slot>,
    reference: Option<Slot>,
    /// The derivatives of each axis along x, then along y.
    gradients: Vec<Slot>,
    position: Vec<Slot>,
    layer: Option<Slot>,
    lod: Option<Slot>,
    min_lod: Option<Slot>,
    /// Whether the positions of the quad give the level of detail.
    is_implicit: bool,
}

impl Layout {
    /// The parts of the mnemonic say which registers there are.
    fn parse(name: &str, text: &Text<'_>, registers: Vec<usize>) -> Result<Self> {
        let has = |part| name.split('_').any(|found| found == part);
        let dimension = text.modifier("dim").unwrap_or_default();
        if dimension.ends_with("CUBE") {
            return Err(Fault::CubeSampling);
        }
        let is_implicit = !(has("l") || has("lz") || has("d"));
        let layered = dimension.ends_with("ARRAY");
        let axes = coordinates(text)?.len() - usize::from(layered);
        let mut registers = registers.into_iter();
        let mut take = |count, packed| Slot::take(&mut registers, count, packed);
        let [offset, bias, reference] = [("o", false), ("b", text.has("a16")), ("c", false)]
            .map(|(part, packed)| take(has(part).into(), packed).pop());
        let gradients =
            [(); 2].map(|()| take(if has("d") { axes } else { 0 }, has("g16"))).concat();
        let extras = [layered, has("l"), has("cl")];
        let mut position =
            take(axes + extras.iter().filter(|&&given| given).count(), text.has("a16"));
        let mut rest = position.split_off(axes.min(position.len())).into_iter();
        let [layer, lod, min_lod] = extras.map(|given| given.then(|| rest.next()).flatten());
        Ok(Self { offset, bias, reference, gradients, position, layer, lod, min_lod, is_implicit })
    }
}

/// One lane's request.
struct Lookup<'l> {
    layout: &'l Layout,
    wave: &'l Wave,
    lane: usize,
    image: Image,
    sampler: Sampler,
}

impl Lookup<'_> {
    fn float(&self, slot: Slot) -> f32 {
        slot.float(self.wave, self.lane)
    }

    /// The level of detail for the derivatives of the position along one direction.
    fn lod_of(&self, derivatives: impl Iterator<Item = f32>) -> f32 {
        let texels = derivatives.zip(self.image.extent).map(|(change, size)| change * size as f32);
        texels.fold(0.0, f32::hypot).log2()
    }

    fn lod(&self) -> f32 {
        if self.layout.is_implicit {
            return self.limit(self.quad_lod() + self.layout.bias.map_or(0.0, |it| self.float(it)));
        }
        let along = |slots: &[Slot]| self.lod_of(slots.iter().map(|&slot| self.float(slot)));
        let steepest =
            self.layout.gradients.chunks(self.layout.position.len()).map(along).reduce(f32::max);
        self.limit(self.layout.lod.map(|lod| self.float(lod)).or(steepest).unwrap_or(0.0))
    }

    /// From the registers of the quad's lanes, whether or not those are on.
    fn quad_lod(&self) -> f32 {
        let first = self.lane & !3;
        let toward = |other| {
            let change = |slot: &Slot| slot.float(self.wave, other) - slot.float(self.wave, first);
            self.lod_of(self.layout.position.iter().map(change))
        };
        toward(first + 1).max(toward(first + 2))
    }

    /// The level that the positions of the lane's quad lead to, and their level of detail.
    fn query(&self) -> [u32; 4] {
        let lod = self.quad_lod();
        let depth = self.limit(lod).min((self.image.levels - 1) as f32);
        let level = if self.sampler.blend_levels { depth } else { depth.round() };
        [level, lod + self.sampler.lod_bias, 0.0, 0.0].map(f32::to_bits)
    }

    /// A level of detail with the sampler's bias, and within its range.
    fn limit(&self, lod: f32) -> f32 {
        let floor = self.layout.min_lod.map_or(0.0, |lod| self.float(lod));
        let [lowest, highest] = self.sampler.lod_range;
        (lod + self.sampler.lod_bias).max(floor).max(lowest).min(highest)
    }

    /// The position within a level, in texels. Axes that the image lacks are at a texel's centre.
    fn position(&self, level: u32) -> [f32; 3] {
        let offsets = self.layout.offset.map_or(0, |offsets| offsets.integer(self.wave, self.lane));
        let mut position = [0.5; 3];
        for (axis, &slot) in self.layout.position.iter().enumerate() {
            let scale =
                if self.sampler.unnormalized { 1 } else { self.image.level_extent(level)[axis] };
            let six_bits = (offsets.to_le_bytes()[axis] << 2) as i8 >> 2;
            position[axis] = self.float(slot) * scale as f32 + f32::from(six_bits);
        }
        position
    }

    /// A texel, or the outcome of comparing with it.
    fn texel(&self, memory: &mut Memory, indices: [i64; 3], level: u32) -> Result<[u32; 4]> {
        let (image, extent) = (&self.image, self.image.level_extent(level));
        let [x, y, z] =
            [0, 1, 2].map(|axis| self.sampler.wraps[axis].apply(indices[axis], extent[axis]));
        let layer = self
            .layout
            .layer
            .map(|layer| (self.float(layer).round_ties_even() as u32).min(extent[2] - 1));
        let address =
            x.zip(y).zip(layer.or(z)).and_then(|((x, y), z)| image.locate([x, y, z], 0, level));
        let texel =
            match address {
                Some(address) => {
                    image.texels.read(Some(memory.bytes(address, image.texels.format.bytes())?))
                }
                None => image.texels.select([2, 2, 2, 1].map(|from| {
                    image.texels.format.one() * u32::from(self.sampler.border >= from)
                })),
            };
        Ok(self.layout.reference.map_or(texel, |reference| {
            let order = self.float(reference).partial_cmp(&f32::from_bits(texel[0]));
            [f32::from(is_among(order, self.sampler.comparison)).to_bits(); 4]
        }))
    }

    /// The texels of one level that count, with their weights.
    fn footprint(&self, level: u32, linear: bool) -> Vec<([i64; 3], f32)> {
        let position = self.position(level);
        if !linear {
            return vec![(position.map(|at| at.floor() as i64), 1.0)];
        }
        let corner = |corner: usize| {
            let steps =
                [0, 1, 2].map(|axis| (position[axis] - 0.5).floor() + (corner >> axis & 1) as f32);
            let weights = [0, 1, 2].map(|axis| 1.0 - (position[axis] - 0.5 - steps[axis]).abs());
            (steps.map(|step| step as i64), weights.iter().product())
        };
        (0..8).map(corner).collect()
    }

    fn sample(&self, memory: &mut Memory) -> Result<[u32; 4]> {
        let (sampler, lod) = (&self.sampler, self.lod());
        let linear = if lod > 0.0 { sampler.minify_linearly } else { sampler.magnify_linearly };
        let lod = lod.min((self.image.levels - 1) as f32);
        let lod = if sampler.blend_levels { lod } else { (lod - 0.5).ceil() };
        let mut taps = Vec::new();
        for (level, share) in [(lod as u32, 1.0 - lod.fract()), (lod.ceil() as u32, lod.fract())] {
            for (indices, weight) in self.footprint(level, linear) {
                if weight * share > 0.0 {
                    taps.push((self.texel(memory, indices, level)?, weight * share));
                }
            }
        }
        // The hardware's weights add up to exactly 1, so equal texels come through unchanged.
        let total: f64 = taps.iter().map(|&(_, weight)| f64::from(weight)).sum();
        let blend = |channel: usize| {
            let share = |&(texel, weight): &([u32; 4], f32)| {
                f64::from(f32::from_bits(texel[channel])) * f64::from(weight)
            };
            (taps.iter().map(share).sum::<f64>() / total) as f32
        };
        // A single texel keeps its bits, which may be those of integers.
        Ok(if let [(texel, _)] = taps[..] {
            texel
        } else {
            [0, 1, 2, 3].map(blend).map(f32::to_bits)
        })
    }

    fn gather(&self, memory: &mut Memory, channel: usize) -> Result<[u32; 4]> {
        if self.sampler.truncate {
            return Err(Fault::Descriptor("a gather with truncated coordinates"));
        }
        let level = (self.lod().round() as u32).min(self.image.levels - 1);
        let corners = self.footprint(level, true);
        let mut pick = |corner: usize| {
            self.texel(memory, corners[corner].0, level).map(|texel| texel[channel])
        };
        Ok([pick(2)?, pick(3)?, pick(1)?, pick(0)?])
    }
}

pub fn decode(name: &str, text: &Text<'_>, data: Data) -> Result<Action> {
    let (registers, descriptors) = address_operands(text)?;
    let [image, sampler] = descriptors[..] else { return Err(Fault::Unknown) };
    let layout = Layout::parse(name, text, registers)?;
    let (gathers, unnormalized) = (name.starts_with("gather4"), text.has("unorm"));
    let queries = name == "get_lod";
    let results = if gathers { data.with_all_components() } else { data };
    Ok(Box::new(move |Machine { wave, memory, .. }| {
        if wave.exec() == 0 {
            return Ok(());
        }
        let mut sampler = Sampler::from_descriptor(wave.generation, wave.descriptor(sampler))?;
        sampler.unnormalized |= unnormalized;
        let image = Image::from_descriptor(wave.generation, wave.descriptor(image))?;
        let look_up = |lane| {
            let Some(image) = image else { return Ok((lane, None)) };
            let lookup = Lookup { layout: &layout, wave, lane, image, sampler };
            let values = match () {
                () if queries => lookup.query(),
                () if gathers => {
                    lookup.gather(memory, data.components.trailing_zeros() as usize % 4)?
                }
                () => lookup.sample(memory)?,
            };
            Ok((lane, Some((image.texels.format, values))))
        };
        // A lane reads the registers of its quad, so all lanes look before any is written.
        for (lane, values) in lanes(wave.exec()).map(look_up).collect::<Result<Vec<_>>>()? {
            results.deliver(wave, lane, values);
        }
        Ok(())
    }))
}
