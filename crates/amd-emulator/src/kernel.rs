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
use crate::syntax::EXEC;
use crate::wave::{GARBAGE, MAX_LANES, Status, Wave};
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

/// What a driver writes to the dispatch registers.
#[derive(Debug, Clone)]
pub struct Setup {
    /// Lanes in a wave: 32 or 64.
    pub wave_size: usize,
    /// Invocations in a workgroup along x, y and z.
    pub workgroup_size: [u32; 3],
    /// Which workgroup ids follow the user SGPRs.
    pub workgroup_ids: [bool; 3],
    /// Whether the wave's index and the number of waves follow those.
    pub group_info: bool,
    /// How many axes of the local id are in `v0`, from 1 to 3.
    pub local_ids: usize,
    /// Vector registers for each wave.
    pub vgprs: usize,
    /// LDS for each workgroup.
    pub lds_bytes: u32,
    /// Scratch for each lane.
    pub scratch_bytes: u32,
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

    fn fits_hardware(&self) -> bool {
        matches!(self.wave_size, 32 | 64)
            && (1..=MAX_INVOCATIONS).contains(&self.invocations())
            && (1..=3).contains(&self.local_ids)
            && (1..=MAX_VGPRS).contains(&self.vgprs)
            && self.lds_bytes <= MAX_LDS_BYTES
    }

    /// The value of `v0`: ten bits for each axis.
    fn local_id(&self, index: u32) -> u32 {
        let [width, height, _] = self.workgroup_size;
        let axes = [index % width, index / width % height, index / width / height];
        axes[..self.local_ids].iter().rev().fold(0, |packed, axis| packed << 10 | axis)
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
        if !setup.fits_hardware() {
            return Err(Error::Load(format!("the hardware cannot run {setup:?}")));
        }
        let disassembler = Disassembler::new(setup.wave_size)
            .ok_or_else(|| Error::Load("LLVM has no disassembler for gfx1100".into()))?;
        let decoded = code.clone().step_by(4).map(|_| None).collect();
        Ok(Self { setup, entry: code.start, code, disassembler, decoded })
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
        let mut wave = Wave {
            size: setup.wave_size,
            pc: self.entry,
            status: Status::Running,
            scc: false,
            mode: Mode(setup.float_mode.into()),
            clock: 0,
            sgprs: [GARBAGE; 128],
            vgprs: vec![[GARBAGE; MAX_LANES]; setup.vgprs],
            scratch: vec![vec![GARBAGE as u8; setup.scratch_bytes as usize]; setup.wave_size],
        };
        let ids =
            group.into_iter().zip(setup.workgroup_ids).filter_map(|(id, on)| on.then_some(id));
        let info = u32::from(index == 0) << 31 | (index << 20 | setup.waves()) as u32;
        let values = user_sgprs.iter().copied().chain(ids).chain(setup.group_info.then_some(info));
        wave.sgprs.iter_mut().zip(values).for_each(|(register, value)| *register = value);

        let first = index * setup.wave_size;
        let live = (setup.invocations() as usize - first).min(setup.wave_size);
        wave.set_scalar(EXEC, 2, u64::MAX >> (MAX_LANES - live));
        (0..live).for_each(|lane| wave.vgprs[0][lane] = setup.local_id((first + lane) as u32));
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
        if waves.iter().all(|wave| wave.status == Status::AtBarrier) {
            waves.iter_mut().for_each(|wave| wave.status = Status::Running);
        }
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
                let action = isa::decode(&text, memory::load(&code[..2]) as u16, self.setup.vgprs)
                    .map_err(|fault| failure(offset, &text, fault))?;
                Ok(slot.insert(Instruction { text, bytes: bytes as u64, action }))
            }
        }
    }
}

fn failure(offset: u64, instruction: &str, fault: Fault) -> Error {
    Error::Execution { offset, instruction: instruction.to_owned(), fault }
}
