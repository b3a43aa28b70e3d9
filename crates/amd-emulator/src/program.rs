//! The code of one hardware stage, and the waves that run it.

use crate::disassembler::{Disassembler, MAX_INSTRUCTION_BYTES};
use crate::error::{Error, Fault, Result};
use crate::float::Mode;
use crate::isa::{self, Action, Machine};
use crate::memory::{self, Memory};
use crate::wave::{GARBAGE, MAX_LANES, Status, Wave, split};
use crate::{Generation, Gpu};
use std::ops::Range;

const SLICE_INSTRUCTIONS: u64 = 200;
const MAX_LDS_BYTES: u32 = 64 << 10;
const MAX_VGPRS: usize = 256;

/// Where the scratch of all waves starts. On gfx10 a wave adds its own offset, and sets a register.
pub const SCRATCH_ADDRESS: u64 = 0x7654_ffff_f000;
const SCRATCH_STRIDE: u32 = 1 << 23;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Stage {
    Compute,
    Vertex,
    Fragment,
}

/// What the hardware gives the waves of any stage.
#[derive(Debug, Clone, Copy)]
pub struct Allocation {
    /// Whose registers they are.
    pub gpu: Gpu,
    /// Lanes in a wave: 32 or 64.
    pub wave_size: usize,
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

/// Machine code in memory.
pub struct Code {
    pub range: Range<u64>,
    /// Where waves start.
    pub entry: u64,
}

struct Instruction {
    text: String,
    bytes: u64,
    action: Action,
}

/// Waves that share LDS and barriers.
pub struct Group {
    waves: Vec<Wave>,
    lds: Vec<u8>,
    executed: u64,
}

impl Group {
    pub fn has_ended(&self) -> bool {
        self.waves.iter().all(|wave| wave.status == Status::Ended)
    }
}

pub struct Program {
    pub allocation: Allocation,
    stage: Stage,
    code: Range<u64>,
    entry: u64,
    disassembler: Disassembler,
    /// The instruction at each dword of the code, once a wave has reached it.
    decoded: Vec<Option<Instruction>>,
}

impl Program {
    pub fn new(
        Code { range, entry }: Code,
        stage: Stage,
        allocation: Allocation,
    ) -> Result<Self, Error> {
        let fits = matches!(allocation.wave_size, 32 | 64)
            && (1..=MAX_VGPRS).contains(&allocation.vgprs)
            && allocation.lds_bytes <= MAX_LDS_BYTES;
        if !fits {
            return Err(Error::Load(format!("the hardware cannot run {allocation:?}")));
        }
        let disassembler = Disassembler::new(allocation.gpu, allocation.wave_size)
            .ok_or_else(|| Error::Gpu(allocation.gpu.name().into()))?;
        let decoded = range.clone().step_by(4).map(|_| None).collect();
        Ok(Self { allocation, stage, code: range, entry, disassembler, decoded })
    }

    /// A wave at the entry point, with garbage in all registers.
    pub fn new_wave(&self) -> Wave {
        let Allocation { gpu, wave_size, vgprs, scratch_bytes, float_mode, .. } = self.allocation;
        Wave {
            generation: gpu.generation(),
            size: wave_size,
            pc: self.entry,
            status: Status::Running,
            scc: false,
            mode: Mode(float_mode.into()),
            clock: 0,
            sgprs: [GARBAGE; 128],
            vgprs: vec![[GARBAGE; MAX_LANES]; vgprs],
            scratch: vec![vec![GARBAGE as u8; scratch_bytes.unwrap_or(0) as usize]; wave_size],
            scratch_address: [0; 2],
            flat_scratch: [0; 2],
            arrivals: 0,
            is_arrival_open: false,
            parameters: None,
            export_requests: Vec::new(),
            exports: Vec::new(),
        }
    }

    /// The offset of the scratch of a group's wave at `index`, if it gets that in a register.
    pub fn place_scratch(&self, wave: &mut Wave, index: u32) -> Option<u32> {
        self.allocation.scratch_bytes.filter(|_| wave.generation == Generation::Rdna2)?;
        let offset = (index + 1) * SCRATCH_STRIDE;
        wave.scratch_address = split(SCRATCH_ADDRESS + u64::from(offset));
        Some(offset)
    }

    pub fn new_group(&self, waves: Vec<Wave>) -> Group {
        Group { waves, lds: vec![GARBAGE as u8; self.allocation.lds_bytes as usize], executed: 0 }
    }

    /// Runs the waves of one group, and no others, to their end.
    pub fn finish(&mut self, memory: &mut Memory, waves: Vec<Wave>) -> Result<Vec<Wave>, Error> {
        let mut group = self.new_group(waves);
        while !group.has_ended() {
            self.run_round(memory, &mut group)?;
        }
        Ok(group.waves)
    }

    /// Gives each wave of a group a turn.
    pub fn run_round(&mut self, memory: &mut Memory, group: &mut Group) -> Result<(), Error> {
        let Group { waves, lds, executed } = group;
        for wave in waves.iter_mut() {
            *executed += self.run_slice(&mut Machine { wave, memory, lds })?;
        }
        if *executed > self.allocation.instruction_limit {
            return Err(Error::Runaway(self.allocation.instruction_limit));
        }
        let is_alive = |wave: &Wave| wave.status != Status::Ended;
        let passed = waves.iter().filter(|it| is_alive(it)).map(|it| it.arrivals).min();
        waves
            .iter_mut()
            .filter(|it| is_alive(it) && Some(it.arrivals) == passed)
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
                let action = isa::decode(
                    &text,
                    memory::load(&code[..2]) as u16,
                    self.stage,
                    &self.allocation,
                )
                .map_err(|fault| failure(offset, &text, fault))?;
                Ok(slot.insert(Instruction { text, bytes: bytes as u64, action }))
            }
        }
    }
}

fn failure(offset: u64, instruction: &str, fault: Fault) -> Error {
    Error::Execution { offset, instruction: instruction.to_owned(), fault }
}
