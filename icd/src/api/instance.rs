//! The instance, and what it finds.

use super::entry::entry_points;
use super::extensions;
use super::ffi::{Handle, Out, Unused, destroy_root, enumerate, enumerate_nothing};
use crate::config::{self, Config};
use crate::device::{Instance, PhysicalDevice};
use crate::error::Result;
use ash::vk::{self, Handle as _};

pub const API_VERSION: u32 = vk::HEADER_VERSION_COMPLETE;

entry_points! {
    vkEnumerateInstanceVersion(1) => version,
    vkEnumerateInstanceExtensionProperties(3) => instance_extensions,
    vkCreateInstance(3) => create,
    vkDestroyInstance(1) => destroy_root::<Instance>,
    vkEnumeratePhysicalDevices(3) => physical_devices,
    vkEnumeratePhysicalDeviceGroups(3) => physical_device_groups,
    vkEnumerateDeviceExtensionProperties(4) => device_extensions,
    vkEnumerateDeviceLayerProperties(2) => enumerate_nothing,
    vkGetPhysicalDeviceToolProperties(2) => enumerate_nothing,
}

fn version(out: Out<u32>) -> vk::Result {
    out.set(API_VERSION);
    vk::Result::SUCCESS
}

unsafe fn instance_extensions(
    _layer: Unused,
    count: &mut u32,
    out: *mut vk::ExtensionProperties,
) -> vk::Result {
    // A value that cannot be read is reported by `vkCreateInstance`.
    extensions::list(&extensions::of_instance(config::compat().unwrap_or(false)), count, out)
}

unsafe fn device_extensions(
    physical: &PhysicalDevice,
    _layer: Unused,
    count: &mut u32,
    out: *mut vk::ExtensionProperties,
) -> vk::Result {
    extensions::list(&extensions::of_device(physical.config.compat), count, out)
}

unsafe fn create(
    info: &vk::InstanceCreateInfo<'_>,
    _allocator: Unused,
    out: Out<Handle<Instance>>,
) -> Result<vk::Result> {
    // Only the first instance installs the logger. It is this library's own, not the program's.
    env_logger::try_init_from_env(env_logger::Env::new().filter_or("LLPC_LOG", "warn")).ok();
    let config = Config::from_environment()?;
    let offered = extensions::of_instance(config.compat);
    extensions::requested(&offered, info.pp_enabled_extension_names, info.enabled_extension_count)?;
    Ok(out.create(Instance::new(config)))
}

unsafe fn physical_devices(
    instance: &Instance,
    count: &mut u32,
    out: *mut Handle<PhysicalDevice>,
) -> vk::Result {
    enumerate(&[&instance.physical_device], count, out, |out, only| *out = Handle::borrowing(only))
}

unsafe fn physical_device_groups(
    instance: &Instance,
    count: &mut u32,
    out: *mut vk::PhysicalDeviceGroupProperties<'_>,
) -> vk::Result {
    enumerate(&[Handle::borrowing(&instance.physical_device)], count, out, |group, only| {
        group.physical_device_count = 1;
        group.physical_devices.fill(vk::PhysicalDevice::null());
        group.physical_devices[0] = vk::PhysicalDevice::from_raw(only.id() as u64);
        group.subset_allocation = vk::FALSE;
    })
}
