//! What the GPU device needs from a vendor's runtime. Nothing here knows Vulkan's commands.

use super::chain::{Chain, Link};
use crate::device::{Allocation, Multiprocessors};
use crate::error::Result;
use crate::memory::{DeviceAddress, MappedAddress, Span};
use llpc::abi::{TextureDescription, TextureImage};
use llpc::{Launch, Target};
use std::any::Any;
use std::ops::RangeInclusive;
use std::sync::Arc;

/// A GPU that a runtime has found.
pub trait Gpu: Send + Sync {
    fn facts(&self) -> &Facts;

    fn open(&self) -> Result<Arc<dyn Runtime>>;

    /// The memory that no process uses, if that can be told without opening the GPU.
    fn free_bytes(&self) -> Option<u64>;
}

#[derive(Debug, Clone)]
pub struct Facts {
    pub name: String,
    pub uuid: [u8; 16],
    pub vendor: u32,
    /// Tells architectures apart.
    pub architecture: u32,
    pub target: Target,
    /// Tells apart all that [`Runtime::assemble`] depends on. `None` loads the compiler's code as it is.
    pub assembler: Option<String>,
    pub memory_bytes: u64,
    /// What allocations, and the buffers and images in them, start at.
    pub memory_alignment: u64,
    pub multiprocessors: Multiprocessors,
    /// Whether shaders can ask about them.
    pub shows_multiprocessors: bool,
    /// The first is the default.
    pub subgroup_sizes: RangeInclusive<u32>,
    pub max_invocations: u32,
    pub max_workgroup_size: [u32; 3],
    pub max_workgroup_bytes: u32,
    pub has_workgroup_matrices: bool,
    pub max_workgroup_count: [u32; 3],
    /// For [`llpc::KernelShape::grid`].
    pub fewest_packed_blocks: u64,
    /// The index of the kernel for a dispatch, on so many multiprocessors.
    pub choose_kernel: fn(&Launch, [u32; 3], u32) -> usize,
    /// Whether the target makes better code for a [`llpc::Repeated`] dispatch.
    pub gains_from_repeats: bool,
    /// Whether its streams can [prepare](Stream::prepare) a chain.
    pub has_graphs: bool,
    /// The period of the clock that shaders read.
    pub tick_nanoseconds: u64,
}

/// An open GPU.
pub trait Runtime: Send + Sync {
    fn allocate_on_device(&self, bytes: u64) -> Result<Box<dyn Allocation>>;

    /// Memory of the host that kernels can reach.
    fn allocate_on_host(&self, bytes: u64) -> Result<Box<dyn Allocation>>;

    fn import(&self, start: MappedAddress, bytes: u64) -> Result<Box<dyn Allocation>>;

    /// The machine code of the compiler's `code`.
    fn assemble(&self, code: &[u8]) -> Result<Vec<u8>>;

    /// The bytes of `span` as the host sees them now, if it can.
    fn peek(&self, span: Span) -> Option<Vec<u8>>;

    /// `added_bytes` are [`Launch::added_workgroup_bytes`].
    fn load(&self, machine_code: &[u8], name: &str, added_bytes: u32) -> Result<Arc<dyn Kernel>>;

    /// `None` if the hardware cannot sample that memory where it lies.
    fn create_texture(&self, description: &TextureDescription) -> Option<Box<dyn Texture>>;

    /// Room for a copy of an image. `None` if there is none, or the hardware cannot sample it.
    fn create_tiled(&self, image: &TextureImage) -> Option<Box<dyn Tiled>>;

    fn stream(&self) -> Result<Box<dyn Stream>>;
}

/// A kernel, which keeps its code loaded.
pub trait Kernel: Any + Send + Sync {}

pub trait Texture: Send {
    /// What a kernel's parameter holds of it.
    fn handle(&self) -> u64;
}

/// A copy of an image in the layout of the texture units. It must outlive its textures.
pub trait Tiled: Send {
    fn create_texture(&self, description: &TextureDescription) -> Option<Box<dyn Texture>>;

    /// Queues the copying of the image's texels.
    fn refresh(&self, stream: &mut dyn Stream) -> Result;
}

/// Runs work in order. Dropping it waits for that work.
pub trait Stream: Any + Send {
    /// Launches each link by itself.
    fn launch(&mut self, chain: &Chain) -> Result;

    /// Prepares a chain that is worth launching as a whole.
    fn prepare(&mut self, chain: &Chain) -> Result<Box<dyn Graph>>;

    fn launch_graph(&mut self, graph: &dyn Graph) -> Result;

    /// Queues a write. `bytes` are no longer needed when this returns.
    fn write(&mut self, into: DeviceAddress, bytes: &[u8]) -> Result;

    /// Waits for all work so far, and reads.
    fn read(&mut self, from: Span) -> Result<Vec<u8>>;

    fn mark(&mut self) -> Result<Box<dyn Mark>>;
}

/// A chain that is launched in one call.
pub trait Graph: Any + Send {
    /// Gives a link another kernel, grid and parameter, for later launches only.
    fn change(&mut self, index: usize, link: &Link, parameter: &[u8]) -> Result;
}

/// A place in a stream.
pub trait Mark: Send {
    /// Returns once the work before it is over, and the host sees what that wrote.
    fn wait(&self) -> Result;
}
