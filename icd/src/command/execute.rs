//! Running recorded commands, on the queue's thread.
#![allow(unsafe_code, reason = "calls compiled kernels")]

use super::{Command, Dispatch, Grid, Place, Recording};
use crate::error::{Error, Result};
use crate::memory::Region;
use crate::pipeline::Pipeline;
use crate::query;
use crate::sync::Monitor;
use crate::workers::{Cost, Workers};
use llpc::cpu::{self, Scratch};
use llpc::{ResourceKind, abi};
use std::ops::Range;
use std::ptr;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::time::Instant;

/// The unit in which threads share a copy or a fill.
const BLOCK_BYTES: u64 = 64 << 10;

pub struct Executor<'a> {
    workers: Workers,
    monitor: &'a Monitor,
    /// Set when the device is being destroyed.
    closed: &'a AtomicBool,
    /// The resource table of the dispatch at hand, kept for its capacity.
    table: Vec<*const u8>,
    transfer_cost: Cost,
    /// Invocations since the active query began.
    invocations: u64,
}

impl<'a> Executor<'a> {
    pub fn new(workers: Workers, monitor: &'a Monitor, closed: &'a AtomicBool) -> Self {
        let (table, transfer_cost) = Default::default();
        Self { workers, monitor, closed, table, transfer_cost, invocations: 0 }
    }

    /// Waits for the host, unless that gives up and destroys the device.
    pub fn wait(&self, ready: impl Fn() -> bool) {
        self.monitor.wait(|| ready() || self.closed.load(SeqCst));
    }

    pub fn run(&mut self, recording: &Recording) -> Result {
        for command in &recording.commands {
            if self.closed.load(SeqCst) {
                break;
            }
            self.run_command(command, recording)?;
        }
        Ok(())
    }

    fn run_command(&mut self, command: &Command, recording: &Recording) -> Result {
        match command {
            Command::Dispatch(dispatch) => self.dispatch(dispatch, recording)?,
            &Command::Copy { from, into } => self.transfer(into, move |blocks| {
                into.blocks(blocks, BLOCK_BYTES).copy_from(from.blocks(blocks, BLOCK_BYTES));
            })?,
            &Command::Fill { into, word } => {
                self.transfer(into, move |blocks| into.blocks(blocks, BLOCK_BYTES).fill(word))?;
            }
            Command::Transfer(transfer) => transfer(),
            Command::SetEvent(event) => event.set(self.monitor),
            Command::ResetEvent(event) => event.reset(),
            Command::WaitEvent(event) => self.wait(|| event.is_set()),
            Command::ResetQueries(pool, queries) => pool.reset(queries.clone()),
            Command::BeginQuery => self.invocations = 0,
            Command::EndQuery(pool, query) => pool.finish(*query, self.invocations, self.monitor),
            Command::Timestamp(pool, query) => {
                pool.finish(*query, query::timestamp(), self.monitor)
            }
            Command::CopyQueries(pool, results) => _ = pool.write(results),
            Command::Secondary(secondary) => self.run(secondary)?,
        }
        Ok(())
    }

    fn transfer(
        &mut self,
        into: Region,
        work: impl Fn(&Range<u64>) + Send + Sync + 'static,
    ) -> Result {
        let blocks = into.bytes().div_ceil(BLOCK_BYTES);
        self.workers.run(blocks, &self.transfer_cost, move |blocks, _: &mut _| {
            work(&blocks);
            Ok(())
        })
    }

    fn dispatch(&mut self, dispatch: &Dispatch, recording: &Recording) -> Result {
        let pipeline = &dispatch.pipeline;
        let recorded = |index: usize| recording.data[index..].as_ptr().cast::<u8>();
        let resources = &recording.resources[dispatch.resources..];
        let declared = &pipeline.code.reflection.resources;
        // Kernels find the address of each array, and then the length of each.
        self.table.resize(2 * declared.len(), ptr::null());
        let mut padded_arrays = Vec::new();
        for (index, (resource, bound)) in declared.iter().zip(resources).enumerate() {
            let mut array = match bound.place {
                Place::InSet(address) => ptr::with_exposed_provenance(address as usize),
                Place::Recorded(index) => recorded(index),
            };
            let needed = resource.count.unwrap_or(1).max(1);
            if bound.count < needed {
                // SAFETY: the recording keeps the array alive.
                let padded = unsafe { pad(array, bound.count, needed, resource.kind) }?;
                array = padded.as_ptr().cast();
                padded_arrays.push(padded);
            }
            self.table[index] = array;
            self.table[declared.len() + index] =
                ptr::without_provenance(bound.count.max(needed) as usize);
        }
        let (base_group, group_count) = dispatch.grid.resolve();
        let groups = group_count.into_iter().map(u64::from).fold(1, u64::saturating_mul);
        let invocations = groups.wrapping_mul(pipeline.code.reflection.invocations().into());
        self.invocations = self.invocations.wrapping_add(invocations);

        let (resources, push_constants) = (self.table.as_ptr(), recorded(dispatch.push_constants));
        let arguments = cpu::Dispatch { resources, push_constants, group_count, base_group };
        let launch = Launch { pipeline: pipeline.clone(), arguments };
        let start = log::log_enabled!(log::Level::Trace).then(Instant::now);
        self.workers.run(groups, &pipeline.cost, move |groups, scratch: &mut _| {
            launch.run(groups, scratch)
        })?;
        if let Some(micros) = start.map(|start| start.elapsed().as_micros()) {
            log::trace!("pipeline {:.8}: {group_count:?} ran in {micros} us", pipeline.code.key);
        }
        Ok(())
    }
}

/// A copy of `count` descriptors, followed by null ones up to the `needed` that a shader declares.
///
/// # Safety
/// `array` must hold `count` descriptors of `kind`.
unsafe fn pad(array: *const u8, count: u32, needed: u32, kind: ResourceKind) -> Result<Vec<u128>> {
    let stride = abi::descriptor_stride(kind);
    let length = (needed as usize * stride).div_ceil(size_of::<u128>());
    let mut padded = bytemuck::try_zeroed_vec::<u128>(length)
        .map_err(|()| Error::host(format!("no memory for {needed} null descriptors")))?;
    // SAFETY: the caller's promise, and `count` is less than `needed`.
    unsafe { array.copy_to_nonoverlapping(padded.as_mut_ptr().cast(), count as usize * stride) };
    Ok(padded)
}

impl Grid {
    /// The first workgroup and the number of them.
    fn resolve(&self) -> ([u32; 3], [u32; 3]) {
        match *self {
            Self::Direct { base, count } => (base, count),
            Self::Indirect(region) => {
                let mut count = [0; 3];
                region.read(bytemuck::bytes_of_mut(&mut count));
                ([0; 3], count)
            }
        }
    }
}

/// A dispatch as the workers get it.
struct Launch {
    pipeline: Arc<Pipeline>,
    arguments: cpu::Dispatch,
}

// SAFETY: the pointers are only read, and only until `Workers::run` returns.
unsafe impl Send for Launch {}
// SAFETY: the same.
unsafe impl Sync for Launch {}

impl Launch {
    fn run(&self, groups: Range<u64>, scratch: &mut Scratch) -> Result {
        let kernel = &self.pipeline.code.loaded()?.kernel;
        // SAFETY: the executor keeps the table and the recording alive, Vulkan has the application
        // keep the sets and their memory alive, and `Config` allows only the host's instructions.
        let run = |scratch: &mut _| unsafe { kernel.run(&self.arguments, groups, scratch) };
        let outcome = self.pipeline.large_scratch.lend(kernel, scratch, run);
        outcome.map_err(|error| Error::from(error).in_pipeline(self.pipeline.code.key))
    }
}
