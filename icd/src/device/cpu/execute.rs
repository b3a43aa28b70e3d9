//! Running recorded commands, on the queue's thread.
#![allow(unsafe_code, reason = "follows the addresses in commands, and calls compiled kernels")]

use super::memory::Region;
use super::program::Program;
use super::repeats::{Repeats, Sighting};
use super::table::Table;
use super::workers::{Chunks, Cost, Workers};
use crate::command::{Command, Dispatch, Grid, Recording};
use crate::device::linear::{self, Mover, Pattern, Rewritable, Size, Window};
use crate::device::{self, own};
use crate::error::Result;
use crate::memory::Span;
use crate::pipeline::Loaded;
use crate::profile;
use crate::queue::{Progress, Step};
use llpc::Bound;
use llpc::cpu::{self, Scratch};
use std::ops::Range;
use std::sync::{Arc, LazyLock};
use std::time::Instant;

/// The unit in which threads share a copy or a fill.
const BLOCK_BYTES: u64 = 64 << 10;

pub struct Executor {
    workers: Workers,
    repeats: Repeats,
    progress: Arc<Progress>,
    rewritable: Arc<Rewritable>,
    /// What the dispatch at hand has bound, kept for their capacity.
    table: Table,
    bound: Bound,
    transfer_cost: Cost,
    /// Invocations since the active query began.
    invocations: u64,
}

impl device::Executor for Executor {
    fn start(&mut self, step: Step) -> Result {
        match step {
            Step::Wait(semaphore, value) => {
                self.progress.wait_for_host(|| semaphore.value() >= value)
            }
            Step::Run(recording) => self.run(&recording)?,
            Step::Signal(signal) => self.progress.raise(&signal),
        }
        Ok(())
    }
}

impl Executor {
    pub fn new(
        workers: Workers,
        repeats: Repeats,
        progress: Arc<Progress>,
        rewritable: Arc<Rewritable>,
    ) -> Self {
        let (table, bound, transfer_cost) = Default::default();
        Self { workers, repeats, progress, rewritable, table, bound, transfer_cost, invocations: 0 }
    }

    fn run(&mut self, recording: &Recording) -> Result {
        for command in &recording.commands {
            if self.progress.is_closed() {
                break;
            }
            self.run_command(command, recording)?;
        }
        Ok(())
    }

    fn run_command(&mut self, command: &Command, recording: &Recording) -> Result {
        let monitor = &self.progress.monitor;
        match command {
            Command::Dispatch(dispatch) => self.dispatch(dispatch, recording)?,
            Command::Barrier => {}
            &Command::Copy { from, into } => {
                let from = region(from);
                self.transfer(into, move |part, blocks| {
                    part.copy_from(from.blocks(blocks, BLOCK_BYTES))
                })?;
            }
            &Command::Fill { into, word } => {
                self.transfer(into, move |part, _| part.fill(word.to_ne_bytes()))?
            }
            &Command::Update { into, data } => {
                region(into).write(bytemuck::cast_slice(&recording.data[data..]))
            }
            Command::Image(transfer) => linear::transfer(transfer, &mut InPlace)?,
            Command::SetEvent(event) => event.set(monitor),
            Command::ResetEvent(event) => event.reset(),
            Command::WaitEvent(event) => self.progress.wait_for_host(|| event.is_set()),
            Command::ResetQueries(pool, queries) => pool.reset(queries.clone()),
            Command::BeginQuery => self.invocations = 0,
            Command::EndQuery(pool, query) => pool.finish(*query, self.invocations, monitor),
            Command::Timestamp(pool, query) => pool.finish(*query, timestamp(), monitor),
            Command::CopyQueries(pool, results, into) => {
                pool.write(results, |offset, bytes| {
                    region(*into).part(offset, u64::MAX).write(bytes)
                });
            }
            Command::Secondary(secondary) => self.run(secondary)?,
        }
        Ok(())
    }

    /// Has `work` write each part of `into`, which is a range of its blocks.
    fn transfer(
        &mut self,
        into: Span,
        work: impl Fn(Region, &Range<u64>) + Send + Sync + 'static,
    ) -> Result {
        let (blocks, into) = (into.bytes().div_ceil(BLOCK_BYTES), region(into));
        self.workers.run(blocks, &self.transfer_cost, move |chunks: Chunks<'_>, _: &mut _| {
            chunks.for_each(|blocks| work(into.blocks(&blocks, BLOCK_BYTES), &blocks));
            Ok(())
        })
    }

    fn dispatch(&mut self, dispatch: &Dispatch, recording: &Recording) -> Result {
        let code = &dispatch.pipeline.code;
        let (base_group, group_count) = resolve(dispatch.grid);
        let (groups, invocations) = (Grid::total(group_count), code.invocations(group_count));
        self.invocations = self.invocations.wrapping_add(invocations);

        let table = self.table.fill(dispatch, recording)?;
        self.bound.views.clear();
        self.bound.samplers.clear();
        if let Some(variants) = code.awaiting() {
            variants.describe(|resource| table.images(resource), &mut self.bound);
        }
        let variant;
        let quick = code.quick_for(invocations, &self.bound)?;
        let general: &Loaded = match (&quick, code.awaiting()) {
            (Some(quick), _) => quick,
            (None, Some(variants)) => {
                variant = variants.get(&self.bound)?;
                &variant
            }
            (None, None) => code.loaded()?,
        };
        let push_words = dispatch.push_words(recording);
        let is_watched = base_group == [0; 3] && self.repeats.watches(invocations);
        let mut note = || {
            self.repeats.note(&Sighting {
                code,
                general,
                bound: &code.awaiting().map(|it| it.admit(self.bound.clone())).unwrap_or_default(),
                workgroups: group_count,
                push_words,
                table: &table,
            })
        };
        let repeated = is_watched.then(&mut note).flatten();
        let program: &Program = own(&*repeated.as_deref().unwrap_or(general).program);
        let push_constants = push_words.as_ptr().cast();
        let arguments =
            cpu::Dispatch { resources: table.addresses(), push_constants, group_count, base_group };
        let launch = Launch { program, arguments };
        let is_reported = profile::is_on() || log::log_enabled!(log::Level::Trace);
        let is_timed = is_reported || quick.is_some() || (is_watched && repeated.is_none());
        let start = is_timed.then(Instant::now);
        let work = move |groups: Chunks<'_>, scratch: &mut _| launch.run(groups, scratch);
        let outcome = match code.reflection.may_wait {
            true => self.workers.run_waiting(groups, work),
            false => self.workers.run(groups, &program.cost, work),
        };
        outcome.map_err(|error| error.in_pipeline(code.key))?;
        start.inspect(|&start| program.pace.measure(start, groups));
        if let Some(start) = start.filter(|_| quick.is_some()) {
            code.variants.allowance.took(start.elapsed());
        }
        if let Some(time) = start.filter(|_| is_reported).map(|start| start.elapsed()) {
            profile::ran(code.key, time);
            log::trace!("pipeline {:.8}: {group_count:?} ran in {} us", code.key, time.as_micros());
        }
        self.rewritable.refresh(table.storage_views(), &mut InPlace)
    }
}

/// Changes images on the calling thread.
pub struct InPlace;

impl Mover for InPlace {
    fn copy_box(&mut self, into: Window, from: Window, [width, height, depth]: Size) -> Result {
        for start in (0..depth).flat_map(|z| (0..height).map(move |y| [0, y, z])) {
            region(into.row(start, width)).copy_from(region(from.row(start, width)));
        }
        Ok(())
    }

    fn fill(&mut self, into: Span, pattern: Pattern) -> Result {
        region(into).fill(pattern);
        Ok(())
    }

    fn edit(&mut self, memory: Span, change: &dyn Fn(&mut [u8])) -> Result {
        region(memory).edit(change);
        Ok(())
    }
}

/// The memory behind a span of the command at hand.
fn region(span: Span) -> Region {
    // SAFETY: spans are cut to their allocation, whose addresses the heap keeps. Vulkan has the
    // application leave memory alone, and keep imported memory alive, while a command uses it.
    unsafe { Region::new(span) }
}

/// The first workgroup and the number of them.
fn resolve(grid: Grid) -> ([u32; 3], [u32; 3]) {
    match grid {
        Grid::Direct { base, count } => (base, count),
        Grid::Indirect(span) => {
            let mut count = [0; 3];
            region(span).read(bytemuck::bytes_of_mut(&mut count));
            ([0; 3], count)
        }
    }
}

fn timestamp() -> u64 {
    static START: LazyLock<Instant> = LazyLock::new(Instant::now);
    START.elapsed().as_nanos() as u64
}

/// A dispatch as the workers get it.
struct Launch {
    program: *const Program,
    arguments: cpu::Dispatch,
}

// SAFETY: the pointers are only read, and only until `Workers::run` returns.
unsafe impl Send for Launch {}
// SAFETY: the same.
unsafe impl Sync for Launch {}

impl Launch {
    fn run(&self, groups: Chunks<'_>, scratch: &mut Scratch) -> Result {
        // SAFETY: the executor keeps the table, the program and the recording alive, and with them
        // the sets. The code comes from the compiler or a sealed cache entry, for the host's
        // instructions, and checks its accesses against descriptors that are cut to their memory.
        unsafe { (*self.program).run(&self.arguments, groups, scratch) }
    }
}
