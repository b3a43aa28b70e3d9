//! The result of a compilation.

use super::{Awaited, Launch, Reflection};
use serde::{Deserialize, Serialize};
use std::time::Duration;

/// A compiled pipeline.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Compiled {
    /// The code, in the form that [`Options::emit`](crate::Options::emit) asks for.
    pub code: Vec<u8>,
    /// How to launch the code, on a target whose code is made of kernels.
    pub launch: Option<Launch>,
    /// What a driver has had a vendor's assembler make of the code, for its caches to keep,
    /// with a name for that assembler. The compiler leaves it empty.
    pub assembled: Option<(String, Vec<u8>)>,
    /// What the code needs from its caller.
    pub reflection: Reflection,
    /// Empty unless [`Options::await_bound`](crate::Options::await_bound) has put the code off.
    pub awaited: Awaited,
    /// What the code costs.
    pub statistics: Statistics,
    /// Notes on code that will run slowly, for the shader's author.
    pub remarks: Vec<String>,
    /// The time that each pass took, in order.
    #[serde(skip)]
    pub timings: Vec<(&'static str, Duration)>,
    /// The IR after each pass of [`Options::dump_after`](crate::Options::dump_after).
    #[serde(skip)]
    pub dumps: Vec<(&'static str, String)>,
    /// For bitcode, a hash that shows it to be the compiler's own.
    pub(crate) seal: Option<[u8; 32]>,
}

/// What compiled code costs. A figure that a target does not know is `None`.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Statistics {
    /// Bytes of machine code, or of PTX or SPIR-V.
    pub code_bytes: u32,
    /// Invocations that run in step: the wave, warp or vector width.
    pub subgroup_size: u32,
    /// Bytes of workgroup memory (LDS) for each workgroup.
    pub workgroup_bytes: u32,
    /// Bytes of private memory (scratch) for each invocation.
    pub private_bytes: u32,
    /// Scalar registers.
    pub scalar_registers: Option<u32>,
    /// Vector registers.
    pub vector_registers: Option<u32>,
    /// Waves that fit one SIMD unit at once.
    pub occupancy: Option<u32>,
    /// Why no more fit.
    pub occupancy_limit: Option<OccupancyLimit>,
}

/// What a SIMD unit runs out of first. With no more than `goal` of it, it would hold more waves,
/// unless something else runs out just as soon.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[allow(missing_docs, reason = "each is a figure of `Statistics`")]
pub enum OccupancyLimit {
    /// It holds no more waves of any shader.
    WaveSlots,
    VectorRegisters {
        goal: u32,
    },
    ScalarRegisters {
        goal: u32,
    },
    WorkgroupMemory {
        goal: u32,
    },
}
