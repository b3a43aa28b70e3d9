//! The C boundary: Vulkan's entry points, a file for each family of objects.
//!
//! An entry point is an ordinary function of the parameters that it needs, in the richer types of
//! [`ffi`] and [`handle`]. Each file lists its own in a table, which checks them against ash's
//! types and wraps them to stop panics and to log errors. Nothing here knows a particular device.
//!
//! # Safety
//! Every `unsafe fn` here has one contract: the application keeps Vulkan's valid usage rules, so
//! that its pointers, counts and handles are good for the length of the call.
#![allow(unsafe_code, unsafe_op_in_unsafe_fn, reason = "the Vulkan boundary; see `Safety` above")]

mod barrier;
mod blit;
mod command;
mod descriptor;
mod device;
mod entry;
mod extensions;
mod features;
mod ffi;
mod format;
mod graphics;
mod handle;
mod hardware;
mod host_copy;
mod image;
mod instance;
mod memory;
mod pipeline;
mod private_data;
mod properties;
mod query;
mod sync;
#[cfg(test)]
mod tests;

use crate::instance::LogicalDevice;
use ash::vk;
use entry::{EntryPoint, entry_points};
use rustc_hash::FxHashMap;
use std::ffi::{CStr, c_char};
use std::sync::LazyLock;

/// The versions of the loader's interface that the driver speaks.
const LOADER_INTERFACE: std::ops::RangeInclusive<u32> = 2..=5;

const TABLES: &[fn() -> Vec<EntryPoint>] = &[
    entry_points,
    barrier::entry_points,
    blit::entry_points,
    command::entry_points,
    descriptor::entry_points,
    device::entry_points,
    features::entry_points,
    format::entry_points,
    graphics::entry_points,
    hardware::entry_points,
    host_copy::entry_points,
    image::entry_points,
    instance::entry_points,
    memory::entry_points,
    pipeline::entry_points,
    private_data::entry_points,
    properties::entry_points,
    query::entry_points,
    sync::entry_points,
];

entry_points! {
    PFN_vkGetInstanceProcAddr(_, name) => find,
    PFN_vkGetDeviceProcAddr(device, name) => find_on_device,
}

/// Finds an entry point by its latest name, or by one that it had in an earlier extension.
unsafe fn find(name: *const c_char) -> vk::PFN_vkVoidFunction {
    static BY_NAME: LazyLock<FxHashMap<&str, unsafe extern "system" fn()>> =
        LazyLock::new(|| TABLES.iter().flat_map(|table| table()).collect());
    let name = CStr::from_ptr(name).to_str().ok()?;
    let promoted = || {
        let stem = name.strip_suffix("KHR").or(name.strip_suffix("EXT"))?;
        BY_NAME.get(stem).or_else(|| BY_NAME.get(&*format!("{stem}KHR")))
    };
    BY_NAME.get(name).or_else(promoted).copied()
}

unsafe fn find_on_device(device: &LogicalDevice, name: *const c_char) -> vk::PFN_vkVoidFunction {
    find(name).filter(|_| device.enabled.functions.contains(CStr::from_ptr(name)))
}

#[unsafe(no_mangle)]
extern "system" fn vk_icdNegotiateLoaderICDInterfaceVersion(version: &mut u32) -> vk::Result {
    *version = (*version).min(*LOADER_INTERFACE.end());
    match LOADER_INTERFACE.contains(version) {
        true => vk::Result::SUCCESS,
        false => vk::Result::ERROR_INCOMPATIBLE_DRIVER,
    }
}

/// The driver's `vkGetInstanceProcAddr`, for the loader and for programs that link the driver in.
///
/// # Safety
/// `name` must be a C string, and what is returned must be used as Vulkan says.
#[unsafe(no_mangle)]
pub unsafe extern "system" fn vk_icdGetInstanceProcAddr(
    _instance: vk::Instance,
    name: *const c_char,
) -> vk::PFN_vkVoidFunction {
    find(name)
}

#[unsafe(no_mangle)]
unsafe extern "system" fn vk_icdGetPhysicalDeviceProcAddr(
    _instance: vk::Instance,
    name: *const c_char,
) -> vk::PFN_vkVoidFunction {
    let is_physical = CStr::from_ptr(name).to_bytes().starts_with(b"vkGetPhysicalDevice");
    find(name).filter(|_| is_physical)
}
