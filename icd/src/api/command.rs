//! Command buffers, dispatches, and transfers between buffers.

use super::entry::{entry_points, succeed};
use super::ffi::{Handle, Out, RawHandle, Unused, create_default, destroy, free, slice};
use crate::command::{Command, CommandBuffer, Grid};
use crate::device::{Device, Pool};
use crate::error::Result;
use crate::memory::Buffer;
use crate::pipeline::Pipeline;
use ash::vk;

type CommandPool = Pool<CommandBuffer>;

entry_points! {
    vkCreateCommandPool(4) => create_default::<CommandPool>,
    vkDestroyCommandPool(2) => destroy::<CommandPool>,
    vkResetCommandPool(2) => reset_pool,
    vkTrimCommandPool(1) => succeed,
    vkAllocateCommandBuffers(3) => allocate,
    vkFreeCommandBuffers(4) => free::<CommandBuffer>,
    vkBeginCommandBuffer(1) => reset,
    vkResetCommandBuffer(1) => reset,
    vkEndCommandBuffer(1) => CommandBuffer::end,
    vkCmdExecuteCommands(3) => execute,
    vkCmdSetDeviceMask(1) => succeed,
    vkCmdPipelineBarrier(1) => succeed,
    vkCmdPipelineBarrier2(1) => succeed,
    vkCmdBindPipeline(3) => bind_pipeline,
    vkCmdPushConstants(6) => push_constants,
    vkCmdDispatch(4) => dispatch,
    vkCmdDispatchBase(7) => dispatch_base,
    vkCmdDispatchIndirect(3) => dispatch_indirect,
    vkCmdCopyBuffer(5) => copy,
    vkCmdCopyBuffer2(2) => copy2,
    vkCmdFillBuffer(5) => fill,
    vkCmdUpdateBuffer(5) => update,
}

fn reset_pool(_device: Unused, pool: &CommandPool) -> vk::Result {
    pool.for_each(CommandBuffer::reset);
    vk::Result::SUCCESS
}

unsafe fn allocate(
    device: &Device,
    info: &vk::CommandBufferAllocateInfo<'_>,
    out: Out<Handle<CommandBuffer>>,
) -> vk::Result {
    for index in 0..info.command_buffer_count as usize {
        out.at(index)
            .allocate(&info.command_pool.object(), CommandBuffer::new(device.config.threads));
    }
    vk::Result::SUCCESS
}

fn reset(commands: &CommandBuffer) -> vk::Result {
    commands.reset();
    vk::Result::SUCCESS
}

unsafe fn execute(
    commands: &CommandBuffer,
    count: u32,
    secondaries: *const Handle<CommandBuffer>,
) -> Result {
    commands.record(|recorder| {
        for secondary in slice(secondaries, count) {
            recorder.execute(secondary.recording()?);
        }
        Ok(())
    })
}

fn bind_pipeline(
    commands: &CommandBuffer,
    _bind_point: Unused,
    pipeline: Handle<Pipeline>,
) -> Result {
    commands.record(|recorder| {
        recorder.bind_pipeline(pipeline.share());
        Ok(())
    })
}

unsafe fn push_constants(
    commands: &CommandBuffer,
    _layout: Unused,
    stages: vk::ShaderStageFlags,
    offset: u32,
    bytes: u32,
    values: *const u8,
) -> Result {
    commands.record(|recorder| {
        if stages.contains(vk::ShaderStageFlags::COMPUTE) {
            recorder.push_constants(offset as usize, slice(values, bytes));
        }
        Ok(())
    })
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

unsafe fn dispatch_indirect(commands: &CommandBuffer, buffer: &Buffer, offset: u64) -> Result {
    commands
        .record(|recorder| recorder.dispatch(Grid::Indirect(buffer.region(offset, vk::WHOLE_SIZE))))
}

unsafe fn copy(
    commands: &CommandBuffer,
    source: &Buffer,
    target: &Buffer,
    count: u32,
    regions: *const vk::BufferCopy,
) {
    for region in slice(regions, count) {
        let from = source.region(region.src_offset, region.size);
        commands.push(Command::Copy { from, into: target.region(region.dst_offset, region.size) });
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

unsafe fn fill(commands: &CommandBuffer, buffer: &Buffer, offset: u64, bytes: u64, word: u32) {
    commands.push(Command::Fill { into: buffer.region(offset, bytes), word: word.to_ne_bytes() });
}

unsafe fn update(
    commands: &CommandBuffer,
    buffer: &Buffer,
    offset: u64,
    bytes: u64,
    data: *const u8,
) {
    let (into, data) = (buffer.region(offset, bytes), slice(data, bytes).to_vec());
    commands.push(Command::Transfer(Box::new(move || into.write(&data))));
}
