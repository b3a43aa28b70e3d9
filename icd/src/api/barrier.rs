//! Pipeline barriers and waits for events, in both of Vulkan's forms.
#![allow(clippy::too_many_arguments, reason = "Vulkan's signatures")]

use super::entry::entry_points;
use super::ffi::slice;
use super::handle::RawHandle;
use crate::command::{Barrier, Command, CommandBuffer, Scope, Subject};
use ash::vk;

entry_points! {
    PFN_vkCmdPipelineBarrier(commands, before, after, _, memory_count, memory, buffer_count, buffers, image_count, images) => record_barriers,
    PFN_vkCmdPipelineBarrier2(commands, info) => record_barriers2,
    PFN_vkCmdWaitEvents(commands, count, events, before, after, memory_count, memory, buffer_count, buffers, image_count, images) => wait_for_events,
    PFN_vkCmdWaitEvents2(commands, count, events, infos) => wait_for_events2,
}

unsafe fn buffer_subject(buffer: vk::Buffer, offset: u64, bytes: u64) -> Subject {
    buffer
        .object()
        .get()
        .map_or(Subject::AllMemory, |buffer| Subject::Buffer(buffer.span(offset, bytes)))
}

unsafe fn image_subject(image: vk::Image, range: &vk::ImageSubresourceRange) -> Subject {
    let handle = image.object();
    handle.get().map_or(Subject::AllMemory, |image| {
        Subject::Image(handle.shared(), image.subresources(range))
    })
}

unsafe fn record_barriers(
    commands: &CommandBuffer,
    before: vk::PipelineStageFlags,
    after: vk::PipelineStageFlags,
    memory_count: u32,
    memory: *const vk::MemoryBarrier<'_>,
    buffer_count: u32,
    buffers: *const vk::BufferMemoryBarrier<'_>,
    image_count: u32,
    images: *const vk::ImageMemoryBarrier<'_>,
) {
    // The second form of each mask has the bits of the first.
    let scope = |stages: vk::PipelineStageFlags, access: vk::AccessFlags| Scope {
        stages: vk::PipelineStageFlags2::from_raw(stages.as_raw().into()),
        access: vk::AccessFlags2::from_raw(access.as_raw().into()),
    };
    let push = |written, read, subject| {
        let (before, after) = (scope(before, written), scope(after, read));
        commands.push(Command::Barrier(Barrier { before, after, subject }));
    };
    if [memory_count, buffer_count, image_count] == [0; 3] {
        push(vk::AccessFlags::NONE, vk::AccessFlags::NONE, Subject::AllMemory);
    }
    for all in slice(memory, memory_count) {
        push(all.src_access_mask, all.dst_access_mask, Subject::AllMemory);
    }
    for one in slice(buffers, buffer_count) {
        push(
            one.src_access_mask,
            one.dst_access_mask,
            buffer_subject(one.buffer, one.offset, one.size),
        );
    }
    for one in slice(images, image_count) {
        push(
            one.src_access_mask,
            one.dst_access_mask,
            image_subject(one.image, &one.subresource_range),
        );
    }
}

unsafe fn record_barriers2(commands: &CommandBuffer, info: &vk::DependencyInfo<'_>) {
    // The three structures name their masks alike.
    macro_rules! push {
        ($masks:ident, $subject:expr) => {
            commands.push(Command::Barrier(Barrier {
                before: Scope { stages: $masks.src_stage_mask, access: $masks.src_access_mask },
                after: Scope { stages: $masks.dst_stage_mask, access: $masks.dst_access_mask },
                subject: $subject,
            }))
        };
    }
    for all in slice(info.p_memory_barriers, info.memory_barrier_count) {
        push!(all, Subject::AllMemory);
    }
    for one in slice(info.p_buffer_memory_barriers, info.buffer_memory_barrier_count) {
        push!(one, buffer_subject(one.buffer, one.offset, one.size));
    }
    for one in slice(info.p_image_memory_barriers, info.image_memory_barrier_count) {
        push!(one, image_subject(one.image, &one.subresource_range));
    }
}

unsafe fn record_waits(commands: &CommandBuffer, count: u32, events: *const vk::Event) {
    slice(events, count)
        .iter()
        .for_each(|event| commands.push(Command::WaitEvent(event.object().shared())));
}

unsafe fn wait_for_events(
    commands: &CommandBuffer,
    count: u32,
    events: *const vk::Event,
    before: vk::PipelineStageFlags,
    after: vk::PipelineStageFlags,
    memory_count: u32,
    memory: *const vk::MemoryBarrier<'_>,
    buffer_count: u32,
    buffers: *const vk::BufferMemoryBarrier<'_>,
    image_count: u32,
    images: *const vk::ImageMemoryBarrier<'_>,
) {
    record_waits(commands, count, events);
    record_barriers(
        commands,
        before,
        after,
        memory_count,
        memory,
        buffer_count,
        buffers,
        image_count,
        images,
    );
}

unsafe fn wait_for_events2(
    commands: &CommandBuffer,
    count: u32,
    events: *const vk::Event,
    infos: *const vk::DependencyInfo<'_>,
) {
    record_waits(commands, count, events);
    slice(infos, count).iter().for_each(|info| record_barriers2(commands, info));
}
