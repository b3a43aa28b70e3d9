//! An open device with one queue, which computes and, if it can, draws.

use super::features::Features;
use super::{Adapter, Scope};
use anyhow::{Context, Result};
use ash::vk;
use std::ffi::CStr;

/// An open device with one queue, which computes and, if it can, draws.
pub struct Device {
    /// The physical device.
    pub adapter: Adapter,
    /// The functions and the handle.
    pub raw: ash::Device,
    /// The queue's family.
    pub queue_family: u32,
    /// The queue.
    pub queue: vk::Queue,
    /// Whether the queue draws.
    pub can_draw: bool,
    memory: vk::PhysicalDeviceMemoryProperties,
}

impl Device {
    /// Opens `adapter` with every feature that it has, and with `more_extensions`.
    pub fn open(adapter: &Adapter, robust: bool, more_extensions: &[&CStr]) -> Result<Self> {
        let (instance, physical) = (adapter.instance(), adapter.physical);
        // SAFETY: `physical` belongs to the instance.
        let (families, memory) = unsafe {
            let families = instance.get_physical_device_queue_family_properties(physical);
            (families, instance.get_physical_device_memory_properties(physical))
        };
        let with = |flags| families.iter().position(|family| family.queue_flags.contains(flags));
        let drawing = with(vk::QueueFlags::COMPUTE | vk::QueueFlags::GRAPHICS);
        let queue_family = drawing.or(with(vk::QueueFlags::COMPUTE));
        let queue_family = queue_family.context("the device has no compute queue")? as u32;
        let queues = [vk::DeviceQueueCreateInfo::default()
            .queue_family_index(queue_family)
            .queue_priorities(&[1.0])];

        let mut features = Features::query(adapter);
        if !robust {
            features.forgo_robustness();
        }
        let (mut chain, extensions) = features.chain(adapter);
        let extensions: Vec<_> =
            extensions.iter().chain(more_extensions).map(|name| name.as_ptr()).collect();
        let info = vk::DeviceCreateInfo::default()
            .queue_create_infos(&queues)
            .enabled_extension_names(&extensions)
            .push_next(&mut chain);
        // SAFETY: `info` borrows all that it points to.
        let raw = unsafe { instance.create_device(physical, &info, None) }
            .with_context(|| format!("cannot open {}", adapter.name()))?;
        // SAFETY: the device was created with this queue.
        let queue = unsafe { raw.get_device_queue(queue_family, 0) };
        Ok(Self {
            adapter: adapter.clone(),
            raw,
            queue_family,
            queue,
            can_draw: drawing.is_some(),
            memory,
        })
    }

    /// A home for the objects of one job.
    pub fn scope(&self) -> Scope<'_> {
        Scope::new(self)
    }

    /// The memory types among the bits `allowed` that have `needed`, the device's own first.
    pub(super) fn memory_types(&self, allowed: u32, needed: vk::MemoryPropertyFlags) -> Vec<u32> {
        let flags = |index: u32| self.memory.memory_types[index as usize].property_flags;
        let mut types: Vec<_> = (0..self.memory.memory_type_count)
            .filter(|&index| allowed >> index & 1 == 1 && flags(index).contains(needed))
            .collect();
        types.sort_by_key(|&index| !flags(index).contains(vk::MemoryPropertyFlags::DEVICE_LOCAL));
        types
    }
}

impl Drop for Device {
    fn drop(&mut self) {
        // SAFETY: scopes borrow the device, so all their objects are gone.
        unsafe { self.raw.destroy_device(None) };
    }
}
