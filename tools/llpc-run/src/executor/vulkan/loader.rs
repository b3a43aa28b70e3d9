//! Chooses between the system's Vulkan loader and the one that comes with a release.

use anyhow::{Context, Result};
use ash::vk;
use std::path::PathBuf;

/// Our loader, among the files that come with the program.
pub const SHIPPED: &str = "loader/libvulkan.so.1";

/// Our loader, if there is one and the system's is missing or older than Vulkan 1.3.
pub fn substitute() -> Option<PathBuf> {
    // SAFETY: the system's Vulkan loader is trusted to be one.
    let version = || unsafe { ash::Entry::load().ok()?.try_enumerate_instance_version().ok()? };
    llpc_source::shipped(SHIPPED).filter(|_| version() < Some(vk::API_VERSION_1_3))
}

/// Opens the loader that serves.
pub(super) fn load() -> Result<ash::Entry> {
    // SAFETY: either library is trusted to be a Vulkan loader.
    unsafe { substitute().map_or_else(|| ash::Entry::load(), |path| ash::Entry::load_from(path)) }
        .context("cannot load Vulkan: install its loader (the package libvulkan1)")
}
