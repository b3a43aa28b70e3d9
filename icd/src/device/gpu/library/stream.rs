//! Streams, with their copies and events.

use super::{Handle, Library};
use crate::device::gpu::chain::Chain;
use crate::device::gpu::runtime::{self, Graph};
use crate::error::Result;
use crate::memory::{DeviceAddress, Span};
use std::sync::Arc;

pub struct Stream<L: Library> {
    library: Arc<L>,
    raw: Handle<*mut L::Stream>,
}

impl<L: Library> Stream<L> {
    pub fn new(library: &Arc<L>) -> Result<Self> {
        // SAFETY: the call writes one handle.
        let raw = library.make(|new| unsafe { (L::CALLS.create_stream)(new) })?;
        Ok(Self { library: library.clone(), raw: Handle(raw) })
    }

    pub fn raw(stream: &dyn runtime::Stream) -> *mut L::Stream {
        crate::device::own::<Self>(stream).raw.0
    }
}

impl<L: Library> runtime::Stream for Stream<L> {
    fn launch(&mut self, chain: &Chain) -> Result {
        self.library.launch(chain, self.raw.0)
    }

    fn prepare(&mut self, chain: &Chain) -> Result<Box<dyn Graph>> {
        self.library.prepare(chain)
    }

    fn launch_graph(&mut self, graph: &dyn Graph) -> Result {
        self.library.launch_graph(graph, self.raw.0)
    }

    fn write(&mut self, into: DeviceAddress, bytes: &[u8]) -> Result {
        let from = bytes.as_ptr().cast();
        // SAFETY: the library copies memory that is not pinned before it returns, and checks `into`.
        self.library.call(|| unsafe { (L::CALLS.write)(into.0, from, bytes.len(), self.raw.0) })
    }

    fn read(&mut self, from: Span) -> Result<Vec<u8>> {
        let mut bytes = vec![0u8; from.bytes() as usize];
        let (into, length) = (bytes.as_mut_ptr().cast(), bytes.len());
        // SAFETY: the vector has that length, and is not touched until the stream is idle.
        self.library.enter(|| unsafe {
            L::check((L::CALLS.read)(into, from.address().0, length, self.raw.0))?;
            L::check((L::CALLS.wait_for_stream)(self.raw.0))
        })?;
        Ok(bytes)
    }

    fn mark(&mut self) -> Result<Box<dyn runtime::Mark>> {
        // SAFETY: the first call writes the handle that the second takes.
        self.library.enter(|| unsafe {
            let raw = L::output(|new| (L::CALLS.create_event)(new))?;
            let mark = Mark { library: self.library.clone(), raw: Handle(raw) };
            L::check((L::CALLS.record_event)(raw, self.raw.0)).map(|()| Box::new(mark) as _)
        })
    }
}

impl<L: Library> Drop for Stream<L> {
    fn drop(&mut self) {
        // SAFETY: the stream is ours.
        _ = self.library.call(|| unsafe {
            (L::CALLS.wait_for_stream)(self.raw.0);
            (L::CALLS.destroy_stream)(self.raw.0)
        });
    }
}

struct Mark<L: Library> {
    library: Arc<L>,
    raw: Handle<*mut L::Event>,
}

impl<L: Library> runtime::Mark for Mark<L> {
    fn wait(&self) -> Result {
        // SAFETY: the event is ours.
        self.library.call(|| unsafe { (L::CALLS.wait_for_event)(self.raw.0) })
    }
}

impl<L: Library> Drop for Mark<L> {
    fn drop(&mut self) {
        // SAFETY: the event is ours.
        _ = self.library.call(|| unsafe { (L::CALLS.destroy_event)(self.raw.0) });
    }
}
