//! A [runtime](super::runtime) over a vendor's library. HIP mirrors CUDA's memory, modules, streams
//! and events call for call, so a [`Library`] only names those calls, and adds its launches.
#![allow(unsafe_code, reason = "this module is the boundary to both libraries")]

mod code;
mod memory;
mod stream;

pub use code::Kernel;
pub use stream::Stream;

use super::chain::Chain;
use super::runtime::{self, Graph, Runtime, Texture, Tiled};
use crate::device::Allocation;
use crate::error::{Error, Result};
use crate::memory::{MappedAddress, Span};
use llpc::abi::{TextureDescription, TextureImage};
use memory::{Block, Pinned};
use std::ffi::{c_char, c_void};
use std::sync::Arc;

/// A library, at work on one GPU.
pub trait Library: Send + Sync + Sized + 'static {
    type Status;
    /// What its handles point to.
    type Module;
    type Function;
    type Stream;
    type Event;

    const CALLS: Calls<Self>;

    fn check(status: Self::Status) -> Result;

    /// Runs `calls` with the GPU current, and leaves the thread as it was.
    fn enter<T>(&self, calls: impl FnOnce() -> Result<T>) -> Result<T>;

    /// Launches each link by itself.
    fn launch(&self, chain: &Chain, stream: *mut Self::Stream) -> Result;

    /// Needs [`Facts::assembler`](runtime::Facts::assembler).
    fn assemble(&self, _code: &[u8]) -> Result<Vec<u8>> {
        Err(Error::usage("the runtime has no assembler"))
    }

    /// Needs [`Facts::has_graphs`](runtime::Facts::has_graphs), as the next does.
    fn prepare(self: &Arc<Self>, _: &Chain) -> Result<Box<dyn Graph>> {
        Err(Error::usage("the runtime has no graphs"))
    }

    fn launch_graph(&self, _: &dyn Graph, _: *mut Self::Stream) -> Result {
        Err(Error::usage("the runtime has no graphs"))
    }

    /// Lets a launch of `function` add so much workgroup memory.
    fn allow_workgroup_bytes(&self, _function: *mut Self::Function, _: u32) -> Result {
        Err(Error::usage("the runtime adds no workgroup memory"))
    }

    fn create_texture(self: &Arc<Self>, _: &TextureDescription) -> Option<Box<dyn Texture>> {
        None
    }

    fn create_tiled(self: &Arc<Self>, _: &TextureImage) -> Option<Box<dyn Tiled>> {
        None
    }

    /// Makes a call that needs no GPU to be current, and writes its result through a pointer.
    fn output<T: Plain>(call: impl FnOnce(&mut T) -> Self::Status) -> Result<T> {
        let mut value = T::BLANK;
        Self::check(call(&mut value)).map(|()| value)
    }

    fn call(&self, call: impl FnOnce() -> Self::Status) -> Result {
        self.enter(|| Self::check(call()))
    }

    /// Makes a call that writes its result through a pointer.
    fn make<T: Plain>(&self, call: impl FnOnce(&mut T) -> Self::Status) -> Result<T> {
        self.enter(|| Self::output(call))
    }
}

/// The calls that the libraries share, with their flags filled in.
pub struct Calls<L: Library> {
    pub allocate: unsafe fn(*mut u64, usize) -> L::Status,
    pub free: unsafe fn(u64) -> L::Status,
    /// Gives pinned memory whose writes the other side sees after a launch or an event.
    pub allocate_on_host: unsafe fn(*mut *mut c_void, usize) -> L::Status,
    pub free_on_host: unsafe fn(*mut c_void) -> L::Status,
    pub pin: unsafe fn(*mut c_void, usize) -> L::Status,
    pub unpin: unsafe fn(*mut c_void) -> L::Status,
    pub address_of_pinned: unsafe fn(*mut u64, *mut c_void) -> L::Status,

    pub load_module: unsafe fn(*mut *mut L::Module, *const c_void) -> L::Status,
    pub find_function: unsafe fn(*mut *mut L::Function, *mut L::Module, *const c_char) -> L::Status,
    /// Waits for launches that still run.
    pub unload_module: unsafe fn(*mut L::Module) -> L::Status,

    /// The stream must not wait for the default one, which others in the process use.
    pub create_stream: unsafe fn(*mut *mut L::Stream) -> L::Status,
    pub wait_for_stream: unsafe fn(*mut L::Stream) -> L::Status,
    pub destroy_stream: unsafe fn(*mut L::Stream) -> L::Status,
    pub write: unsafe fn(u64, *const c_void, usize, *mut L::Stream) -> L::Status,
    pub read: unsafe fn(*mut c_void, u64, usize, *mut L::Stream) -> L::Status,

    pub create_event: unsafe fn(*mut *mut L::Event) -> L::Status,
    pub record_event: unsafe fn(*mut L::Event, *mut L::Stream) -> L::Status,
    pub wait_for_event: unsafe fn(*mut L::Event) -> L::Status,
    pub destroy_event: unsafe fn(*mut L::Event) -> L::Status,
}

/// A handle of a library's, all of which any thread may use.
#[derive(Clone, Copy)]
pub struct Handle<T>(pub T);

// SAFETY: the library locks what a handle names.
unsafe impl<T> Send for Handle<T> {}
// SAFETY: the same.
unsafe impl<T> Sync for Handle<T> {}

/// What a call may write as its result.
pub trait Plain {
    const BLANK: Self;
}

impl<T> Plain for *mut T {
    const BLANK: Self = std::ptr::null_mut();
}

impl Plain for i32 {
    const BLANK: Self = 0;
}

impl Plain for u64 {
    const BLANK: Self = 0;
}

impl Plain for usize {
    const BLANK: Self = 0;
}

/// The first `count` GPUs that can be used, or else why the last one cannot.
pub fn usable<G: runtime::Gpu + 'static>(
    count: i32,
    find: impl Fn(i32) -> Result<G>,
) -> Result<Vec<Box<dyn runtime::Gpu>>, String> {
    let (mut gpus, mut complaint) = (Vec::new(), String::from("there is no GPU"));
    for ordinal in 0..count {
        match find(ordinal) {
            Ok(gpu) => gpus.push(Box::new(gpu) as _),
            Err(error) => complaint = error.reason().into(),
        }
    }
    if gpus.is_empty() { Err(complaint) } else { Ok(gpus) }
}

pub fn open<L: Library>(library: Arc<L>) -> Arc<dyn Runtime> {
    Arc::new(Open { library, pinned: Arc::default() })
}

struct Open<L> {
    library: Arc<L>,
    pinned: Arc<Pinned>,
}

impl<L: Library> Runtime for Open<L> {
    fn allocate_on_device(&self, bytes: u64) -> Result<Box<dyn Allocation>> {
        Ok(Box::new(Block::on_device(self, bytes)?))
    }

    fn allocate_on_host(&self, bytes: u64) -> Result<Box<dyn Allocation>> {
        Ok(Box::new(Block::on_host(self, bytes)?))
    }

    fn import(&self, start: MappedAddress, bytes: u64) -> Result<Box<dyn Allocation>> {
        Ok(Box::new(Block::imported(self, start, bytes)?))
    }

    fn assemble(&self, code: &[u8]) -> Result<Vec<u8>> {
        self.library.assemble(code)
    }

    fn peek(&self, span: Span) -> Option<Vec<u8>> {
        self.pinned.peek(span)
    }

    fn load(
        &self,
        machine_code: &[u8],
        name: &str,
        added_bytes: u32,
    ) -> Result<Arc<dyn runtime::Kernel>> {
        Ok(Arc::new(Kernel::load(&self.library, machine_code, name, added_bytes)?))
    }

    fn create_texture(&self, description: &TextureDescription) -> Option<Box<dyn Texture>> {
        self.library.create_texture(description)
    }

    fn create_tiled(&self, image: &TextureImage) -> Option<Box<dyn Tiled>> {
        self.library.create_tiled(image)
    }

    fn stream(&self) -> Result<Box<dyn runtime::Stream>> {
        Ok(Box::new(Stream::new(&self.library)?))
    }
}
