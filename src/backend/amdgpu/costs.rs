//! The numbers that trade one cost for another. What the hardware can do is in [`super::gpu`].

use crate::backend::common::outline;

/// The dwords of descriptors that are read at the start and held in SGPRs from then on. Loads there
/// merge and overlap each other, but many more would spill.
pub const HELD_DESCRIPTOR_DWORDS: u32 = 48;

/// The scans of a shader that LLVM may interleave. It cannot spill their registers, and crashes
/// when they run out.
pub const OVERLAPPING_SCANS: usize = 32;

/// Keeping private arrays out of scratch. An index picks one of its *choices* by a select for each.
pub mod arrays {
    /// The bytes of the arrays that are in registers at one time. More would push other values out.
    pub const LIVE_BYTES: u64 = 512;
    /// An array of up to so many bytes counts as any other value.
    pub const UNCOUNTED_BYTES: u64 = 64;
    /// With more choices, scratch is faster. A store also compares the index with each.
    pub const CHOICES_OF_A_LOAD: u64 = 64;
    pub const CHOICES_OF_A_STORE: u64 = 32;
    /// The selects of all accesses to one array.
    pub const SELECTS: u64 = 8192;
    /// With more selects in one access, constants are read from memory.
    pub const SELECTS_BEFORE_A_TABLE: u64 = 16;
    /// With more choices, a uniform index is worth the copies that a run of registers costs.
    pub const CHOICES_BEFORE_A_RUN: u64 = 8;
}

/// The instructions of both arms of a branch, and the selects after them, that run in its place.
pub const FLATTENED_INSTRUCTIONS: u32 = 12;

/// A reciprocal, root, exponential or logarithm takes as long as so many others.
pub const TRANSCENDENTAL_INSTRUCTIONS: u32 = 4;

/// The components of varyings that a fragment shader loads before it interpolates the first.
pub const ATTRIBUTES_IN_FLIGHT: usize = 16;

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
