//! Estimates the sectors of global memory that a warp touches, for each way to fill it.

use super::steps::{Id, Step, Steps};
use crate::backend::nvptx::{buffer, costs};
use crate::ir::{Call, Cfg, Footprint, Region, Space, Value};

/// The least that the cache moves.
const SECTOR_BYTES: u64 = 32;

pub struct Traffic<'a, 'c> {
    cfg: &'a Cfg<'c>,
    accesses: Vec<Access<'c>>,
    /// The id that differs between neighbouring lanes, as the shader has them.
    fastest: Id,
    /// For each id that has been asked for, the bytes by which it moves each access.
    steps: Vec<(Id, Vec<u64>)>,
}

struct Access<'c> {
    position: Value<'c>,
    /// The bytes that `position` counts.
    unit: u64,
    bytes: u64,
    weight: u64,
    writes: bool,
}

impl<'a, 'c> Traffic<'a, 'c> {
    pub fn new(cfg: &'a Cfg<'c>, fastest: Id, is_robust: bool) -> Self {
        let access = |instruction| {
            let footprint = Footprint::of(instruction)?;
            let (unit, ty) = match (footprint.region, Call::of(instruction)) {
                (Region::Space(Space::GLOBAL), None) => (1, instruction.moved_type()),
                (Region::Buffer(_), Some(call)) => {
                    let unit =
                        if is_robust { 1 } else { buffer::unit_of(call, instruction).ok()? };
                    (unit, buffer::moved_type(call, instruction))
                }
                _ => return None,
            };
            // No store stays in the first-level cache.
            let weight = runs(cfg, cfg.block_of(instruction)?) << u32::from(footprint.writes());
            let (unit, bytes) = (unit.into(), ty.bytes().into());
            Some(Access {
                position: footprint.position,
                unit,
                bytes,
                weight,
                writes: footprint.writes(),
            })
        };
        let accesses = cfg.instructions().filter_map(access).collect();
        Self { cfg, accesses, fastest, steps: Vec::new() }
    }

    /// Whether some access has a sector for each lane.
    pub fn is_scattered(&mut self) -> bool {
        self.steps_of(self.fastest).iter().any(|&step| step >= SECTOR_BYTES)
    }

    /// For a warp that has so many values of each of two ids.
    pub fn sectors(&mut self, warp: [(Id, u32); 2]) -> u64 {
        let warp = warp.map(|(id, count)| (self.steps_of(id).to_vec(), u64::from(count)));
        let of_access = |(index, access): (usize, &Access<'c>)| {
            let (mut parts, mut bytes) = (1, access.bytes);
            for (steps, count) in &warp {
                match steps[index] {
                    SECTOR_BYTES.. => parts *= count,
                    step => bytes += step * (count - 1),
                }
            }
            access.weight * parts * bytes.div_ceil(SECTOR_BYTES)
        };
        self.accesses.iter().enumerate().map(of_access).sum()
    }

    /// The sectors that take as long as the instructions do.
    pub fn arithmetic(&self) -> u64 {
        let blocks = self.cfg.blocks.iter().enumerate();
        let run =
            blocks.map(|(at, block)| runs(self.cfg, at) * block.instructions().count() as u64);
        run.sum::<u64>() / costs::INSTRUCTIONS_A_SECTOR
    }

    fn steps_of(&mut self, id: Id) -> &[u64] {
        let known = self.steps.iter().position(|(own, _)| *own == id).unwrap_or_else(|| {
            let steps = Steps::new(self.cfg, id);
            let in_bytes = |access: &Access<'c>| match steps.of(access.position).times(access.unit)
            {
                // Two invocations do not store to one place, so a branch lets only one of them.
                Step::Of(0) if access.writes && id != self.fastest => SECTOR_BYTES,
                Step::Of(bytes) => bytes,
                // Its author will have had the usual order in mind.
                Step::Unknown if id == self.fastest => access.bytes,
                Step::Far | Step::Unknown => SECTOR_BYTES,
            };
            self.steps.push((id, self.accesses.iter().map(in_bytes).collect()));
            self.steps.len() - 1
        });
        &self.steps[known].1
    }
}

fn runs(cfg: &Cfg<'_>, block: usize) -> u64 {
    costs::ROUNDS_OF_A_LOOP.pow(cfg.loops_around(block).take(3).count() as u32)
}
