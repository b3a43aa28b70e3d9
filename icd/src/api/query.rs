//! Query pools, and the commands that fill and read them.
#![allow(clippy::too_many_arguments, reason = "Vulkan's signatures")]

use super::entry::entry_points;
use super::ffi::Out;
use super::handle::{Handle, destroy};
use crate::command::{Command, CommandBuffer};
use crate::error::Result;
use crate::instance::LogicalDevice;
use crate::memory::Buffer;
use crate::query::{QueryPool, Results};
use ash::vk;
use std::ffi::c_void;
use std::time::Duration;

entry_points! {
    PFN_vkCreateQueryPool(_, info, _, out) => create,
    PFN_vkDestroyQueryPool(_, object, _) => destroy::<QueryPool>,
    PFN_vkResetQueryPool(_, pool, first, count) => reset,
    PFN_vkGetQueryPoolResults(device, pool, first, count, bytes, data, stride, flags) => results,
    PFN_vkCmdResetQueryPool(commands, pool, first, count) => record_reset,
    PFN_vkCmdBeginQuery(commands, _, _, _) => record_begin,
    PFN_vkCmdEndQuery(commands, pool, query) => record_end,
    PFN_vkCmdWriteTimestamp(commands, _, pool, query) => record_timestamp,
    PFN_vkCmdWriteTimestamp2(commands, _, pool, query) => record_timestamp,
    PFN_vkCmdCopyQueryPoolResults(commands, pool, first, count, buffer, offset, stride, flags) => record_copy,
}

fn create(info: &vk::QueryPoolCreateInfo<'_>, out: Out<'_, vk::QueryPool>) -> Result<vk::Result> {
    Ok(out.create(QueryPool::new(info.query_type, info.query_count, info.pipeline_statistics)?))
}

fn reset(pool: &QueryPool, first: u32, count: u32) {
    pool.reset(first..first + count);
}

unsafe fn results(
    device: &LogicalDevice,
    pool: &QueryPool,
    first: u32,
    count: u32,
    bytes: usize,
    data: *mut c_void,
    stride: u64,
    flags: vk::QueryResultFlags,
) -> Result<vk::Result> {
    let queries = first..first + count;
    if flags.contains(vk::QueryResultFlags::WAIT) {
        device.progress.wait_for(Duration::MAX, || pool.are_available(&queries))?;
    }
    let is_complete = pool.write(&Results { queries, stride, flags }, |offset, number| {
        if offset as usize + number.len() <= bytes {
            data.byte_add(offset as usize).copy_from(number.as_ptr().cast(), number.len());
        }
    });
    Ok(if is_complete { vk::Result::SUCCESS } else { vk::Result::NOT_READY })
}

fn record_reset(commands: &CommandBuffer, pool: Handle<'_, QueryPool>, first: u32, count: u32) {
    commands.push(Command::ResetQueries(pool.shared(), first..first + count));
}

fn record_begin(commands: &CommandBuffer) {
    commands.push(Command::BeginQuery);
}

fn record_end(commands: &CommandBuffer, pool: Handle<'_, QueryPool>, query: u32) {
    commands.push(Command::EndQuery(pool.shared(), query));
}

fn record_timestamp(commands: &CommandBuffer, pool: Handle<'_, QueryPool>, query: u32) {
    commands.push(Command::Timestamp(pool.shared(), query));
}

fn record_copy(
    commands: &CommandBuffer,
    pool: Handle<'_, QueryPool>,
    first: u32,
    count: u32,
    buffer: &Buffer,
    offset: u64,
    stride: u64,
    flags: vk::QueryResultFlags,
) {
    let into = buffer.span(offset, vk::WHOLE_SIZE);
    let results = Results { queries: first..first + count, stride, flags };
    commands.push(Command::CopyQueries(pool.shared(), results, into));
}
