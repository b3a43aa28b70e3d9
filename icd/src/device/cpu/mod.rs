//! The CPU as a device.
//!
//! Its memory is the host's, so a device address is a pointer. The queue's thread finishes each
//! command before the next, which makes barriers free, and shares large ones with a pool of workers.

mod execute;
mod heap;
mod memory;
mod program;
mod repeats;
mod table;
mod workers;

use crate::command::ImageTransfer;
use crate::config::{self, Config, Specialize};
use crate::device::linear::{self, Image, Rewritable};
use crate::device::{self, Allocation, Budget, Choices, Properties};
use crate::error::Result;
use crate::memory::MappedAddress;
use crate::pipeline::Optimize;
use crate::queue::Progress;
use ash::vk;
use heap::Heap;
use llpc::cpu::{self, Isa};
use llpc::{Compiled, Options, Target};
use program::{LargeScratch, Program};
use repeats::Repeats;
use std::sync::{Arc, Once};
use workers::Workers;

#[derive(Clone)]
pub struct Adapter {
    isa: Isa,
    coarse: bool,
    threads: usize,
    specialize: Specialize,
    optimize: Optimize,
    properties: Properties,
}

impl Adapter {
    pub fn new(config: &Config, choices: Choices) -> Result<Self> {
        let Choices { isa, coarse, prefers_full_code, .. } = choices;
        let isa = isa.or(config::variable("LLPC_CPU")?).unwrap_or_else(Isa::host);
        if isa > Isa::host() {
            return Err(config::refuse("LLPC_CPU", format!("this CPU lacks {}", isa.name())));
        }
        // Coarse code has workgroups of its own.
        let specialize = if coarse { Specialize::Never } else { config.specialize };
        let usual = if prefers_full_code { Optimize::Always } else { Optimize::WhenUsed };
        let optimize = config::variable("LLPC_OPTIMIZE")?.unwrap_or(usual);
        Ok(Self {
            isa,
            coarse,
            threads: config.threads,
            specialize,
            optimize,
            properties: properties(isa),
        })
    }
}

fn properties(isa: Isa) -> Properties {
    use vk::MemoryPropertyFlags as Flags;
    const MAX_INVOCATIONS: u32 = 1024;
    let property_flags =
        Flags::DEVICE_LOCAL | Flags::HOST_VISIBLE | Flags::HOST_COHERENT | Flags::HOST_CACHED;
    Properties {
        name: format!("llpc-rs ({})", isa.name()),
        kind: vk::PhysicalDeviceType::CPU,
        vendor: crate::instance::VENDOR_ID,
        id: 1,
        uuid: *b"llpc-rs cpu\0\0\0\0\0",
        code_kind: "x86-64 code that runs a range of workgroups",
        heaps: vec![vk::MemoryHeap {
            size: super::host::total_bytes(),
            flags: vk::MemoryHeapFlags::DEVICE_LOCAL,
        }],
        memory_types: vec![vk::MemoryType { property_flags, heap_index: 0 }],
        memory_alignment: memory::ALIGNMENT,
        import_types: memory::TYPES,
        // IREE imports arrays of any address and size.
        import_alignment: 1,
        subgroup_size: cpu::DEFAULT_SUBGROUP_SIZE,
        subgroup_sizes: cpu::MIN_SUBGROUP_SIZE..=cpu::MAX_SUBGROUP_SIZE,
        max_invocations: MAX_INVOCATIONS,
        max_workgroup_size: [MAX_INVOCATIONS; 3],
        max_workgroup_bytes: 1 << 16,
        max_workgroup_count: [i32::MAX as u32, 65535, 65535],
        has_workgroup_matrices: false,
        matrices: Target::Cpu(cpu::Settings { isa }).matrix_kinds(),
        multiprocessors: None,
        host_spin: None,
    }
}

impl device::Adapter for Adapter {
    fn properties(&self) -> &Properties {
        &self.properties
    }

    fn budget(&self, _heap: usize) -> Budget {
        Budget { allowed: super::host::total_bytes(), used: heap::used_bytes() }
    }

    fn open(&self) -> Result<Arc<dyn device::Device>> {
        let (heap, large_scratch, rewritable) = Default::default();
        Ok(Arc::new(Device { adapter: self.clone(), heap, large_scratch, rewritable }))
    }
}

struct Device {
    adapter: Adapter,
    heap: Arc<Heap>,
    large_scratch: Arc<LargeScratch>,
    rewritable: Arc<Rewritable>,
}

impl device::Device for Device {
    fn allocate(&self, _memory_type: usize, bytes: u64) -> Result<Box<dyn Allocation>> {
        Ok(Box::new(memory::HostMemory::owning(self.heap.allocate(bytes)?)))
    }

    fn import(&self, start: MappedAddress, _bytes: u64) -> Result<Box<dyn Allocation>> {
        Ok(Box::new(memory::HostMemory::borrowing(start)))
    }

    fn create_image(&self, info: &vk::ImageCreateInfo<'_>) -> Result<Box<dyn device::Image>> {
        Ok(Box::new(Image::new(info, &self.adapter.properties, &self.rewritable)?))
    }

    fn transfer_on_host(&self, transfer: &ImageTransfer) -> Result {
        linear::transfer(transfer, &mut execute::InPlace)
    }

    fn target(&self, options: &mut Options) -> Target {
        // Shaders share the program's address space, so no feature turns the checks off.
        options.robust_buffer_access = true;
        options.robust_descriptor_indices = true;
        options.coarse = self.adapter.coarse;
        options.await_bound = true;
        Target::Cpu(cpu::Settings { isa: self.adapter.isa })
    }

    fn has_idle_host(&self) -> bool {
        false
    }

    fn optimize(&self) -> Optimize {
        self.adapter.optimize
    }

    fn warm_up(&self) {
        static ONCE: Once = Once::new();
        ONCE.call_once(|| _ = llpc::warm_up(&Target::Cpu(cpu::Settings { isa: self.adapter.isa })));
    }

    fn load(&self, compiled: &Compiled) -> Result<Box<dyn device::Program>> {
        Ok(Box::new(Program::load(compiled, self.large_scratch.clone())?))
    }

    fn executor(&self, progress: Arc<Progress>) -> Result<Box<dyn device::Executor>> {
        let (workers, repeats) =
            (Workers::new(self.adapter.threads), Repeats::new(self.adapter.specialize));
        Ok(Box::new(execute::Executor::new(workers, repeats, progress, self.rewritable.clone())))
    }
}
