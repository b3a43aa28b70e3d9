//! The C API. `include/llpc.h` is generated from these sources, comments included.
//!
//! Enumerations cross the boundary as plain integers, so that a wrong one is an error and not
//! undefined behaviour. Panics stop here, and become errors too.

#![allow(unsafe_code, reason = "this crate is the boundary with C")]

mod cache;
mod compiler;
mod error;
mod graphics;
mod layout;
mod output;
mod pipeline;
mod pointer;

pub use cache::*;
pub use compiler::*;
pub use error::*;
pub use graphics::*;
pub use layout::*;
pub use output::*;
pub use pipeline::*;

use llpc_allocator as _;
