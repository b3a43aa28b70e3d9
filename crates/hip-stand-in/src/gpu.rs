//! The state behind the library's calls.
//!
//! Work waits in its stream until somebody waits for it, and then runs on that thread. So a caller
//! that does not wait sees old data, and one that changes what is queued gets wrong results.

use crate::host::HostBytes;
use amd_emulator::{CodeObject, Heap, Memory};
use hip_api::*;
use std::collections::{BTreeMap, VecDeque};

pub const MEMORY_BYTES: usize = 2 << 30;

/// What new memory holds, so that relying on zeros shows.
pub const GARBAGE: u8 = 0xcd;

pub type Outcome<T = ()> = Result<T, hipError_t>;

/// What any handle points to, which is never the same twice.
pub type Id = usize;

pub enum Work {
    Launch { module: Id, arguments: Vec<Vec<u8>>, groups: [u32; 3], threads: [u32; 3] },
    Write { into: u64, bytes: Vec<u8> },
    Read { into: HostBytes, from: u64 },
}

#[derive(Default)]
struct Stream {
    waiting: VecDeque<Work>,
    finished: usize,
    /// After a fault, nothing more runs.
    is_broken: bool,
}

/// A block of the host's memory that the GPU can reach.
struct Pinned {
    bytes: usize,
    address: u64,
}

pub struct Gpu {
    pub model: amd_emulator::Gpu,
    memory: Memory,
    /// The size of each block of the GPU's own.
    blocks: BTreeMap<u64, usize>,
    pinned: BTreeMap<usize, Pinned>,
    modules: BTreeMap<Id, CodeObject>,
    streams: BTreeMap<Id, Stream>,
    /// The stream that each was last recorded in, and the amount of work before it.
    events: BTreeMap<Id, Option<(Id, usize)>>,
    last_id: Id,
}

impl Gpu {
    pub fn new(model: amd_emulator::Gpu) -> Self {
        let (memory, blocks, pinned, modules, streams, events, last_id) = Default::default();
        Self { model, memory, blocks, pinned, modules, streams, events, last_id }
    }

    fn new_id(&mut self) -> Id {
        self.last_id += 1;
        self.last_id
    }

    pub fn free_bytes(&self) -> usize {
        MEMORY_BYTES - self.blocks.values().sum::<usize>()
    }

    /// The address is of nothing in the process.
    pub fn allocate(&mut self, bytes: usize) -> Outcome<u64> {
        if bytes > self.free_bytes() {
            return Err(hipErrorOutOfMemory);
        }
        let address = self.memory.allocate(Heap::Data, vec![GARBAGE; bytes]);
        self.blocks.insert(address, bytes);
        Ok(address)
    }

    pub fn free(&mut self, address: u64) -> Outcome {
        self.blocks.remove(&address).ok_or(hipErrorInvalidValue)?;
        self.finish_all();
        self.memory.free(address);
        Ok(())
    }

    /// The GPU sees what HIP allocates at the host's address.
    pub fn allocate_on_host(&mut self, mut block: impl AsMut<[u8]> + Send + 'static) -> usize {
        let (start, bytes) =
            (block.as_mut().as_mut_ptr().expose_provenance(), block.as_mut().len());
        self.memory.map(start as u64, block);
        self.pinned.insert(start, Pinned { bytes, address: start as u64 });
        start
    }

    /// It sees the application's own memory at another.
    pub fn pin(&mut self, mut block: HostBytes) -> Outcome {
        let (start, bytes) = (block.as_mut().as_ptr().addr(), block.as_mut().len());
        let below = self.pinned.range(..start + bytes).next_back();
        if below.is_some_and(|(first, other)| first + other.bytes > start) {
            return Err(hipErrorHostMemoryAlreadyRegistered);
        }
        let address = self.memory.allocate(Heap::Data, block);
        self.pinned.insert(start, Pinned { bytes, address });
        Ok(())
    }

    pub fn address_of_pinned(&self, start: usize) -> Outcome<u64> {
        self.pinned.get(&start).map(|block| block.address).ok_or(hipErrorInvalidValue)
    }

    /// Frees what was allocated, if it `was_allocated`, or else unpins what was pinned.
    pub fn release_on_host(&mut self, start: usize, was_allocated: bool) -> Outcome {
        let address = self.address_of_pinned(start)?;
        if (address == start as u64) != was_allocated {
            return Err(hipErrorInvalidValue);
        }
        self.finish_all();
        self.pinned.remove(&start);
        self.memory.free(address);
        Ok(())
    }

    pub fn load(&mut self, elf: &[u8]) -> Outcome<Id> {
        let code = CodeObject::load(elf, self.model, &mut self.memory);
        let (code, id) =
            (code.map_err(|error| report(error, hipErrorInvalidImage))?, self.new_id());
        self.modules.insert(id, code);
        Ok(id)
    }

    pub fn module(&self, id: Id) -> Outcome<&CodeObject> {
        self.modules.get(&id).ok_or(hipErrorInvalidHandle)
    }

    /// Does not wait for its launches, which then fault.
    pub fn unload(&mut self, id: Id) -> Outcome {
        self.modules
            .remove(&id)
            .map(|code| code.unload(&mut self.memory))
            .ok_or(hipErrorInvalidHandle)
    }

    pub fn create_stream(&mut self) -> Id {
        let id = self.new_id();
        self.streams.insert(id, Stream::default());
        id
    }

    fn stream(&mut self, id: Id) -> Outcome<&mut Stream> {
        self.streams.get_mut(&id).ok_or(hipErrorInvalidHandle)
    }

    pub fn destroy_stream(&mut self, id: Id) -> Outcome {
        _ = self.finish(id, usize::MAX);
        self.streams.remove(&id).map(drop).ok_or(hipErrorInvalidHandle)
    }

    pub fn queue(&mut self, stream: Id, work: Work) -> Outcome {
        self.stream(stream).map(|stream| stream.waiting.push_back(work))
    }

    pub fn create_event(&mut self) -> Id {
        let id = self.new_id();
        self.events.insert(id, None);
        id
    }

    pub fn record(&mut self, event: Id, stream: Id) -> Outcome {
        let amount = self.stream(stream).map(|it| it.finished + it.waiting.len())?;
        *self.events.get_mut(&event).ok_or(hipErrorInvalidHandle)? = Some((stream, amount));
        Ok(())
    }

    pub fn wait_for_event(&mut self, event: Id) -> Outcome {
        let place = self.events.get(&event).ok_or(hipErrorInvalidHandle)?;
        let place = place.filter(|(stream, _)| self.streams.contains_key(stream));
        place.map_or(Ok(()), |(stream, amount)| self.finish(stream, amount))
    }

    pub fn destroy_event(&mut self, event: Id) -> Outcome {
        self.events.remove(&event).map(drop).ok_or(hipErrorInvalidHandle)
    }

    /// Runs a stream until `amount` of its work is over.
    pub fn finish(&mut self, id: Id, amount: usize) -> Outcome {
        loop {
            let stream = self.stream(id)?;
            if stream.is_broken {
                return Err(hipErrorIllegalAddress);
            }
            let next = (stream.finished < amount).then(|| stream.waiting.pop_front());
            let Some(work) = next.flatten() else { return Ok(()) };
            stream.finished += 1;
            self.stream(id)?.is_broken = self.run(work).map_err(|error| report(error, ())).is_err();
        }
    }

    /// A fault is left for those who wait for its stream.
    pub fn finish_all(&mut self) {
        let streams: Vec<_> = self.streams.keys().copied().collect();
        streams.into_iter().for_each(|stream| _ = self.finish(stream, usize::MAX));
    }

    fn run(&mut self, work: Work) -> Result<(), Box<dyn std::error::Error>> {
        match work {
            Work::Launch { module, arguments, groups, threads } => {
                let code =
                    self.modules.get_mut(&module).ok_or("a kernel was unloaded too early")?;
                code.launch(&mut self.memory, &arguments, groups, threads)?
            }
            Work::Write { into, bytes } => {
                self.memory.bytes(into, bytes.len())?.copy_from_slice(&bytes)
            }
            Work::Read { mut into, from } => {
                let into = into.as_mut();
                into.copy_from_slice(self.memory.bytes(from, into.len())?)
            }
        }
        Ok(())
    }
}

/// An error code cannot say which instruction failed.
fn report<T>(error: impl std::fmt::Display, code: T) -> T {
    eprintln!("the stand-in for HIP: {error}");
    code
}
