//! The numbers that trade one cost for another.

// Sharing calls. Variables are still in memory, and one instruction in two or three will be left.

/// A shader that inlines to more than this shares the copies of its callees.
pub const MOST_INLINED: u64 = 48_000;
/// A smaller callee runs for less time than the switch that would lead to it.
pub const LEAST_SHARED: u64 = 64;
/// What sharing has to save, among the calls of one block to one callee.
pub const LEAST_SAVED: u64 = 1000;
/// The bytes of a variable that may be copied, so that calls with different ones can share.
pub const LARGEST_COPIED_ARGUMENT: u64 = 256;

/// A block that more edges lead to is reached through narrower joins, of so many edges each.
pub const WIDEST_JOIN: usize = 1280;
pub const NARROW_JOIN: usize = 32;

/// The most instructions that LLVM unrolls a loop to with a hint, and without one on any target.
pub const UNROLLED_BY_HINT: u64 = 16_384;
pub const UNROLLED_UNASKED: u64 = 4000;
