//! Fences, semaphores and events.

use super::entry::entry_points;
use super::ffi::{Out, find, slice};
use super::handle::{Handle, RawHandle, create_default, destroy};
use crate::command::{Command, CommandBuffer};
use crate::error::Result;
use crate::instance::LogicalDevice;
use crate::sync::{Event, Fence, Semaphore};
use ash::vk;
use std::time::Duration;

entry_points! {
    PFN_vkCreateFence(device, info, _, out) => create_fence,
    PFN_vkDestroyFence(_, object, _) => destroy::<Fence>,
    PFN_vkResetFences(_, count, fences) => reset_fences,
    PFN_vkGetFenceStatus(device, fence) => fence_status,
    PFN_vkWaitForFences(device, count, fences, all, nanoseconds) => wait_for_fences,
    PFN_vkCreateSemaphore(_, info, _, out) => create_semaphore,
    PFN_vkDestroySemaphore(_, object, _) => destroy::<Semaphore>,
    PFN_vkGetSemaphoreCounterValue(device, semaphore, out) => semaphore_value,
    PFN_vkSignalSemaphore(device, info) => signal_semaphore,
    PFN_vkWaitSemaphores(device, info, nanoseconds) => wait_for_semaphores,
    PFN_vkCreateEvent(_, _, _, out) => create_default::<vk::Event>,
    PFN_vkDestroyEvent(_, object, _) => destroy::<Event>,
    PFN_vkGetEventStatus(device, event) => event_status,
    PFN_vkSetEvent(device, event) => set_event,
    PFN_vkResetEvent(_, event) => reset_event,
    PFN_vkCmdSetEvent(commands, event, _) => record_set_event,
    PFN_vkCmdSetEvent2(commands, event, _) => record_set_event,
    PFN_vkCmdResetEvent(commands, event, _) => record_reset_event,
    PFN_vkCmdResetEvent2(commands, event, _) => record_reset_event,
}

/// Waits until all or any of `count` things are ready.
fn wait(
    device: &LogicalDevice,
    count: u32,
    all: bool,
    nanoseconds: u64,
    is_ready: impl Fn(usize) -> bool,
) -> Result<vk::Result> {
    let indices = || 0..count as usize;
    let ready = || if all { indices().all(&is_ready) } else { indices().any(&is_ready) };
    let came = device.progress.wait_for(Duration::from_nanos(nanoseconds), ready)?;
    Ok(if came { vk::Result::SUCCESS } else { vk::Result::TIMEOUT })
}

fn create_fence(
    device: &LogicalDevice,
    info: &vk::FenceCreateInfo<'_>,
    out: Out<'_, vk::Fence>,
) -> vk::Result {
    let fence = Fence::default();
    if info.flags.contains(vk::FenceCreateFlags::SIGNALED) {
        fence.flag.set(&device.progress.monitor);
    }
    out.create(fence)
}

unsafe fn reset_fences(count: u32, fences: *const vk::Fence) -> vk::Result {
    slice(fences, count).iter().for_each(|fence| fence.object().flag.reset());
    vk::Result::SUCCESS
}

fn fence_status(device: &LogicalDevice, fence: &Fence) -> Result<vk::Result> {
    device.progress.check()?;
    Ok(if fence.poll(&device.progress.monitor) {
        vk::Result::SUCCESS
    } else {
        vk::Result::NOT_READY
    })
}

unsafe fn wait_for_fences(
    device: &LogicalDevice,
    count: u32,
    fences: *const vk::Fence,
    all: vk::Bool32,
    nanoseconds: u64,
) -> Result<vk::Result> {
    let fences = slice(fences, count);
    wait(device, count, all != vk::FALSE, nanoseconds, |index| fences[index].object().flag.is_set())
}

unsafe fn create_semaphore(
    info: &vk::SemaphoreCreateInfo<'_>,
    out: Out<'_, vk::Semaphore>,
) -> vk::Result {
    out.create(match find::<vk::SemaphoreTypeCreateInfo<'_>>(info.p_next) {
        Some(kind) if kind.semaphore_type == vk::SemaphoreType::TIMELINE => {
            Semaphore::Timeline(kind.initial_value.into())
        }
        _ => Semaphore::Binary,
    })
}

fn semaphore_value(device: &LogicalDevice, semaphore: &Semaphore, out: Out<'_, u64>) -> Result {
    out.set(semaphore.value());
    device.progress.check()
}

unsafe fn signal_semaphore(
    device: &LogicalDevice,
    info: &vk::SemaphoreSignalInfo<'_>,
) -> vk::Result {
    info.semaphore.object().signal(info.value, &device.progress.monitor);
    vk::Result::SUCCESS
}

unsafe fn wait_for_semaphores(
    device: &LogicalDevice,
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

fn event_status(device: &LogicalDevice, event: &Event) -> Result<vk::Result> {
    device.progress.check()?;
    Ok(if event.is_set() { vk::Result::EVENT_SET } else { vk::Result::EVENT_RESET })
}

fn set_event(device: &LogicalDevice, event: &Event) -> vk::Result {
    event.set(&device.progress.monitor);
    vk::Result::SUCCESS
}

fn reset_event(event: &Event) -> vk::Result {
    event.reset();
    vk::Result::SUCCESS
}

fn record_set_event(commands: &CommandBuffer, event: Handle<'_, Event>) {
    commands.push(Command::SetEvent(event.shared()));
}

fn record_reset_event(commands: &CommandBuffer, event: Handle<'_, Event>) {
    commands.push(Command::ResetEvent(event.shared()));
}
