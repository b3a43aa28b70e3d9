//! Pipeline barriers and waits for events, in both of Vulkan's forms.
//!
//! Each orders all work, so its stages, accesses and ranges are not read. Nor are its layouts and
//! queue families: an image has one layout, and a device has one family.

use super::entry::entry_points;
use super::ffi::slice;
use super::handle::RawHandle;
use crate::command::{Command, CommandBuffer};
use ash::vk;

entry_points! {
    PFN_vkCmdPipelineBarrier(commands, _, _, _, _, _, _, _, _, _) => barrier,
    PFN_vkCmdPipelineBarrier2(commands, info) => barrier2,
    PFN_vkCmdWaitEvents(commands, count, events, _, _, _, _, _, _, _, _) => wait_for_events,
    PFN_vkCmdWaitEvents2(commands, count, events, _) => wait_for_events,
}

fn barrier(commands: &CommandBuffer) {
    commands.push(Command::Barrier);
}

/// In this form, the stages are those of the listed barriers. With none, nothing is ordered.
fn barrier2(commands: &CommandBuffer, info: &vk::DependencyInfo<'_>) {
    let counts = [
        info.memory_barrier_count,
        info.buffer_memory_barrier_count,
        info.image_memory_barrier_count,
    ];
    if counts != [0; 3] {
        barrier(commands);
    }
}

unsafe fn wait_for_events(commands: &CommandBuffer, count: u32, events: *const vk::Event) {
    for event in slice(events, count) {
        commands.push(Command::WaitEvent(event.object().shared()));
    }
    barrier(commands);
}
