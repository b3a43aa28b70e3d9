//! An interpreter for the compute, vertex and fragment shaders of RDNA 2 to 4 (gfx10.3 to gfx12).
//!
//! It stands in for the GPU and for the part of the driver that starts a shader, and shares no
//! code with the compiler, so that a mistake in one cannot cancel a mistake in the other.
//!
//! [`Shader`] loads a PAL ELF and [`CodeObject`] an HSA one, and each derives the start state from
//! the file. [`Kernel`] runs bare machine code from a start state given by hand.
//! [`graphics::Pipeline`] loads a PAL ELF that draws, and has a rasteriser between its stages.
//! All work on a [`Memory`], into which the caller puts data and the hardware descriptors
//! of [`descriptor`].
//!
//! LLVM's disassembler decodes each instruction, once, when a wave first reaches it. An unknown
//! instruction, a register beyond the allocation and a stray address are errors.

pub mod descriptor;
mod disassembler;
mod elf;
mod error;
mod float;
mod format;
mod gpu;
pub mod graphics;
mod hsa;
mod isa;
mod kernel;
mod memory;
mod pal;
mod ports;
mod program;
mod sampler;
mod syntax;
mod wave;

pub use error::{Error, Fault};
pub use format::{Format, Numeric};
pub use gpu::{Generation, Gpu};
pub use hsa::CodeObject;
pub use kernel::{Kernel, Setup};
pub use memory::{Heap, Memory};
pub use pal::Shader;
pub use program::{Allocation, SCRATCH_ADDRESS};
pub use sampler::{Sampler, Wrap};
