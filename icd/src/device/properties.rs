//! The facts about itself in which one device differs from another.

use ash::vk;
use std::ops::RangeInclusive;
use std::time::Duration;

#[derive(Debug, Clone)]
pub struct Properties {
    pub name: String,
    pub kind: vk::PhysicalDeviceType,
    /// The maker of the hardware, as PCI numbers it, or else [`VENDOR_ID`](crate::instance::VENDOR_ID).
    pub vendor: u32,
    pub id: u32,
    pub uuid: [u8; vk::UUID_SIZE],
    /// What its executables are, in a few words.
    pub code_kind: &'static str,

    pub heaps: Vec<vk::MemoryHeap>,
    /// A buffer may lie in any of them. Those that the host sees are coherent.
    pub memory_types: Vec<vk::MemoryType>,
    /// The alignment of allocations, and of buffers in them.
    pub memory_alignment: u64,
    /// The memory types that imported host memory can have, as a mask.
    pub import_types: u32,
    /// What the address and the size of imported memory are multiples of.
    pub import_alignment: u64,

    pub subgroup_size: u32,
    /// The sizes that a pipeline may require.
    pub subgroup_sizes: RangeInclusive<u32>,
    pub max_invocations: u32,
    pub max_workgroup_size: [u32; 3],
    pub max_workgroup_bytes: u32,
    pub max_workgroup_count: [u32; 3],
    /// Cooperative matrices are on offer if there are any.
    pub matrices: Vec<llpc::MatrixKind>,
    /// Whether `VK_NV_cooperative_matrix2` is on offer, which it is only where it is faster.
    pub has_workgroup_matrices: bool,
    /// `None` unless shaders can ask for them, as on NVIDIA's GPUs.
    pub multiprocessors: Option<Multiprocessors>,

    /// How long a thread that waits for the device or for work should watch before it sleeps, if
    /// the device does not need its core.
    pub host_spin: Option<Duration>,
}

impl Properties {
    /// The largest allocation or buffer.
    pub fn max_allocation_bytes(&self) -> u64 {
        self.heaps.iter().map(|heap| heap.size).max().unwrap_or(0)
    }

    pub fn buffer_requirements(&self, bytes: u64) -> vk::MemoryRequirements {
        let memory_type_bits = (1u64 << self.memory_types.len()) - 1;
        vk::MemoryRequirements {
            size: bytes,
            alignment: self.memory_alignment,
            memory_type_bits: memory_type_bits as u32,
        }
    }
}

#[derive(Debug, Clone, Copy, Default)]
pub struct Multiprocessors {
    pub count: u32,
    /// The most subgroups that one holds at once.
    pub subgroups_each: u32,
}

/// The bytes of a heap that this process may use, and that it does use.
#[derive(Debug, Clone, Copy)]
pub struct Budget {
    pub allowed: u64,
    pub used: u64,
}
