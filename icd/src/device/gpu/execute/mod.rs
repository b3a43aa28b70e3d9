//! Turns recorded commands into chains, on the queue's thread.
//!
//! A submission is one chain, unless the host has to act in the middle of it: for an indirect
//! dispatch, a wait, a copy of queries, a compressed image or a tiled copy. A long one is also cut
//! so that an idle GPU can start, and so that the rounds of a loop in it can share a graph.

mod dispatch;
mod images;

use super::batch::{Arguments, Batch};
use super::chain::Origin;
use super::clock::{Clock, Reading};
use super::completion::{Completion, Effect};
use super::graphs::{Graphs, launch_in_a_row};
use super::runtime::Stream;
use super::textures::Textures;
use super::transfer::Transfer;
use super::{Context, HOST_SPIN};
use crate::command::{Command, Recording};
use crate::device;
use crate::device::linear::{self, Mover, Pattern, Size, Window};
use crate::error::Result;
use crate::memory::{DeviceAddress, Memory, Span};
use crate::query::{QueryPool, Results};
use crate::queue::{Progress, Signal, Step};
use crate::sync::{Event, Semaphore};
use std::mem::take;
use std::sync::Arc;

/// A longer chain would keep the GPU waiting for its first link.
const MOST_LINKS: usize = 2048;

/// A long submission is cut into chains of so many links. Many numbers divide it, so that the chains of
/// a loop with a short body are alike.
const USUAL_LINKS: usize = 120;

/// An idle GPU gets so many links of a long submission ahead of the rest. It runs each such chain
/// while the next is prepared, which may be so many times as long.
const FIRST_LINKS: usize = 16;
const LEAD_GROWTH: usize = 3;
/// Fewer are prepared in about the time that one more chain costs.
const LEAST_COMMANDS_LEFT: usize = 40;

const LEAST_BLOCK_BYTES: u64 = 1 << 20;

/// The runtime puts no more than this into the stream itself.
const MOST_UPLOAD_BYTES: u64 = 64 << 10;

pub struct Executor {
    /// Comes first, so that work is over before what it uses is freed.
    stream: Box<dyn Stream>,
    completion: Completion,
    context: Arc<Context>,
    progress: Arc<Progress>,
    batch: Batch,
    /// What takes place when the batch is over.
    effects: Vec<Effect>,
    graphs: Graphs,
    /// Where batches have their block, and what it holds now.
    block: Option<Memory>,
    sent: Vec<u64>,
    /// Whether the stream has work that no mark follows.
    is_unmarked: bool,
    /// The values that timeline semaphores will reach by work that has been started.
    promised: Vec<(Arc<Semaphore>, u64)>,
    clock: Clock,
    /// Where dispatches put their messages.
    log: Option<Memory>,
    textures: Textures,
    /// Invocations since the active query began.
    invocations: u64,
}

impl device::Executor for Executor {
    fn start(&mut self, step: Step) -> Result {
        self.context.uploads.send(&mut *self.stream)?;
        match step {
            Step::Wait(semaphore, value) => self.wait(&semaphore, value),
            Step::Run(recording) => self.run(&recording),
            Step::Signal(signal) => self.signal(signal),
        }
    }

    /// Takes an [upload](super::uploads).
    fn finish_at_once(&mut self, recording: &Recording) -> Result<bool> {
        let mut commands = recording.commands.iter().filter(|it| !matches!(it, Command::Barrier));
        let (Some(&Command::Copy { from, into }), None) = (commands.next(), commands.next()) else {
            return Ok(false);
        };
        let runtime = &self.context.runtime;
        let fits = (1..=into.bytes().min(MOST_UPLOAD_BYTES)).contains(&from.bytes());
        let is_hidden = || runtime.peek(into.part(0, 0)).is_none();
        let bytes = (fits && is_hidden()).then(|| runtime.peek(from)).flatten();
        let Some(bytes) = bytes else { return Ok(false) };
        self.context.uploads.add(into.address(), bytes, &mut *self.stream).map(|()| true)
    }
}

impl Executor {
    pub fn new(context: Arc<Context>, progress: Arc<Progress>) -> Result<Self> {
        let (effects, graphs, sent, promised, clock) = Default::default();
        Ok(Self {
            stream: context.runtime.stream()?,
            completion: Completion::start(progress.clone(), HOST_SPIN)?,
            batch: Batch::new(&context.facts),
            context,
            progress,
            effects,
            graphs,
            block: None,
            sent,
            is_unmarked: false,
            promised,
            clock,
            log: None,
            textures: Textures::default(),
            invocations: 0,
        })
    }

    fn wait(&mut self, semaphore: &Arc<Semaphore>, value: u64) -> Result {
        self.batch.barrier();
        let keeps =
            |(promised, reached): &(_, u64)| Arc::ptr_eq(promised, semaphore) && *reached >= value;
        if semaphore.value() < value && !self.promised.iter().any(keeps) {
            self.finish_later()?;
            self.progress.wait_for_host(|| semaphore.value() >= value);
        }
        Ok(())
    }

    fn signal(&mut self, signal: Signal) -> Result {
        if let Signal::Semaphore(semaphore, value) = &signal {
            self.promised.retain(|(semaphore, value)| semaphore.value() < *value);
            self.promised.push((semaphore.clone(), *value));
        }
        let is_last = matches!(signal, Signal::Submission(_));
        self.effects.push(Effect::Raise(signal));
        if is_last { self.finish_later() } else { Ok(()) }
    }

    fn run(&mut self, recording: &Recording) -> Result {
        self.drop_retired_copies()?;
        self.batch.barrier();
        recording.sets.iter().for_each(|set| set.fetch());
        let mut lead = if self.completion.is_idle() { FIRST_LINKS } else { USUAL_LINKS };
        for (done, command) in recording.commands.iter().enumerate() {
            let links = self.batch.chain.links.len();
            // Each chain would send its own block.
            let ends_lead = links >= lead
                && matches!(command, Command::Barrier)
                && recording.commands.len() - done >= LEAST_COMMANDS_LEFT
                && self.batch.block.is_empty();
            if self.progress.is_closed() {
                break;
            } else if ends_lead || links >= MOST_LINKS {
                self.launch()?;
                lead = USUAL_LINKS.min(LEAD_GROWTH * lead);
            }
            self.run_command(command, recording)?;
        }
        Ok(())
    }

    fn run_command(&mut self, command: &Command, recording: &Recording) -> Result {
        match command {
            Command::Dispatch(dispatch) => self.dispatch(dispatch, recording)?,
            Command::Barrier => self.batch.barrier(),
            Command::Copy { from, into } => {
                let parts = Transfer::copy(from.address(), into.part(0, from.bytes()));
                self.transfer(parts, &Arguments::default())?
            }
            &Command::Fill { into, word } => self.fill(into, bytemuck::cast([word; 4]))?,
            &Command::Update { into, data } => self.update(into, &recording.data[data..])?,
            Command::Image(transfer) => linear::transfer(transfer, self)?,
            Command::SetEvent(event) => self.effects.push(Effect::SetEvent(event.0.clone())),
            Command::ResetEvent(event) => self.effects.push(Effect::ResetEvent(event.0.clone())),
            Command::WaitEvent(event) => self.wait_for_event(&event.0)?,
            Command::ResetQueries(pool, queries) => {
                self.effects.push(Effect::ResetQueries(pool.0.clone(), queries.clone()))
            }
            Command::BeginQuery => self.invocations = 0,
            Command::EndQuery(pool, query) => {
                self.effects.push(Effect::Count(pool.0.clone(), *query, self.invocations))
            }
            Command::Timestamp(pool, query) => {
                let reading = self.read_clock()?;
                self.effects.push(Effect::Time(pool.0.clone(), *query, reading))
            }
            Command::CopyQueries(pool, results, into) => self.copy_queries(pool, results, *into)?,
            Command::Secondary(secondary) => self.run(secondary)?,
        }
        Ok(())
    }

    fn transfer(
        &mut self,
        parts: impl IntoIterator<Item = Transfer>,
        arguments: &Arguments,
    ) -> Result {
        let program = self.context.transfer_program()?;
        // Other drivers finish a transfer before a dispatch, and programs have come to rely on it.
        self.batch.barrier();
        for part in parts.into_iter().filter(|part| !part.groups.contains(&0)) {
            let constants = bytemuck::bytes_of(&part.constants);
            self.batch.add(program, Origin::default(), arguments, constants, [[0; 3], part.groups]);
            self.batch.written.add(part.written());
        }
        self.batch.barrier();
        Ok(())
    }

    fn update(&mut self, into: Span, words: &[u64]) -> Result {
        let bytes = into.bytes() as usize;
        let words = words.iter().copied().take(bytes.div_ceil(size_of::<u64>()));
        let offset = DeviceAddress(self.batch.store(words, bytes));
        self.transfer(Transfer::copy(offset, into), &Arguments::starting_in_block())
    }

    fn wait_for_event(&mut self, event: &Arc<Event>) -> Result {
        self.batch.barrier();
        let latest = self.effects.iter().rev().find_map(|effect| match effect {
            Effect::SetEvent(set) if Arc::ptr_eq(set, event) => Some(true),
            Effect::ResetEvent(reset) if Arc::ptr_eq(reset, event) => Some(false),
            _ => None,
        });
        if latest != Some(true) {
            self.finish()?;
            self.progress.wait_for_host(|| event.is_set());
        }
        Ok(())
    }

    fn read_clock(&mut self) -> Result<Reading> {
        let reading = self.clock.reserve(&self.context)?;
        self.transfer([Transfer::clock(reading.cell())], &Arguments::default())?;
        Ok(reading)
    }

    fn copy_queries(&mut self, pool: &QueryPool, results: &Results, into: Span) -> Result {
        self.finish()?;
        let mut numbers = Vec::new();
        pool.write(results, |offset, bytes| {
            let mut number = [0u64];
            bytemuck::bytes_of_mut(&mut number)[..bytes.len()].copy_from_slice(bytes);
            numbers.push((into.part(offset, bytes.len() as u64), number));
        });
        numbers.iter().try_for_each(|(into, number)| self.update(*into, number))
    }

    fn read(&mut self, from: Span) -> Result<Vec<u8>> {
        self.launch()?;
        self.stream.read(from)
    }

    /// Hands the batch's launches to the stream.
    fn launch(&mut self) -> Result {
        if !self.batch.chain.links.is_empty() {
            let block = self.send_block()?;
            self.batch.seal(block, self.context.facts.multiprocessors.count);
            match self.context.facts.has_graphs {
                true => self.graphs.launch(&mut self.batch.chain, &mut *self.stream)?,
                false => launch_in_a_row(&mut self.batch.chain, &mut *self.stream)?,
            }
            self.is_unmarked = true;
        }
        self.batch.clear();
        Ok(())
    }

    fn send_block(&mut self) -> Result<DeviceAddress> {
        let (words, bytes) = (&self.batch.block, size_of_val(&self.batch.block[..]) as u64);
        let room = |block: &Option<Memory>| {
            block.as_ref().map(|it| it.span(0, u64::MAX)).unwrap_or_default()
        };
        if room(&self.block).bytes() < bytes {
            self.stream.mark()?.wait()?;
            let bytes = bytes.next_power_of_two().max(LEAST_BLOCK_BYTES);
            self.block = Some(Memory::new(self.context.runtime.allocate_on_device(bytes)?, bytes));
            self.sent.clear();
        }
        let address = room(&self.block).address();
        if !self.sent.starts_with(words) {
            self.stream.write(address, bytemuck::cast_slice(words))?;
            self.sent.clone_from(words);
        }
        Ok(address)
    }

    /// Launches, and has the effects take place when that is over.
    fn finish_later(&mut self) -> Result {
        self.launch()?;
        let mark = take(&mut self.is_unmarked).then(|| self.stream.mark()).transpose()?;
        self.completion.after(mark, take(&mut self.effects));
        Ok(())
    }

    fn finish(&mut self) -> Result {
        self.finish_later()?;
        self.completion.drain()
    }
}

impl Mover for Executor {
    fn copy_box(&mut self, into: Window, from: Window, size: Size) -> Result {
        let transfer = Transfer::copy_box(into, from, size)?;
        self.textures.note_write(transfer.written());
        self.transfer([transfer], &Arguments::default())
    }

    fn fill(&mut self, into: Span, pattern: Pattern) -> Result {
        self.textures.note_write(into.addresses());
        self.transfer(Transfer::fill(into, pattern), &Arguments::default())
    }

    fn edit(&mut self, memory: Span, change: &dyn Fn(&mut [u8])) -> Result {
        let mut bytes = self.read(memory)?;
        change(&mut bytes);
        self.textures.note_write(memory.addresses());
        self.is_unmarked = true;
        self.stream.write(memory.address(), &bytes)
    }
}
