//! The C API. `include/llpc.h` is generated from these sources, comments included.
//!
//! Enumerations cross the boundary as plain integers, so that a wrong one is an error and not
//! undefined behaviour. Panics stop here, and become errors too.
//!
//! Programs that were built earlier must keep working. So a new input goes at the end of a struct
//! that has a `struct_size`, a new output at the end of `LlpcOutput`, and either raises
//! `LLPC_API_VERSION`. No other struct changes.

#![allow(unsafe_code, reason = "this crate is the boundary with C")]

mod cache;
mod cancel;
mod compiler;
mod error;
mod features;
mod graphics;
mod growth;
mod layout;
mod options;
mod output;
mod pipeline;
mod pointer;
mod reflection;
mod request;

pub use cache::*;
pub use cancel::*;
pub use compiler::*;
pub use error::*;
pub use features::*;
pub use graphics::*;
pub use growth::*;
pub use layout::*;
pub use options::*;
pub use output::*;
pub use pipeline::*;
pub use reflection::*;
pub use request::*;

use llpc_allocator as _;
