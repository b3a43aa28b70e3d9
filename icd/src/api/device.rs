//! The logical device and its queue.

use super::entry::entry_points;
use super::ffi::{Out, find, slice};
use super::handle::{Handle, RawHandle, destroy};
use super::{extensions, features};
use crate::error::Result;
use crate::instance::{Enabled, LogicalDevice, PhysicalDevice};
use crate::queue::{Queue, Signal, Step};
use crate::sync::Fence;
use ash::vk;
use std::iter::repeat;

entry_points! {
    PFN_vkCreateDevice(physical, info, _, out) => create,
    PFN_vkDestroyDevice(object, _) => destroy::<LogicalDevice>,
    PFN_vkDeviceWaitIdle(device) => wait_idle,
    PFN_vkGetDeviceQueue(device, _, _, out) => queue,
    PFN_vkGetDeviceQueue2(device, info, out) => queue2,
    PFN_vkQueueSubmit(queue, count, infos, fence) => submit,
    PFN_vkQueueSubmit2(queue, count, infos, fence) => submit2,
    PFN_vkQueueWaitIdle(queue) => Queue::wait_idle,
}

unsafe fn create(
    physical: &PhysicalDevice,
    info: &vk::DeviceCreateInfo<'_>,
    out: Out<'_, vk::Device>,
) -> Result<vk::Result> {
    let offered = extensions::of_device(physical);
    let names = info.pp_enabled_extension_names;
    let extensions = extensions::requested(&offered, names, info.enabled_extension_count)?;
    let core = features::requested(info, physical)?;
    let robustness = find::<vk::PhysicalDeviceRobustness2FeaturesEXT<'_>>(info.p_next);
    let maintenance = find::<vk::PhysicalDeviceMaintenance5FeaturesKHR<'_>>(info.p_next);
    let is_strict = maintenance.is_some_and(|features| features.maintenance5 == vk::TRUE);
    let version = if is_strict { physical.version } else { super::instance::API_VERSION };
    let enabled = Enabled {
        functions: extensions::device_functions(version, &extensions),
        robust_buffers: core.robust_buffer_access == vk::TRUE,
        null_descriptors: robustness.is_some_and(|features| features.null_descriptor == vk::TRUE),
    };
    Ok(out.create(LogicalDevice::new(physical, enabled)?))
}

fn wait_idle(device: &LogicalDevice) -> Result {
    device.queue.wait_idle()
}

fn queue(device: &LogicalDevice, out: Out<'_, vk::Queue>) {
    out.set(RawHandle::borrowing(&device.queue));
}

fn queue2(device: &LogicalDevice, info: &vk::DeviceQueueInfo2<'_>, out: Out<'_, vk::Queue>) {
    out.set(if info.flags.is_empty() {
        RawHandle::borrowing(&device.queue)
    } else {
        vk::Queue::null()
    });
}

unsafe fn submit(
    queue: &Queue,
    count: u32,
    infos: *const vk::SubmitInfo<'_>,
    fence: Handle<'_, Fence>,
) -> Result {
    let mut steps = Vec::new();
    for info in slice(infos, count) {
        let values =
            find::<vk::TimelineSemaphoreSubmitInfo<'_>>(info.p_next).copied().unwrap_or_default();
        // A binary semaphore may go without a value.
        let padded = |values, count| slice(values, count).iter().copied().chain(repeat(0));
        let waits = slice(info.p_wait_semaphores, info.wait_semaphore_count)
            .iter()
            .zip(padded(values.p_wait_semaphore_values, values.wait_semaphore_value_count));
        steps.extend(waits.map(|(semaphore, value)| Step::Wait(semaphore.object().share(), value)));
        for commands in slice(info.p_command_buffers, info.command_buffer_count) {
            steps.push(Step::Run(commands.object().recording()?));
        }
        let signals = slice(info.p_signal_semaphores, info.signal_semaphore_count)
            .iter()
            .zip(padded(values.p_signal_semaphore_values, values.signal_semaphore_value_count));
        steps.extend(signals.map(|(&semaphore, value)| signal(semaphore, value)));
    }
    submit_steps(queue, steps, fence)
}

unsafe fn submit2(
    queue: &Queue,
    count: u32,
    infos: *const vk::SubmitInfo2<'_>,
    fence: Handle<'_, Fence>,
) -> Result {
    let mut steps = Vec::new();
    for info in slice(infos, count) {
        for wait in slice(info.p_wait_semaphore_infos, info.wait_semaphore_info_count) {
            steps.push(Step::Wait(wait.semaphore.object().share(), wait.value));
        }
        for commands in slice(info.p_command_buffer_infos, info.command_buffer_info_count) {
            steps.push(Step::Run(commands.command_buffer.object().recording()?));
        }
        for signalled in slice(info.p_signal_semaphore_infos, info.signal_semaphore_info_count) {
            steps.push(signal(signalled.semaphore, signalled.value));
        }
    }
    submit_steps(queue, steps, fence)
}

unsafe fn signal(semaphore: vk::Semaphore, value: u64) -> Step {
    Step::Signal(Signal::Semaphore(semaphore.object().share(), value))
}

fn submit_steps(queue: &Queue, mut steps: Vec<Step>, fence: Handle<'_, Fence>) -> Result {
    steps.extend(fence.get().map(|_| Step::Signal(Signal::Fence(fence.share()))));
    queue.submit(steps)
}
