//! The instance, and what it finds.

use super::entry::entry_points;
use super::extensions;
use super::ffi::{Out, enumerate, enumerate_nothing};
use super::handle::{RawHandle, destroy};
use crate::config::{self, Config};
use crate::device;
use crate::error::Result;
use crate::instance::{Instance, PhysicalDevice};
use ash::vk;

pub const API_VERSION: u32 = vk::HEADER_VERSION_COMPLETE;

entry_points! {
    PFN_vkEnumerateInstanceVersion(out) => version,
    PFN_vkEnumerateInstanceExtensionProperties(_, count, out) => instance_extensions,
    PFN_vkCreateInstance(info, _, out) => create,
    PFN_vkDestroyInstance(object, _) => destroy::<Instance>,
    PFN_vkEnumeratePhysicalDevices(instance, count, out) => physical_devices,
    PFN_vkEnumeratePhysicalDeviceGroups(instance, count, out) => physical_device_groups,
    PFN_vkEnumerateDeviceExtensionProperties(physical, _, count, out) => device_extensions,
    PFN_vkEnumerateDeviceLayerProperties(_, count, _) => enumerate_nothing,
    PFN_vkGetPhysicalDeviceToolProperties(_, count, _) => enumerate_nothing,
}

fn version(out: Out<'_, u32>) {
    out.set(API_VERSION);
}

unsafe fn instance_extensions(count: &mut u32, out: *mut vk::ExtensionProperties) -> vk::Result {
    // A value that cannot be read is reported by `vkCreateInstance`.
    extensions::list(&extensions::of_instance(config::compat().unwrap_or(false)), count, out)
}

unsafe fn device_extensions(
    physical: &PhysicalDevice,
    count: &mut u32,
    out: *mut vk::ExtensionProperties,
) -> vk::Result {
    extensions::list(&extensions::of_device(physical), count, out)
}

unsafe fn create(
    info: &vk::InstanceCreateInfo<'_>,
    out: Out<'_, vk::Instance>,
) -> Result<vk::Result> {
    // Only the first instance installs the logger. It is this library's own, not the program's.
    env_logger::try_init_from_env(env_logger::Env::new().filter_or("LLPC_LOG", "warn")).ok();
    let config = Config::from_environment()?;
    let offered = extensions::of_instance(config.compat);
    extensions::requested(&offered, info.pp_enabled_extension_names, info.enabled_extension_count)?;
    let version = info.p_application_info.as_ref().map_or(0, |application| application.api_version);
    Ok(out.create(Instance::new(&config, device::discover(&config)?, version)))
}

unsafe fn physical_devices(
    instance: &Instance,
    count: &mut u32,
    out: *mut vk::PhysicalDevice,
) -> vk::Result {
    enumerate(&instance.physical_devices, count, out, |out, physical| {
        *out = RawHandle::borrowing(physical)
    })
}

unsafe fn physical_device_groups(
    instance: &Instance,
    count: &mut u32,
    out: *mut vk::PhysicalDeviceGroupProperties<'_>,
) -> vk::Result {
    enumerate(&instance.physical_devices, count, out, |group, only| {
        group.physical_device_count = 1;
        group.physical_devices.fill(vk::PhysicalDevice::null());
        group.physical_devices[0] = RawHandle::borrowing(only);
        group.subset_allocation = vk::FALSE;
    })
}
