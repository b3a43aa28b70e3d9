//! What several back ends share, written once.

pub mod built_ins;
pub mod coarsen;
pub mod dot;
pub mod dwords;
pub mod flatten;
pub mod fuse;
pub mod image;
mod log;
pub mod matrix;
pub mod offsets;
pub mod outline;
pub mod parameter;
pub mod repeated;
pub mod saturate;
pub mod short_arrays;
pub mod spine;
pub mod unroll;
pub mod variables;
pub mod zeros;
