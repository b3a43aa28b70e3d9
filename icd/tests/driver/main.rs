//! The driver, through Vulkan, as an application sees it.
#![allow(unsafe_code, reason = "the tests are a Vulkan application")]
#![allow(
    clippy::undocumented_unsafe_blocks,
    reason = "each block keeps Vulkan's valid usage rules"
)]

mod assets;
mod blits;
mod caches;
mod commands;
mod conformance;
mod containment;
mod descriptors;
mod environment;
mod filtering;
mod harness;
mod images;
mod maintenance;
mod memory;
mod pipelines;
mod pointers;
mod repeats;
mod subgroups;
mod synchronization;
mod textures;
mod variants;
