//! The numbers that trade one cost for another. What an instruction set can do is in
//! [`super::abilities`].

use crate::backend::common::outline;
use crate::ir::Cfg;

// What an instruction costs, in vector instructions on one register.

/// One that is the same for all lanes, or follows a pattern, and so is scalar.
pub const SCALAR_INSTRUCTION: f32 = 0.3;
/// An access to one address for all lanes.
pub const SCALAR_ACCESS: f32 = 1.0;
/// An access to neighbouring addresses, for each register.
pub const VECTOR_ACCESS: f32 = 2.0;
/// An access with no pattern, for each lane.
pub const IRREGULAR_LANE: f32 = 5.0;
/// The same for a load whose address is data, which no other width would give a pattern.
pub const LOOKED_UP_LANE: f32 = 2.0;
/// Each address of one whose lanes share them in a known way.
pub const SHARED_PLACE: f32 = 0.5;
/// Waiting for a vector instruction's result, and how many such waits two kinds of access take.
pub const WAIT: f32 = 3.0;
pub const WAITS_OF_SHUFFLES: u32 = 2;
pub const WAITS_OF_A_LOOK_UP: u32 = 6;

// Choosing the vector width.

/// How many times a loop is taken to repeat, and how deep loops count.
const LOOP_ITERATIONS: f32 = 8.0;
const LOOP_DEPTH: usize = 8;

/// How many times a block is taken to run.
pub fn repeats(cfg: &Cfg<'_>, block: usize) -> f32 {
    LOOP_ITERATIONS.powi(cfg.loops_around(block).take(LOOP_DEPTH).count() as i32)
}

/// Twice the registers are slower to compile and diverge more, so they have to gain this factor.
/// So has half a register.
pub const WORTH_DOUBLING: f32 = 1.06;
/// The most instructions for two registers, and for four. More are slow to compile, and have work
/// enough to overlap.
pub const LARGEST_TO_DOUBLE: [usize; 2] = [700, 600];
/// How many instructions an access counts as there, when each lane needs its own.
pub const IRREGULAR_ACCESS_SIZE: usize = 16;
/// No vector has more lanes, since a mask must fit an integer register.
pub const WIDEST: u32 = 64;
/// Vectors are not halved below this many lanes.
pub const NARROWEST_HALF: u32 = 8;

// Unrolling.

/// The most scalar instructions that a loop may grow to, and the most rounds that it may have.
pub const UNROLLED_INSTRUCTIONS: u64 = 1200;
pub const UNROLLED_ITERATIONS: u64 = 32;
/// The same for any other loop, whose counter then folds into strides and masks. Those of a shader
/// may come to so many instructions together.
pub const FOLDED_INSTRUCTIONS: u64 = 600;
pub const FOLDED_ITERATIONS: u64 = 16;
pub const ALL_FOLDED_INSTRUCTIONS: u64 = 1500;
/// Where each invocation walks a run of elements, so many rounds are done at a time. That is for so
/// many loops at most, of so many instructions.
pub const WALKED_ROUNDS: u32 = 4;
pub const MOST_WALKING_LOOPS: usize = 4;
pub const LONGEST_WALKING_LOOP: usize = 60;
/// The same two limits for loops whose rounds only a dispatch that repeats has made known.
pub const REPEATED_INSTRUCTIONS: u64 = 500;
pub const REPEATED_ITERATIONS: u64 = 8;

// Registers.

/// So many dot products are one chain of instructions, at most.
pub const MOST_JOINED_DOTS: usize = 8;
/// In a shorter block, too few values are live for their order to matter.
pub const SHORTEST_DELAYING_BLOCK: usize = 100;
/// The shuffles that turn four columns into the parts of a quad or back, and that repeat one column
/// for each of its words.
pub const TRANSPOSING: f32 = 8.0;
pub const STRETCHING: f32 = 4.0;

// Matrices.

/// The registers side by side in a block of sums. Each broadcast serves so many multiplications.
pub const MATRIX_BLOCK_VECTORS: u32 = 2;

// Memory.

/// How many workgroups ahead to prefetch, and between how many bytes that is kept.
pub const PREFETCH_WORKGROUPS: i64 = 4;
pub const NEAREST_PREFETCH: i64 = 256;
pub const USUAL_PREFETCH: i64 = 4096;
/// One workgroup or round of a loop may be farther, up to what the second cache easily holds.
pub const LONGEST_PREFETCHED_STEP: u32 = 64 << 10;
/// Lanes are prefetched for if their cache lines are at most so many times their own bytes.
pub const SPARSEST_PREFETCH: u64 = 2;
/// Loads share a test of a buffer's range if they start within so many bytes. If it fails, all that
/// their lanes span is copied, and that has a limit too.
pub const WINDOW_SPREAD: i64 = 512;
pub const WINDOW_BYTES: i64 = 2048;
/// What each register of loaded pieces costs in shuffles, if a piece costs 1.
pub const REGISTER_OF_PIECES: usize = 1;
/// A cluster has at least so many lanes, which span at most so many times their own bytes.
pub const NARROWEST_CLUSTER: u32 = 4;
pub const SPARSEST_CLUSTER: u32 = 4;
/// An index of more instructions than this is not expected to keep neighbours close.
pub const LONGEST_NEAR_INDEX: usize = 24;
/// So many different parameters of buffers are read once at the start, at most.
pub const MOST_EARLY_PARAMETERS: usize = 64;
/// Lanes that count in one place of a buffer are counted together while there are so many in each.
pub const FEWEST_COUNTED_TOGETHER: u32 = 3;
/// A thread keeps a tally of a buffer of so many bytes at most, and for each invocation of its first chunk.
pub const LARGEST_TALLY: usize = 2 << 20;
pub const TALLIED_BYTES_PER_INVOCATION: u64 = 16;
/// With no more than one lane in so many active, a loop over them beats a store for every lane.
pub const SPARSE_LANES: u32 = 4;
/// The most registers that a table may fill.
pub const TABLE_REGISTERS: u32 = 4;
/// The same where one instruction picks from two. That code is long, so only so many loads get it.
pub const LARGE_TABLE_REGISTERS: u32 = 16;
pub const MOST_LARGE_LOOK_UPS: u32 = 16;
/// With an index that differs by lane, a private array of so many words is still accessed whole.
pub const VISITED_PRIVATE_WORDS: u32 = 10;
/// How many times as often the quick form of an access is taken to run as the slow one.
pub const QUICK_FORM_ODDS: u32 = 30;
/// Arithmetic that only slow forms need is copied into at most so many of them.
pub const MOST_SUNK_COPIES: usize = 4;
/// A value so many operations from the local index is computed again after a barrier, not saved.
pub const RECOMPUTED_DEPTH: u32 = 4;
/// With so many values carried around barriers, it pays to branch so as not to save them twice.
pub const MANY_PHIS: usize = 8;

// Large shaders.

/// A value that so many edges bring to a phi is assigned once, ahead of them.
pub const EDGES_WITH_USUAL_VALUE: usize = 4;
/// What the vectorizer may leave, with its variables still in memory. llama.cpp's largest shaders
/// have half as many instructions, and 3,400 blocks.
pub const HUGE_WITH_VARIABLES: outline::Size =
    outline::Size { instructions: 70_000, blocks: 4500, longest_block: 40_000, widest_join: 500 };
/// How far a function that was larger is cut down.
pub const OUTLINING: outline::Costs = outline::Costs {
    huge: outline::Size {
        instructions: 20_000,
        blocks: 2000,
        longest_block: 8000,
        widest_join: 500,
    },
    region: 1200,
};

// Images.

/// So many invocations along x run before the next row, where workgroups may run side by side.
pub const IMAGE_ROW: u32 = 4096;
/// With more image calls than this, vectors of two registers spill more than they gain. The second
/// number is for reads that fill few registers.
pub const MOST_IMAGE_CALLS_TO_DOUBLE: [usize; 2] = [3, 6];
/// The lanes of a vector, where each walks along a row of its own.
pub const ROWS_WALKED_TOGETHER: u32 = 4;
/// A loop of so many rounds around loads or nearest samples is unrolled, up to so many instructions.
pub const UNROLLED_TAPS: u64 = 9;
pub const UNROLLED_TAP_INSTRUCTIONS: u64 = 800;
/// A view has so many strips, and the lines between two rows spread over so many of them.
pub const STRIPS: u32 = 128;
pub const STRIPS_IN_A_ROW: i32 = 8;
/// A strip's texels, and how many of them lie before those of the tap that fills it.
pub const STRIP_TEXELS: u32 = 256;
pub const STRIP_MARGIN: i32 = 16;
/// So many taps must ask for a strip between two fills.
pub const USES_OF_A_STRIP: i32 = 5;
/// A tap of a strip is built in place, so more than this many take too long to compile.
pub const MOST_TAPS_OF_STRIPS: usize = 40;
/// Lanes that are one row prefetch so many texels ahead, which is a whole strip.
pub const PREFETCHED_TEXELS: i32 = STRIP_TEXELS as i32;
/// Lanes that read anywhere prefetch so many rows below their texels, in lines of so many bytes.
pub const PREFETCHED_ROWS: i32 = 8;
pub const CACHE_LINE: u32 = 64;
/// Where lanes are likely to span more lines than a row of texels would, one in so many prefetches.
pub const LANES_FOR_A_PREFETCH: u32 = 4;
/// About how many instructions a register of lanes takes for a row of texels, for a likely one, for
/// texels anywhere, for a gather and for a linear filter.
pub const ROW_SIZE: usize = 8;
pub const LIKELY_ROW_SIZE: usize = 25;
pub const TEXEL_SIZE: usize = 40;
pub const GATHER_SIZE: usize = 80;
pub const FILTER_SIZE: usize = 200;
/// Calls that are alike share a routine if they would take more than this in place.
pub const IMAGE_CODE_IN_PLACE: usize = 1000;
