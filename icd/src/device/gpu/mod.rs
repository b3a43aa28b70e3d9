//! A GPU as a device, over a vendor's compute [runtime].
//!
//! Every command becomes a kernel launch, and a submission a [chain] of them. A chain that comes
//! again is launched as one [graph](graphs). Where the GPU can, each kernel is launched as the one
//! before it ends, and waits for that by itself, which hides most of the cost of a barrier.

mod batch;
mod chain;
mod clock;
mod completion;
pub mod cuda;
mod execute;
mod graphs;
pub mod hip;
mod host_copy;
mod library;
mod program;
mod runtime;
mod textures;
mod transfer;
mod uploads;
mod written;

use crate::command::ImageTransfer;
use crate::config::{Config, Specialize};
use crate::device::linear::{Image, Retired, Rewritable};
use crate::device::{self, Allocation, Budget, Choices, Properties, host};
use crate::error::Result;
use crate::memory::MappedAddress;
use crate::queue::Progress;
use ash::vk;
use llpc::cache::DiskCache;
use llpc::{Compiled, ComputePipeline, Optimization, Options, Target};
use program::Program;
use runtime::{Facts, Gpu, Runtime};
use std::sync::{Arc, OnceLock};
use std::time::Duration;
use uploads::Uploads;

/// Waking a thread takes as long as dozens of launches, so threads watch for about a token's time.
const HOST_SPIN: Duration = Duration::from_millis(2);

/// The index of each memory type, and of its heap.
const ON_DEVICE: usize = 0;
const ON_HOST: usize = 1;

/// A runtime hands out smaller blocks again as they are. Larger ones are pages from the system.
const LARGEST_RECYCLED: u64 = 2 << 20;

pub struct Adapter {
    gpu: Box<dyn Gpu>,
    properties: Properties,
    disk_cache: Option<DiskCache>,
    coarse: bool,
    specialize: Specialize,
}

impl Adapter {
    pub fn new(gpu: Box<dyn Gpu>, config: &Config, Choices { coarse, .. }: Choices) -> Self {
        let (properties, disk_cache) = (properties(gpu.facts()), config.disk_cache.clone());
        let specialize =
            if gpu.facts().gains_from_repeats { config.specialize } else { Specialize::Never };
        Self { gpu, properties, disk_cache, coarse, specialize }
    }
}

fn properties(facts: &Facts) -> Properties {
    use vk::MemoryPropertyFlags as Flags;
    let on_host = Flags::HOST_VISIBLE | Flags::HOST_COHERENT | Flags::HOST_CACHED;
    Properties {
        name: format!("llpc-rs ({})", facts.name),
        kind: vk::PhysicalDeviceType::DISCRETE_GPU,
        vendor: facts.vendor,
        id: facts.architecture,
        uuid: facts.uuid,
        code_kind: "kernels for the GPU's runtime",
        heaps: vec![
            vk::MemoryHeap { size: facts.memory_bytes, flags: vk::MemoryHeapFlags::DEVICE_LOCAL },
            // These pages cannot be swapped, so the system must keep some.
            vk::MemoryHeap { size: host::total_bytes() / 4 * 3, flags: Default::default() },
        ],
        memory_types: vec![
            vk::MemoryType { property_flags: Flags::DEVICE_LOCAL, heap_index: ON_DEVICE as u32 },
            vk::MemoryType { property_flags: on_host, heap_index: ON_HOST as u32 },
        ],
        memory_alignment: facts.memory_alignment,
        import_types: 1 << ON_HOST,
        import_alignment: host::PAGE_BYTES as u64,
        subgroup_size: *facts.subgroup_sizes.start(),
        subgroup_sizes: facts.subgroup_sizes.clone(),
        max_invocations: facts.max_invocations,
        max_workgroup_size: facts.max_workgroup_size,
        max_workgroup_bytes: facts.max_workgroup_bytes,
        max_workgroup_count: facts.max_workgroup_count,
        has_workgroup_matrices: facts.has_workgroup_matrices,
        matrices: facts.target.matrix_kinds(),
        multiprocessors: facts.shows_multiprocessors.then_some(facts.multiprocessors),
        host_spin: Some(HOST_SPIN),
    }
}

impl device::Adapter for Adapter {
    fn properties(&self) -> &Properties {
        &self.properties
    }

    fn budget(&self, heap: usize) -> Budget {
        let size = self.properties.heaps[heap].size;
        let free = self.gpu.free_bytes().filter(|_| heap == ON_DEVICE).unwrap_or(size);
        Budget { allowed: size, used: size.saturating_sub(free) }
    }

    fn open(&self) -> Result<Arc<dyn device::Device>> {
        let mut facts = self.gpu.facts().clone();
        // Any dispatch fills a GPU with no multiprocessors.
        if self.coarse {
            (facts.multiprocessors.count, facts.fewest_packed_blocks) = (0, 0);
        }
        Ok(Arc::new(Device(Arc::new(Context {
            runtime: self.gpu.open()?,
            facts,
            properties: self.properties.clone(),
            disk_cache: self.disk_cache.clone(),
            specialize: self.specialize,
            transfer: OnceLock::new(),
            rewritable: Arc::default(),
            retired: Arc::default(),
            uploads: Arc::default(),
        }))))
    }
}

/// What a device shares with its executor.
struct Context {
    runtime: Arc<dyn Runtime>,
    facts: Facts,
    properties: Properties,
    disk_cache: Option<DiskCache>,
    specialize: Specialize,
    transfer: OnceLock<Result<Program>>,
    rewritable: Arc<Rewritable>,
    retired: Arc<Retired>,
    uploads: Arc<Uploads>,
}

impl Context {
    /// A target takes up what it can of these options, and says so in each [`llpc::Launch`].
    fn target(&self, options: &mut Options) -> Target {
        options.early_launch = true;
        options.dispatch_base = true;
        options.await_bound = true;
        options.images_in_parameter = true;
        options.arrays_in_shared_memory = true;
        options.merge_along_y = true;
        options.one_kernel = true;
        self.facts.target.clone()
    }

    fn transfer_program(&self) -> Result<&Program> {
        let load = || {
            // Every program waits for this code, and none of it is worth coarsening.
            let mut options = Options { optimization: Optimization::Quick, ..Options::default() };
            let target = self.target(&mut options);
            let pipeline =
                ComputePipeline { options, ..ComputePipeline::new(transfer::SPIRV, target) };
            let compiled = crate::pipeline::load_or_compile(&pipeline, self.disk_cache.as_ref())?;
            Program::load(&compiled, self)
        };
        self.transfer.get_or_init(load).as_ref().map_err(Clone::clone)
    }
}

struct Device(Arc<Context>);

impl Device {
    /// Vulkan leaves new memory undefined, but llama.cpp multiplies what it has not written by zero.
    fn allocate_zeros(&self, bytes: u64) -> Result<Box<dyn Allocation>> {
        let memory = self.0.runtime.allocate_on_device(bytes)?;
        if bytes <= LARGEST_RECYCLED {
            let mut stream = self.0.runtime.stream()?;
            stream.write(memory.address(), &vec![0; bytes as usize])?;
            stream.mark()?.wait()?;
        }
        Ok(memory)
    }
}

impl device::Device for Device {
    fn allocate(&self, memory_type: usize, bytes: u64) -> Result<Box<dyn Allocation>> {
        match memory_type {
            ON_DEVICE => Ok(self.0.uploads.watch(self.allocate_zeros(bytes.max(1))?, bytes)),
            _ => self.0.runtime.allocate_on_host(bytes.max(1)),
        }
    }

    fn import(&self, start: MappedAddress, bytes: u64) -> Result<Box<dyn Allocation>> {
        self.0.runtime.import(start, bytes)
    }

    fn create_image(&self, info: &vk::ImageCreateInfo<'_>) -> Result<Box<dyn device::Image>> {
        let mut image = Image::new(info, &self.0.properties, &self.0.rewritable)?;
        image.allow_copies(info, &self.0.retired);
        Ok(Box::new(image))
    }

    fn transfer_on_host(&self, transfer: &ImageTransfer) -> Result {
        host_copy::transfer(transfer, self.0.runtime.stream()?)
    }

    fn target(&self, options: &mut Options) -> Target {
        self.0.target(options)
    }

    fn has_idle_host(&self) -> bool {
        true
    }

    /// The kernel for transfers comes first in every program, and starts the runtime's assembler too.
    fn warm_up(&self) {
        _ = self.0.transfer_program();
    }

    fn load(&self, compiled: &Compiled) -> Result<Box<dyn device::Program>> {
        Ok(Box::new(Program::load(compiled, &self.0)?))
    }

    fn executor(&self, progress: Arc<Progress>) -> Result<Box<dyn device::Executor>> {
        Ok(Box::new(execute::Executor::new(self.0.clone(), progress)?))
    }
}
