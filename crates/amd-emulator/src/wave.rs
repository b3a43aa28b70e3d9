//! The state of one wave.

use crate::Generation;
use crate::float::Mode;
use crate::ports::{Export, Parameters};
use crate::syntax::{EXEC, NULL, Operand, Place};

pub const MAX_LANES: usize = 64;

/// What registers, LDS and scratch hold at the start, so that relying on zeros shows.
pub const GARBAGE: u32 = 0xcdcd_cdcd;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Status {
    Running,
    AtBarrier,
    Ended,
}

pub struct Wave {
    pub generation: Generation,
    /// The number of lanes.
    pub size: usize,
    /// The address of the next instruction.
    pub pc: u64,
    pub status: Status,
    pub scc: bool,
    pub mode: Mode,
    /// The instructions executed so far, which serves as the clock.
    pub clock: u64,
    pub sgprs: [u32; 128],
    pub vgprs: Vec<[u32; MAX_LANES]>,
    /// The private memory of each lane.
    pub scratch: Vec<Vec<u8>>,
    /// What `flat_scratch` must be to reach that. Only gfx10 leaves it to the code to set.
    pub scratch_address: [u32; 2],
    pub flat_scratch: [u32; 2],
    /// The barriers that it has come to, and whether it has yet to wait at the last.
    pub arrivals: u64,
    pub is_arrival_open: bool,
    /// What a fragment wave interpolates.
    pub parameters: Option<Parameters>,
    /// The `M0` of each message that has asked for room for exports.
    pub export_requests: Vec<u32>,
    pub exports: Vec<Export>,
}

impl Wave {
    /// One scalar register, or a pair if `dwords` is more than one.
    pub fn scalar(&self, register: usize, dwords: usize) -> u64 {
        match register {
            NULL => 0,
            _ if dwords == 1 => self.sgprs[register].into(),
            _ => join(self.sgprs[register], self.sgprs[register + 1]),
        }
    }

    pub fn set_scalar(&mut self, register: usize, dwords: usize, value: u64) {
        if register != NULL {
            self.sgprs[register..][..dwords].copy_from_slice(&split(value)[..dwords]);
        }
    }

    /// `N` consecutive scalar registers.
    pub fn descriptor<const N: usize>(&self, register: usize) -> [u32; N] {
        std::array::from_fn(|index| self.sgprs[register + index])
    }

    /// One lane of a vector register, or of a pair if `dwords` is more than one.
    pub fn vector(&self, register: usize, dwords: usize, lane: usize) -> u64 {
        let high = if dwords > 1 { self.vgprs[register + 1][lane] } else { 0 };
        join(self.vgprs[register][lane], high)
    }

    pub fn set_vector(&mut self, register: usize, lane: usize, dwords: &[u32]) {
        for (row, &dword) in self.vgprs[register..].iter_mut().zip(dwords) {
            row[lane] = dword;
        }
    }

    /// Gives a lane a start value, if the wave has that register.
    pub fn preload(&mut self, register: usize, lane: usize, value: u32) {
        if let Some(row) = self.vgprs.get_mut(register) {
            row[lane] = value;
        }
    }

    /// Writes 16 bits of a lane, and keeps the others.
    pub fn set_half(&mut self, register: usize, lane: usize, high: bool, value: u16) {
        let shift = if high { 16 } else { 0 };
        let dword = &mut self.vgprs[register][lane];
        *dword = *dword & !(0xffff << shift) | u32::from(value) << shift;
    }

    /// A register that holds a bit for each lane.
    pub fn mask(&self, register: usize) -> u64 {
        self.scalar(register, self.size / 32)
    }

    pub fn set_mask(&mut self, register: usize, mask: u64) {
        self.set_scalar(register, self.size / 32, mask);
    }

    pub fn exec(&self) -> u64 {
        self.mask(EXEC)
    }

    /// The bits of an operand as `lane` sees them, before any modifier.
    pub fn read(&self, operand: &Operand, lane: usize) -> u64 {
        match operand.place {
            Place::Scalar(register) => self.scalar(register, operand.dwords),
            Place::Vector(register) => self.vector(register, operand.dwords, lane),
            Place::Scc => self.scc.into(),
            Place::Integer(value) => value as u64,
            Place::Float(value) => (value as f32).to_bits().into(),
            Place::Literal(bits) => bits,
            Place::Lane => lane as u64,
            Place::Off => 0,
        }
    }
}

/// The lanes of a mask, in ascending order.
pub fn lanes(mut mask: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lane = (mask != 0).then(|| mask.trailing_zeros() as usize)?;
        mask &= mask - 1;
        Some(lane)
    })
}

/// The mask of the lowest `count` lanes.
pub fn first_lanes(count: usize) -> u64 {
    ((1_u128 << count) - 1) as u64
}

/// All lanes of the quads in which `mask` has one.
pub fn whole_quads(mask: u64) -> u64 {
    ((mask | mask >> 1 | mask >> 2 | mask >> 3) & 0x1111_1111_1111_1111) * 0xf
}

pub fn join(low: u32, high: u32) -> u64 {
    u64::from(low) | u64::from(high) << 32
}

pub fn split(value: u64) -> [u32; 2] {
    [value as u32, (value >> 32) as u32]
}
