//! Query pools, and the commands that fill and read them.
#![allow(clippy::too_many_arguments, reason = "Vulkan's signatures")]

use super::entry::entry_points;
use super::ffi::{Handle, Out, Unused, destroy};
use crate::command::{Command, CommandBuffer};
use crate::device::Device;
use crate::error::Result;
use crate::memory::{Buffer, Region};
use crate::query::{QueryPool, Results};
use ash::vk;
use std::time::Duration;

entry_points! {
    vkCreateQueryPool(4) => create,
    vkDestroyQueryPool(2) => destroy::<QueryPool>,
    vkResetQueryPool(4) => reset,
    vkGetQueryPoolResults(8) => results,
    vkCmdResetQueryPool(4) => record_reset,
    vkCmdBeginQuery(1) => record_begin,
    vkCmdEndQuery(3) => record_end,
    vkCmdWriteTimestamp(4) => record_timestamp,
    vkCmdWriteTimestamp2(4) => record_timestamp,
    vkCmdCopyQueryPoolResults(8) => record_copy,
}

fn create(
    _device: Unused,
    info: &vk::QueryPoolCreateInfo<'_>,
    _allocator: Unused,
    out: Out<Handle<QueryPool>>,
) -> Result<vk::Result> {
    Ok(out.create(QueryPool::new(info.query_type, info.query_count, info.pipeline_statistics)?))
}

fn reset(_device: Unused, pool: &QueryPool, first: u32, count: u32) {
    pool.reset(first..first + count);
}

unsafe fn results(
    device: &Device,
    pool: &QueryPool,
    first: u32,
    count: u32,
    bytes: u64,
    address: u64,
    stride: u64,
    flags: vk::QueryResultFlags,
) -> Result<vk::Result> {
    let queries = first..first + count;
    if flags.contains(vk::QueryResultFlags::WAIT) {
        device.queue.wait_for(Duration::MAX, || pool.are_available(&queries))?;
    }
    let is_complete =
        pool.write(&Results { queries, into: Region::new(address, bytes), stride, flags });
    Ok(if is_complete { vk::Result::SUCCESS } else { vk::Result::NOT_READY })
}

fn record_reset(commands: &CommandBuffer, pool: Handle<QueryPool>, first: u32, count: u32) {
    commands.push(Command::ResetQueries(pool.share(), first..first + count));
}

fn record_begin(commands: &CommandBuffer) {
    commands.push(Command::BeginQuery);
}

fn record_end(commands: &CommandBuffer, pool: Handle<QueryPool>, query: u32) {
    commands.push(Command::EndQuery(pool.share(), query));
}

fn record_timestamp(commands: &CommandBuffer, _stage: Unused, pool: Handle<QueryPool>, query: u32) {
    commands.push(Command::Timestamp(pool.share(), query));
}

unsafe fn record_copy(
    commands: &CommandBuffer,
    pool: Handle<QueryPool>,
    first: u32,
    count: u32,
    buffer: &Buffer,
    offset: u64,
    stride: u64,
    flags: vk::QueryResultFlags,
) {
    let into = buffer.region(offset, vk::WHOLE_SIZE);
    let results = Results { queries: first..first + count, into, stride, flags };
    commands.push(Command::CopyQueries(pool.share(), results));
}
