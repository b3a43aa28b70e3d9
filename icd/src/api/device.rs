//! The logical device and its queue.

use super::entry::entry_points;
use super::ffi::{Handle, Out, RawHandle, Unused, destroy_root, find, slice};
use super::{extensions, features};
use crate::device::{Device, PhysicalDevice};
use crate::error::Result;
use crate::queue::{Queue, Step};
use crate::sync::Fence;
use ash::vk;

entry_points! {
    vkCreateDevice(4) => create,
    vkDestroyDevice(1) => destroy_root::<Device>,
    vkDeviceWaitIdle(1) => wait_idle,
    vkGetDeviceQueue(4) => queue,
    vkGetDeviceQueue2(3) => queue2,
    vkQueueSubmit(4) => submit,
    vkQueueSubmit2(4) => submit2,
    vkQueueWaitIdle(1) => Queue::wait_idle,
}

unsafe fn create(
    physical: &PhysicalDevice,
    info: &vk::DeviceCreateInfo<'_>,
    _allocator: Unused,
    out: Out<Handle<Device>>,
) -> Result<vk::Result> {
    let offered = extensions::of_device(physical.config.compat);
    let names = info.pp_enabled_extension_names;
    let enabled = extensions::requested(&offered, names, info.enabled_extension_count)?;
    features::check(info, physical.config.compat)?;
    Ok(out.create(Device::new(physical.config.clone(), extensions::device_functions(&enabled))?))
}

fn wait_idle(device: &Device) -> Result {
    device.queue.wait_idle()
}

fn queue(device: &Device, _family: Unused, _index: Unused, out: Out<Handle<Queue>>) {
    out.set(Handle::borrowing(&device.queue));
}

fn queue2(device: &Device, info: &vk::DeviceQueueInfo2<'_>, out: Out<Handle<Queue>>) {
    out.set(if info.flags.is_empty() { Handle::borrowing(&device.queue) } else { Handle::NULL });
}

unsafe fn submit(
    queue: &Queue,
    count: u32,
    infos: *const vk::SubmitInfo<'_>,
    fence: Handle<Fence>,
) -> Result {
    let mut steps = Vec::new();
    for info in slice(infos, count) {
        let values =
            find::<vk::TimelineSemaphoreSubmitInfo<'_>>(info.p_next).copied().unwrap_or_default();
        // A binary semaphore needs no step, so it may go without a value.
        let waits = slice(info.p_wait_semaphores, info.wait_semaphore_count)
            .iter()
            .zip(slice(values.p_wait_semaphore_values, values.wait_semaphore_value_count));
        steps
            .extend(waits.map(|(semaphore, &value)| Step::Wait(semaphore.object().share(), value)));
        for commands in slice(info.p_command_buffers, info.command_buffer_count) {
            steps.push(Step::Run(commands.object().recording()?));
        }
        let signals = slice(info.p_signal_semaphores, info.signal_semaphore_count)
            .iter()
            .zip(slice(values.p_signal_semaphore_values, values.signal_semaphore_value_count));
        steps.extend(
            signals.map(|(semaphore, &value)| Step::Signal(semaphore.object().share(), value)),
        );
    }
    submit_steps(queue, steps, fence)
}

unsafe fn submit2(
    queue: &Queue,
    count: u32,
    infos: *const vk::SubmitInfo2<'_>,
    fence: Handle<Fence>,
) -> Result {
    let mut steps = Vec::new();
    for info in slice(infos, count) {
        for wait in slice(info.p_wait_semaphore_infos, info.wait_semaphore_info_count) {
            steps.push(Step::Wait(wait.semaphore.object().share(), wait.value));
        }
        for commands in slice(info.p_command_buffer_infos, info.command_buffer_info_count) {
            steps.push(Step::Run(commands.command_buffer.object().recording()?));
        }
        for signal in slice(info.p_signal_semaphore_infos, info.signal_semaphore_info_count) {
            steps.push(Step::Signal(signal.semaphore.object().share(), signal.value));
        }
    }
    submit_steps(queue, steps, fence)
}

fn submit_steps(queue: &Queue, mut steps: Vec<Step>, fence: Handle<Fence>) -> Result {
    steps.extend(fence.get().map(|_| Step::Fence(fence.share())));
    queue.submit(steps)
}
