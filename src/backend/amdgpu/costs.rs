//! The numbers that trade one cost for another. What the hardware can do is in [`super::gpu`].

use crate::backend::common::outline;

/// The dwords of descriptors that are read at the start and held in SGPRs from then on. Loads there
/// merge and overlap each other, but many more would spill.
pub const HELD_DESCRIPTOR_DWORDS: u32 = 48;

/// The bytes of all private arrays that are kept in registers. More would push other values out to
/// scratch.
pub const REGISTER_ARRAY_BYTES: u64 = 512;

/// A workgroup of up to this many invocations would leave half of a wave of 64 idle.
pub const SMALL_WORKGROUP_INVOCATIONS: u32 = 32;

/// The scratch of a wave that private variables may not take, so that registers can spill.
pub const SPILL_BYTES_PER_WAVE: u64 = 512 << 10;

/// Structuring a wide join, and coalescing its phis, takes cubic time. So regions are small.
pub const OUTLINING: outline::Costs = outline::Costs {
    huge: outline::Size {
        instructions: 24_000,
        blocks: 2500,
        longest_block: 12_000,
        widest_join: 450,
    },
    region: 600,
};
