//! Starts the waves of a compute shader and takes turns between them.
//!
//! All waves that have started run in short slices, so that one may spin on a value that another
//! writes. Two workgroups run at once, and more join them while none ends, as they may be waiting
//! for a later one.

use crate::Generation;
use crate::error::Error;
use crate::memory::Memory;
use crate::program::{Allocation, Code, Group, Program, Stage};
use crate::syntax::{EXEC, TTMP};
use crate::wave::{GARBAGE, Wave, first_lanes};
use std::ops::Range;

/// The workgroups that are always running, so that locks between them are contended.
const MIN_RUNNING_GROUPS: usize = 2;
/// The rounds of slices in which no workgroup ends, after which one more starts.
const PATIENCE_ROUNDS: u32 = 16;
const MAX_RUNNING_WAVES: usize = 256;
const MAX_INVOCATIONS: u64 = 1024;
const MAX_USER_SGPRS: usize = 16;

/// What a driver writes to the dispatch registers.
#[derive(Debug, Clone)]
pub struct Setup {
    /// What each wave and workgroup gets.
    pub allocation: Allocation,
    /// Invocations in a workgroup along x, y and z.
    pub workgroup_size: [u32; 3],
    /// Which workgroup ids follow the user SGPRs, or on gfx12 are in trap registers.
    pub workgroup_ids: [bool; 3],
    /// Whether the wave's index and the number of waves follow those.
    pub group_info: bool,
    /// How many axes of the local id a wave gets, from 1 to 3.
    pub local_ids: usize,
}

impl Setup {
    fn invocations(&self) -> u64 {
        self.workgroup_size.iter().fold(1, |total, &size| total.saturating_mul(size.into()))
    }

    fn waves(&self) -> usize {
        (self.invocations() as usize).div_ceil(self.allocation.wave_size)
    }

    fn check(&self) -> Result<(), Error> {
        let fits = (1..=MAX_INVOCATIONS).contains(&self.invocations())
            && (1..=3).contains(&self.local_ids);
        fits.then_some(()).ok_or_else(|| Error::Load(format!("the hardware cannot run {self:?}")))
    }

    /// A register for each axis on gfx10. Later, `v0` has ten bits for each.
    fn give_local_id(&self, wave: &mut Wave, lane: usize, index: u32) {
        let [width, height, _] = self.workgroup_size;
        let axes = [index % width, index / width % height, index / width / height];
        let axes = &axes[..self.local_ids];
        match wave.generation {
            Generation::Rdna2 => wave.set_vector(0, lane, axes),
            _ => wave.vgprs[0][lane] = axes.iter().rev().fold(0, |all, axis| all << 10 | axis),
        }
    }

    /// The ids of the wave at `index` in the workgroup `group`, which follow the user SGPRs.
    fn give_group_ids(&self, wave: &mut Wave, index: u32, group: [u32; 3]) -> Vec<u32> {
        let [x, y, z] = [0, 1, 2].map(|axis| self.workgroup_ids[axis].then_some(group[axis]));
        let mut values = Vec::new();
        if wave.generation == Generation::Rdna4 {
            wave.sgprs[TTMP + 7] = z.unwrap_or(0) << 16 | y.unwrap_or(GARBAGE) & 0xffff;
            wave.sgprs[TTMP + 8] = index << 25;
            wave.sgprs[TTMP + 9] = x.unwrap_or(GARBAGE);
        } else {
            values.extend([x, y, z].into_iter().flatten());
        }
        let info = u32::from(index == 0) << 31 | index << 20 | self.waves() as u32;
        values.extend(self.group_info.then_some(info));
        values
    }
}

/// Machine code in memory, ready to be dispatched.
pub struct Kernel {
    setup: Setup,
    program: Program,
}

impl Kernel {
    /// Prepares the code at the addresses `code`, which starts with its entry point.
    pub fn new(code: Range<u64>, setup: Setup) -> Result<Self, Error> {
        Self::with_entry(Code { entry: code.start, range: code }, setup)
    }

    pub(crate) fn with_entry(code: Code, setup: Setup) -> Result<Self, Error> {
        setup.check()?;
        Ok(Self { program: Program::new(code, Stage::Compute, setup.allocation)?, setup })
    }

    pub(crate) fn resize_workgroups(&mut self, size: [u32; 3]) -> Result<(), Error> {
        self.setup.workgroup_size = size;
        self.setup.check()
    }

    /// Runs `groups` workgroups along x, y and z to their end.
    pub fn dispatch(
        &mut self,
        memory: &mut Memory,
        user_sgprs: &[u32],
        groups: [u32; 3],
    ) -> Result<(), Error> {
        if user_sgprs.len() > MAX_USER_SGPRS {
            return Err(Error::Load(format!("{} user SGPRs are too many", user_sgprs.len())));
        }
        let [width, height, depth] = groups;
        let rows = (0..depth).flat_map(|z| (0..height).map(move |y| (y, z)));
        let mut waiting = rows.flat_map(|(y, z)| (0..width).map(move |x| [x, y, z]));
        let (mut running, mut rounds_without_end) = (Vec::new(), 0);
        loop {
            let has_room = (running.len() + 1) * self.setup.waves() <= MAX_RUNNING_WAVES;
            let is_stalled = rounds_without_end >= PATIENCE_ROUNDS;
            if (running.len() < MIN_RUNNING_GROUPS || is_stalled && has_room)
                && let Some(id) = waiting.next()
            {
                running.push(self.start_workgroup(user_sgprs, id));
                rounds_without_end = 0;
                continue;
            }
            let count = running.len();
            if count == 0 {
                return Ok(());
            }
            running.iter_mut().try_for_each(|group| self.program.run_round(memory, group))?;
            running.retain(|group| !group.has_ended());
            rounds_without_end = if running.len() < count { 0 } else { rounds_without_end + 1 };
        }
    }

    fn start_workgroup(&self, user_sgprs: &[u32], id: [u32; 3]) -> Group {
        let waves = (0..self.setup.waves()).map(|index| self.start_wave(index, user_sgprs, id));
        self.program.new_group(waves.collect())
    }

    fn start_wave(&self, index: usize, user_sgprs: &[u32], group: [u32; 3]) -> Wave {
        let (setup, mut wave) = (&self.setup, self.program.new_wave());
        let mut sgprs = user_sgprs.to_vec();
        sgprs.extend(setup.give_group_ids(&mut wave, index as u32, group));
        sgprs.extend(self.program.place_scratch(&mut wave, index as u32));
        wave.sgprs[..sgprs.len()].copy_from_slice(&sgprs);

        let first = index * setup.allocation.wave_size;
        let live = (setup.invocations() as usize - first).min(setup.allocation.wave_size);
        wave.set_scalar(EXEC, 2, first_lanes(live));
        (0..live).for_each(|lane| setup.give_local_id(&mut wave, lane, (first + lane) as u32));
        wave
    }
}
