//! Fences, semaphores and events.

use super::entry::entry_points;
use super::ffi::{Handle, Out, RawHandle, Unused, create_default, destroy, find, slice};
use crate::command::{Command, CommandBuffer};
use crate::device::Device;
use crate::error::Result;
use crate::sync::{Event, Fence, Semaphore};
use ash::vk;
use std::time::Duration;

entry_points! {
    vkCreateFence(4) => create_fence,
    vkDestroyFence(2) => destroy::<Fence>,
    vkResetFences(3) => reset_fences,
    vkGetFenceStatus(2) => fence_status,
    vkWaitForFences(5) => wait_for_fences,
    vkCreateSemaphore(4) => create_semaphore,
    vkDestroySemaphore(2) => destroy::<Semaphore>,
    vkGetSemaphoreCounterValue(3) => semaphore_value,
    vkSignalSemaphore(2) => signal_semaphore,
    vkWaitSemaphores(3) => wait_for_semaphores,
    vkCreateEvent(4) => create_default::<Event>,
    vkDestroyEvent(2) => destroy::<Event>,
    vkGetEventStatus(2) => event_status,
    vkSetEvent(2) => set_event,
    vkResetEvent(2) => reset_event,
    vkCmdSetEvent(2) => record_set_event,
    vkCmdSetEvent2(2) => record_set_event,
    vkCmdResetEvent(2) => record_reset_event,
    vkCmdResetEvent2(2) => record_reset_event,
    vkCmdWaitEvents(3) => record_wait_events,
    vkCmdWaitEvents2(3) => record_wait_events,
}

/// Waits until all or any of `count` things are ready.
fn wait(
    device: &Device,
    count: u32,
    all: bool,
    nanoseconds: u64,
    is_ready: impl Fn(usize) -> bool,
) -> Result<vk::Result> {
    let indices = || 0..count as usize;
    let ready = || if all { indices().all(&is_ready) } else { indices().any(&is_ready) };
    let came = device.queue.wait_for(Duration::from_nanos(nanoseconds), ready)?;
    Ok(if came { vk::Result::SUCCESS } else { vk::Result::TIMEOUT })
}

fn create_fence(
    device: &Device,
    info: &vk::FenceCreateInfo<'_>,
    _allocator: Unused,
    out: Out<Handle<Fence>>,
) -> vk::Result {
    let fence = Fence::default();
    if info.flags.contains(vk::FenceCreateFlags::SIGNALED) {
        fence.flag.set(&device.monitor);
    }
    out.create(fence)
}

unsafe fn reset_fences(_device: Unused, count: u32, fences: *const Handle<Fence>) -> vk::Result {
    slice(fences, count).iter().for_each(|fence| fence.flag.reset());
    vk::Result::SUCCESS
}

fn fence_status(device: &Device, fence: &Fence) -> Result<vk::Result> {
    device.queue.check()?;
    Ok(if fence.poll(&device.monitor) { vk::Result::SUCCESS } else { vk::Result::NOT_READY })
}

unsafe fn wait_for_fences(
    device: &Device,
    count: u32,
    fences: *const Handle<Fence>,
    all: vk::Bool32,
    nanoseconds: u64,
) -> Result<vk::Result> {
    let fences = slice(fences, count);
    wait(device, count, all != vk::FALSE, nanoseconds, |index| fences[index].flag.is_set())
}

unsafe fn create_semaphore(
    _device: Unused,
    info: &vk::SemaphoreCreateInfo<'_>,
    _allocator: Unused,
    out: Out<Handle<Semaphore>>,
) -> vk::Result {
    out.create(match find::<vk::SemaphoreTypeCreateInfo<'_>>(info.p_next) {
        Some(kind) if kind.semaphore_type == vk::SemaphoreType::TIMELINE => {
            Semaphore::Timeline(kind.initial_value.into())
        }
        _ => Semaphore::Binary,
    })
}

fn semaphore_value(device: &Device, semaphore: &Semaphore, out: Out<u64>) -> Result {
    out.set(semaphore.value());
    device.queue.check()
}

unsafe fn signal_semaphore(device: &Device, info: &vk::SemaphoreSignalInfo<'_>) -> vk::Result {
    info.semaphore.object().signal(info.value, &device.monitor);
    vk::Result::SUCCESS
}

unsafe fn wait_for_semaphores(
    device: &Device,
    info: &vk::SemaphoreWaitInfo<'_>,
    nanoseconds: u64,
) -> Result<vk::Result> {
    let count = info.semaphore_count;
    let (semaphores, values) = (slice(info.p_semaphores, count), slice(info.p_values, count));
    let all = !info.flags.contains(vk::SemaphoreWaitFlags::ANY);
    wait(device, count, all, nanoseconds, |index| {
        semaphores[index].object().value() >= values[index]
    })
}

fn event_status(device: &Device, event: &Event) -> Result<vk::Result> {
    device.queue.check()?;
    Ok(if event.is_set() { vk::Result::EVENT_SET } else { vk::Result::EVENT_RESET })
}

fn set_event(device: &Device, event: &Event) -> vk::Result {
    event.set(&device.monitor);
    vk::Result::SUCCESS
}

fn reset_event(_device: Unused, event: &Event) -> vk::Result {
    event.reset();
    vk::Result::SUCCESS
}

fn record_set_event(commands: &CommandBuffer, event: Handle<Event>) {
    commands.push(Command::SetEvent(event.share()));
}

fn record_reset_event(commands: &CommandBuffer, event: Handle<Event>) {
    commands.push(Command::ResetEvent(event.share()));
}

unsafe fn record_wait_events(commands: &CommandBuffer, count: u32, events: *const Handle<Event>) {
    slice(events, count).iter().for_each(|event| commands.push(Command::WaitEvent(event.share())));
}
