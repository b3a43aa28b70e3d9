//! The GPU's address space: separate allocations, with unmapped gaps that catch stray accesses.

use crate::error::{Fault, Result};
use std::collections::BTreeMap;

const ADDRESS_MASK: u64 = (1 << 48) - 1;
const GAP: u64 = 1 << 16;

/// Where an allocation goes.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Heap {
    /// Buffers and images, whose addresses need more than 32 bits, and lie below a process's own.
    Data,
    /// Code and tables. They share their upper address bits, so 32-bit pointers reach them.
    Tables,
}

impl Heap {
    fn addresses(self) -> std::ops::Range<u64> {
        match self {
            Self::Data => 0x12_ffff_0000..0x100_0000_0000,
            Self::Tables => 0x8000_8000_0000..0x8001_0000_0000,
        }
    }
}

/// Device memory.
#[derive(Default)]
pub struct Memory {
    allocations: BTreeMap<u64, Box<dyn AsMut<[u8]> + Send>>,
    /// The clock of the whole device: the instructions that have run on this memory.
    pub(crate) time: u64,
}

impl Memory {
    /// Maps `bytes` and returns their address, a multiple of 64 KiB.
    pub fn allocate(&mut self, heap: Heap, bytes: impl AsMut<[u8]> + Send + 'static) -> u64 {
        let address = match self.allocations.range_mut(heap.addresses()).next_back() {
            Some((base, last)) => {
                (base + (**last).as_mut().len() as u64 + GAP).next_multiple_of(GAP)
            }
            None => heap.addresses().start,
        };
        self.map(address, bytes);
        address
    }

    /// Maps `bytes` at an address of the caller's own, which is in no heap.
    pub fn map(&mut self, address: u64, bytes: impl AsMut<[u8]> + Send + 'static) {
        self.allocations.insert(address, Box::new(bytes));
    }

    /// Unmaps the allocation that starts at `address`.
    pub fn free(&mut self, address: u64) {
        self.allocations.remove(&address);
    }

    /// Runs `work`, and then unmaps the tables that it has allocated.
    pub(crate) fn with_own_tables<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        let first = self.allocate(Heap::Tables, []);
        let outcome = work(self);
        self.allocations
            .retain(|address, _| !(first..Heap::Tables.addresses().end).contains(address));
        outcome
    }

    /// Maps a table of dwords, and returns its address. A scalar load is rounded up to as many as
    /// 16 dwords, so the table is padded for that.
    pub fn allocate_table(&mut self, dwords: &[u32]) -> u64 {
        let padded = dwords.iter().chain(&[crate::wave::GARBAGE; 15]);
        self.allocate(
            Heap::Tables,
            padded.flat_map(|dword| dword.to_le_bytes()).collect::<Vec<_>>(),
        )
    }

    /// The `length` bytes at `address`, which must lie within one allocation.
    pub fn bytes(&mut self, address: u64, length: usize) -> Result<&mut [u8]> {
        let address = address & ADDRESS_MASK;
        let below = self.allocations.range_mut(..=address).next_back();
        below
            .and_then(|(base, bytes)| {
                (**bytes).as_mut().get_mut((address - base) as usize..)?.get_mut(..length)
            })
            .ok_or(Fault::Stray { space: "memory", address, bytes: length })
    }
}

/// Up to eight little-endian bytes as a number.
pub(crate) fn load(bytes: &[u8]) -> u64 {
    bytes.iter().rev().fold(0, |value, &byte| value << 8 | u64::from(byte))
}

/// Fills up to eight bytes with the low end of `value`.
pub(crate) fn store(bytes: &mut [u8], value: u64) {
    bytes.copy_from_slice(&value.to_le_bytes()[..bytes.len()]);
}
