//! Starts waves and takes turns between them.
//!
//! All waves that have started run in short slices, so that one may spin on a value that another
//! writes. Two workgroups run at once, and more join them while none ends, as they may be waiting
//! for a later one.

use crate::disassembler::{Disassembler, MAX_INSTRUCTION_BYTES};
use crate::error::{Error, Fault, Result};
use crate::float::Mode;
use crate::isa::{self, Action, Machine};
use crate::memory::{self, Memory};
use crate::syntax::{EXEC, TTMP};
use crate::wave::{GARBAGE, MAX_LANES, Status, Wave, split};
use crate::{Generation, Gpu};
use std::ops::Range;

const SLICE_INSTRUCTIONS: u64 = 200;
/// The workgroups that are always running, so that locks between them are contended.
const MIN_RUNNING_GROUPS: usize = 2;
/// The rounds of slices in which no workgroup ends, after which one more starts.
const PATIENCE_ROUNDS: u32 = 16;
const MAX_RUNNING_WAVES: usize = 256;
const MAX_INVOCATIONS: u64 = 1024;
const MAX_LDS_BYTES: u32 = 64 << 10;
const MAX_VGPRS: usize = 256;
const MAX_USER_SGPRS: usize = 16;

/// Where the scratch of all waves starts. On gfx10 a wave adds its own offset, and sets a register.
pub const SCRATCH_ADDRESS: u64 = 0x7654_ffff_f000;
const SCRATCH_STRIDE: u32 = 1 << 23;

/// What a driver writes to the dispatch registers.
#[derive(Debug, Clone)]
pub struct Setup {
    /// Whose registers they are.
    pub gpu: Gpu,
    /// Lanes in a wave: 32 or 64.
    pub wave_size: usize,
    /// Invocations in a workgroup along x, y and z.
    pub workgroup_size: [u32; 3],
    /// Which workgroup ids follow the user SGPRs, or on gfx12 are in trap registers.
    pub workgroup_ids: [bool; 3],
    /// Whether the wave's index and the number of waves follow those.
    pub group_info: bool,
    /// How many axes of the local id a wave gets, from 1 to 3.
    pub local_ids: usize,
    /// Vector registers for each wave.
    pub vgprs: usize,
    /// LDS for each workgroup.
    pub lds_bytes: u32,
    /// Scratch for each lane, if it is enabled.
    pub scratch_bytes: Option<u32>,
    /// The rounding and denormal fields of the `MODE` register.
    pub float_mode: u8,
    /// The most instructions that one workgroup may execute.
    pub instruction_limit: u64,
}

impl Setup {
    fn invocations(&self) -> u64 {
        self.workgroup_size.iter().fold(1, |total, &size| total.saturating_mul(size.into()))
    }

    fn waves(&self) -> usize {
        (self.invocations() as usize).div_ceil(self.wave_size)
    }

    fn check(&self) -> Result<(), Error> {
        let fits = matches!(self.wave_size, 32 | 64)
            && (1..=MAX_INVOCATIONS).contains(&self.invocations())
            && (1..=3).contains(&self.local_ids)
            && (1..=MAX_VGPRS).contains(&self.vgprs)
            && self.lds_bytes <= MAX_LDS_BYTES;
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

    /// Fills the scalar registers of the wave at `index` in the workgroup `group`.
    fn give_scalars(&self, wave: &mut Wave, user_sgprs: &[u32], index: u32, group: [u32; 3]) {
        let [x, y, z] = [0, 1, 2].map(|axis| self.workgroup_ids[axis].then_some(group[axis]));
        let mut values = user_sgprs.to_vec();
        if wave.generation == Generation::Rdna4 {
            wave.sgprs[TTMP + 7] = z.unwrap_or(0) << 16 | y.unwrap_or(GARBAGE) & 0xffff;
            wave.sgprs[TTMP + 8] = index << 25;
            wave.sgprs[TTMP + 9] = x.unwrap_or(GARBAGE);
        } else {
            values.extend([x, y, z].into_iter().flatten());
        }
        let info = u32::from(index == 0) << 31 | index << 20 | self.waves() as u32;
        values.extend(self.group_info.then_some(info));
        if wave.generation == Generation::Rdna2 && self.scratch_bytes.is_some() {
            let offset = (index + 1) * SCRATCH_STRIDE;
            values.push(offset);
            wave.scratch_address = split(SCRATCH_ADDRESS + u64::from(offset));
        }
        wave.sgprs[..values.len()].copy_from_slice(&values);
    }
}

struct Instruction {
    text: String,
    bytes: u64,
    action: Action,
}

/// A workgroup that has started.
struct Workgroup {
    /// The waves that have not ended.
    waves: Vec<Wave>,
    lds: Vec<u8>,
    executed: u64,
}

/// Machine code in memory, ready to be dispatched.
pub struct Kernel {
    setup: Setup,
    code: Range<u64>,
    /// Where waves start.
    pub(crate) entry: u64,
    disassembler: Disassembler,
    /// The instruction at each dword of the code, once a wave has reached it.
    decoded: Vec<Option<Instruction>>,
}

impl Kernel {
    /// Prepares the code at the addresses `code`, which starts with its entry point.
    pub fn new(code: Range<u64>, setup: Setup) -> Result<Self, Error> {
        setup.check()?;
        let disassembler = Disassembler::new(setup.gpu, setup.wave_size)
            .ok_or_else(|| Error::Gpu(setup.gpu.name().into()))?;
        let decoded = code.clone().step_by(4).map(|_| None).collect();
        Ok(Self { setup, entry: code.start, code, disassembler, decoded })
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
            running.iter_mut().try_for_each(|group| self.run_round(memory, group))?;
            running.retain(|group| !group.waves.is_empty());
            rounds_without_end = if running.len() < count { 0 } else { rounds_without_end + 1 };
        }
    }

    fn start_workgroup(&self, user_sgprs: &[u32], id: [u32; 3]) -> Workgroup {
        let waves = (0..self.setup.waves()).map(|index| self.start_wave(index, user_sgprs, id));
        let lds = vec![GARBAGE as u8; self.setup.lds_bytes as usize];
        Workgroup { waves: waves.collect(), lds, executed: 0 }
    }

    fn start_wave(&self, index: usize, user_sgprs: &[u32], group: [u32; 3]) -> Wave {
        let setup = &self.setup;
        let scratch = vec![GARBAGE as u8; setup.scratch_bytes.unwrap_or(0) as usize];
        let mut wave = Wave {
            generation: setup.gpu.generation(),
            size: setup.wave_size,
            pc: self.entry,
            status: Status::Running,
            scc: false,
            mode: Mode(setup.float_mode.into()),
            clock: 0,
            sgprs: [GARBAGE; 128],
            vgprs: vec![[GARBAGE; MAX_LANES]; setup.vgprs],
            scratch: vec![scratch; setup.wave_size],
            scratch_address: [0; 2],
            flat_scratch: [0; 2],
            arrivals: 0,
            is_arrival_open: false,
        };
        setup.give_scalars(&mut wave, user_sgprs, index as u32, group);

        let first = index * setup.wave_size;
        let live = (setup.invocations() as usize - first).min(setup.wave_size);
        wave.set_scalar(EXEC, 2, u64::MAX >> (MAX_LANES - live));
        (0..live).for_each(|lane| setup.give_local_id(&mut wave, lane, (first + lane) as u32));
        wave
    }

    /// Gives each wave of a workgroup a turn.
    fn run_round(&mut self, memory: &mut Memory, group: &mut Workgroup) -> Result<(), Error> {
        let Workgroup { waves, lds, executed } = group;
        for wave in waves.iter_mut() {
            *executed += self.run_slice(&mut Machine { wave, memory, lds })?;
        }
        if *executed > self.setup.instruction_limit {
            return Err(Error::Runaway(self.setup.instruction_limit));
        }
        waves.retain(|wave| wave.status != Status::Ended);
        let passed = waves.iter().map(|wave| wave.arrivals).min().unwrap_or(0);
        waves
            .iter_mut()
            .filter(|it| it.arrivals == passed)
            .for_each(|it| it.status = Status::Running);
        Ok(())
    }

    /// Gives a wave its turn, and returns the number of instructions it executed.
    fn run_slice(&mut self, machine: &mut Machine<'_>) -> Result<u64, Error> {
        let start = machine.wave.clock;
        while machine.wave.status == Status::Running
            && machine.wave.clock - start < SLICE_INSTRUCTIONS
        {
            let offset = machine.wave.pc.wrapping_sub(self.code.start);
            let instruction = self.fetch(machine.memory, offset)?;
            machine.wave.pc += instruction.bytes;
            machine.wave.clock += 1;
            machine.memory.time += 1;
            (instruction.action)(machine)
                .map_err(|fault| failure(offset, &instruction.text, fault))?;
        }
        Ok(machine.wave.clock - start)
    }

    fn fetch(&mut self, memory: &mut Memory, offset: u64) -> Result<&Instruction, Error> {
        let address = self.code.start.wrapping_add(offset);
        let unreadable = |fault| failure(offset, "?", fault);
        let slot = self.decoded.get_mut(offset as usize / 4);
        match slot.ok_or_else(|| unreadable(Fault::Stray { space: "code", address, bytes: 4 }))? {
            Some(instruction) => Ok(instruction),
            slot => {
                let length = MAX_INSTRUCTION_BYTES.min((self.code.end - address) as usize);
                let code = memory.bytes(address, length).map_err(unreadable)?;
                let (text, bytes) = self
                    .disassembler
                    .instruction(code)
                    .ok_or_else(|| unreadable(Fault::Unknown))?;
                let action = isa::decode(&text, memory::load(&code[..2]) as u16, &self.setup)
                    .map_err(|fault| failure(offset, &text, fault))?;
                Ok(slot.insert(Instruction { text, bytes: bytes as u64, action }))
            }
        }
    }
}

fn failure(offset: u64, instruction: &str, fault: Fault) -> Error {
    Error::Execution { offset, instruction: instruction.to_owned(), fault }
}
