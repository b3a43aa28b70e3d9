//! A Vulkan 1.3 compute driver, in three layers.
//!
//! `api` is the C boundary: it reads the application's structures and knows no device. The modules
//! beside it are Vulkan's objects, and turn calls into commands that are plain data. `device` says
//! what a device provides, and holds the devices themselves. Only they touch device memory.

mod api;
mod blit;
mod command;
mod config;
mod descriptor;
mod device;
mod error;
mod image;
mod instance;
mod memory;
mod pipeline;
mod pool;
mod profile;
mod query;
mod queue;
mod sync;
mod threads;

pub use api::vk_icdGetInstanceProcAddr;
pub use device::{Choices, DeviceKind, choose};
use llpc_allocator as _;
