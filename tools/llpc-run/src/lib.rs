//! The regression runner.
//!
//! A [`script`] is parsed into one model, whichever language it is written in, and then
//! [`play`]ed. Its dispatches and draws go to an [`executor`], which only moves resources in, runs kernels
//! and moves resources out. The commands do all that in [`worker`] processes.

mod bare;
pub mod command;
pub mod compare;
pub mod exec;
pub mod executor;
mod expect;
mod files;
pub mod fuzz;
pub mod pack;
mod picture;
pub mod play;
mod pool;
pub mod script;
pub mod shaders;
pub mod suite;
pub mod worker;
