//! The regression runner.
//!
//! A [`script`] is parsed into one model, whichever language it is written in. Its dispatches go
//! to an [`executor`], which only moves resources in, runs kernels and moves resources out.

pub mod executor;
pub mod script;
