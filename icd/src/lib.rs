//! A Vulkan 1.3 compute driver whose device is the CPU.
//!
//! `api` is the C boundary: it reads the application's structures and calls the modules beside it,
//! which hold the logic. Device memory is host memory, so a descriptor is a plain address. Command
//! buffers are lists that one queue thread runs in order, which makes every barrier free, and that
//! thread shares large commands with a pool of workers.

mod api;
mod command;
mod config;
mod descriptor;
mod device;
mod error;
mod heap;
mod image;
mod memory;
mod pipeline;
mod query;
mod queue;
mod scratch;
mod sync;
mod workers;

pub use api::vk_icdGetInstanceProcAddr;
pub use config::prefer_isa;
use llpc_allocator as _;
