//! Command buffers, dispatches, and transfers between buffers.

use super::entry::{entry_points, succeed};
use super::ffi::slice;
use super::handle::{Handle, RawHandle, create_default, destroy, free, null_handles};
use crate::command::{Command, CommandBuffer, Grid, Recorder, Shared};
use crate::error::Result;
use crate::instance::LogicalDevice;
use crate::memory::Buffer;
use crate::pipeline::Pipeline;
use crate::pool::Pool;
use ash::vk;
use std::ffi::c_void;

type CommandPool = Pool<CommandBuffer>;

entry_points! {
    PFN_vkCreateCommandPool(_, _, _, out) => create_default::<vk::CommandPool>,
    PFN_vkDestroyCommandPool(_, object, _) => destroy::<CommandPool>,
    PFN_vkResetCommandPool(_, pool, _) => reset_pool,
    PFN_vkTrimCommandPool(_, _, _) => succeed,
    PFN_vkAllocateCommandBuffers(device, info, out) => allocate,
    PFN_vkFreeCommandBuffers(_, pool, count, members) => free::<vk::CommandBuffer>,
    PFN_vkBeginCommandBuffer(commands, _) => CommandBuffer::reset,
    PFN_vkResetCommandBuffer(commands, _) => CommandBuffer::reset,
    PFN_vkEndCommandBuffer(commands) => CommandBuffer::end,
    PFN_vkCmdExecuteCommands(commands, count, secondaries) => execute,
    PFN_vkCmdSetDeviceMask(_, _) => succeed,
    PFN_vkCmdBindPipeline(commands, bind_point, pipeline) => bind_pipeline,
    PFN_vkCmdPushConstants(commands, _, stages, offset, bytes, values) => push_constants,
    PFN_vkCmdPushConstants2KHR(commands, info) => push_constants2,
    PFN_vkCmdDispatch(commands, x, y, z) => dispatch,
    PFN_vkCmdDispatchBase(commands, base_x, base_y, base_z, x, y, z) => dispatch_base,
    PFN_vkCmdDispatchIndirect(commands, buffer, offset) => dispatch_indirect,
    PFN_vkCmdCopyBuffer(commands, source, target, count, regions) => copy,
    PFN_vkCmdCopyBuffer2(commands, info) => copy2,
    PFN_vkCmdFillBuffer(commands, buffer, offset, bytes, word) => fill,
    PFN_vkCmdUpdateBuffer(commands, buffer, offset, bytes, data) => update,
}

fn reset_pool(pool: &CommandPool) {
    pool.for_each(CommandBuffer::reset);
}

unsafe fn allocate(
    device: Handle<'_, LogicalDevice>,
    info: &vk::CommandBufferAllocateInfo<'_>,
    out: *mut vk::CommandBuffer,
) {
    for handle in null_handles(out, info.command_buffer_count) {
        let commands = CommandBuffer::new(&device.share());
        *handle = RawHandle::pooled(&info.command_pool.object(), commands);
    }
}

unsafe fn execute(
    commands: &CommandBuffer,
    count: u32,
    secondaries: *const vk::CommandBuffer,
) -> Result {
    commands.record(|recorder| {
        for secondary in slice(secondaries, count) {
            recorder.push(Command::Secondary(Shared(secondary.object().recording()?)));
        }
        Ok(())
    })
}

/// The bind point that matters here, of those that `stages` belong to.
pub fn bind_point_of(stages: vk::ShaderStageFlags) -> vk::PipelineBindPoint {
    match stages.contains(vk::ShaderStageFlags::COMPUTE) {
        true => vk::PipelineBindPoint::COMPUTE,
        false => vk::PipelineBindPoint::GRAPHICS,
    }
}

/// Changes the state of `bind_point`. Programs that believe in the graphics bit set state for it as
/// well, which must not reach their dispatches.
pub fn record_at(
    commands: &CommandBuffer,
    bind_point: vk::PipelineBindPoint,
    change: impl FnOnce(&mut Recorder) -> Result,
) -> Result {
    if bind_point == vk::PipelineBindPoint::COMPUTE { commands.record(change) } else { Ok(()) }
}

fn bind_pipeline(
    commands: &CommandBuffer,
    bind_point: vk::PipelineBindPoint,
    pipeline: Handle<'_, Pipeline>,
) -> Result {
    record_at(commands, bind_point, |recorder| {
        recorder.bind_pipeline(&pipeline, || pipeline.share());
        Ok(())
    })
}

unsafe fn push_constants(
    commands: &CommandBuffer,
    stages: vk::ShaderStageFlags,
    offset: u32,
    bytes: u32,
    values: *const c_void,
) -> Result {
    record_at(commands, bind_point_of(stages), |recorder| {
        recorder.push_constants(offset as usize, slice(values.cast(), bytes))
    })
}

unsafe fn push_constants2(commands: &CommandBuffer, info: &vk::PushConstantsInfoKHR<'_>) -> Result {
    push_constants(commands, info.stage_flags, info.offset, info.size, info.p_values)
}

fn dispatch(commands: &CommandBuffer, x: u32, y: u32, z: u32) -> Result {
    dispatch_base(commands, 0, 0, 0, x, y, z)
}

fn dispatch_base(
    commands: &CommandBuffer,
    base_x: u32,
    base_y: u32,
    base_z: u32,
    x: u32,
    y: u32,
    z: u32,
) -> Result {
    let grid = Grid::Direct { base: [base_x, base_y, base_z], count: [x, y, z] };
    commands.record(|recorder| recorder.dispatch(grid))
}

fn dispatch_indirect(commands: &CommandBuffer, buffer: &Buffer, offset: u64) -> Result {
    commands.record(|recorder| {
        recorder.dispatch(Grid::Indirect(
            buffer.span(offset, size_of::<vk::DispatchIndirectCommand>() as u64),
        ))
    })
}

unsafe fn copy(
    commands: &CommandBuffer,
    source: &Buffer,
    target: &Buffer,
    count: u32,
    regions: *const vk::BufferCopy,
) {
    for region in slice(regions, count) {
        let from = source.span(region.src_offset, region.size);
        commands.push(Command::Copy { from, into: target.span(region.dst_offset, region.size) });
    }
}

unsafe fn copy2(commands: &CommandBuffer, info: &vk::CopyBufferInfo2<'_>) {
    for &vk::BufferCopy2 { src_offset, dst_offset, size, .. } in
        slice(info.p_regions, info.region_count)
    {
        let region = vk::BufferCopy { src_offset, dst_offset, size };
        copy(commands, &info.src_buffer.object(), &info.dst_buffer.object(), 1, &region);
    }
}

fn fill(commands: &CommandBuffer, buffer: &Buffer, offset: u64, bytes: u64, word: u32) {
    let into = buffer.span(offset, bytes);
    commands.push(Command::Fill { into: into.part(0, into.bytes() & !3), word });
}

unsafe fn update(
    commands: &CommandBuffer,
    buffer: &Buffer,
    offset: u64,
    bytes: u64,
    data: *const c_void,
) -> Result {
    commands.record(|recorder| {
        recorder.update(buffer.span(offset, bytes), slice(data.cast(), bytes));
        Ok(())
    })
}
