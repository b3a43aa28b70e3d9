//! The launches that have not gone to the GPU yet, with the tables and the data that they read.
//!
//! Descriptors are copied when a command buffer is submitted: a lone buffer's into the parameter,
//! and all others into a block that is sent ahead of the chain.

use super::chain::{Chain, Link, Origin};
use super::program::Program;
use super::runtime::Facts;
use super::written::{ANYWHERE, Written};
use crate::command::{Descriptors, Dispatch, Place, Recording};
use crate::device::habits::ResourceSet;
use crate::memory::DeviceAddress;
use llpc::abi::{
    BUFFER_ALIGNMENT, BufferDescriptor, ImageDescriptor, ViewDescriptor, descriptor_stride,
};
use llpc::{Launch, Placement, Resource, ResourceKind};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use std::ops::Range;

const WORD: usize = size_of::<u64>();

/// What a launch gets, before it is laid out.
#[derive(Default)]
pub struct Arguments {
    slots: SmallVec<[BufferDescriptor; 24]>,
    /// The places in the parameter that hold offsets into the block.
    in_block: SmallVec<[usize; 4]>,
    /// The handles of its textures.
    pub textures: Vec<u64>,
    /// The resources whose slot describes a buffer in memory.
    lone_buffers: ResourceSet,
    /// Where it puts its messages.
    pub log: BufferDescriptor,
}

impl Arguments {
    /// For a kernel whose parameter starts with an offset into the block.
    pub fn starting_in_block() -> Self {
        Self { in_block: [0].into_iter().collect(), ..Self::default() }
    }

    /// The buffers that overlap none of those `written`. That is not known of an array's.
    pub fn unwritten(&self, resources: &[Resource], written: &[u32]) -> ResourceSet {
        let written = written.iter().map(|&it| it as usize);
        self.lone_buffers
            .apart_from(written.filter(|&it| resources[it].kind.is_buffer()), |index| {
                Launch::holds_descriptor(&resources[index]).then(|| self.slots[index])
            })
    }

    /// The memory of a resource, if it is a lone buffer.
    fn addresses(&self, resource: usize) -> Option<Range<u64>> {
        let BufferDescriptor { address, range, .. } = self.slots[resource];
        self.lone_buffers.contains(resource).then(|| address..address + u64::from(range))
    }

    /// The sum of the addresses of some lone buffers.
    pub fn place(&self, buffers: ResourceSet) -> u64 {
        buffers.members().map(|it| self.slots[it as usize].address).fold(0, u64::wrapping_add)
    }

    pub fn whole_vectors(&self) -> ResourceSet {
        self.lone_buffers.filter(|index| self.slots[index].range.is_multiple_of(BUFFER_ALIGNMENT))
    }
}

#[derive(Default)]
pub struct Batch {
    pub chain: Chain,
    pub block: Vec<u64>,
    /// The places in the chain's parameters that hold offsets into the block.
    in_block: Vec<usize>,
    /// The offset of each array that has been copied, by its address and its bytes.
    copied: FxHashMap<(u64, usize), u64>,
    /// Whether no barrier has come since the last link.
    is_unordered: bool,
    pub written: Written,
    fewest_packed_blocks: u64,
}

impl Batch {
    pub fn new(facts: &Facts) -> Self {
        Self { fewest_packed_blocks: facts.fewest_packed_blocks, ..Self::default() }
    }

    /// Has the next launch start after all earlier ones.
    pub fn barrier(&mut self) {
        self.is_unordered = false;
    }

    /// Gives the offset in the block of a copy of `words`, which is padded with zeros to `bytes`.
    pub fn store(&mut self, words: impl Iterator<Item = u64>, bytes: usize) -> u64 {
        let start = self.block.len();
        self.block.extend(words);
        let words = bytes.next_multiple_of(size_of::<BufferDescriptor>()) / WORD;
        self.block.resize(start + words, 0);
        (start * WORD) as u64
    }

    /// Takes the descriptors of a dispatch.
    pub fn bind(&mut self, dispatch: &Dispatch, recording: &Recording) -> Arguments {
        let mut arguments = Arguments::default();
        for (resource, bound) in dispatch.bound(recording) {
            let (slot, is_in_block) = match Launch::holds_descriptor(resource) {
                true => self.lone_buffer(recording, bound),
                false => (self.table(recording, bound, resource), true),
            };
            match is_in_block {
                true => arguments.in_block.push(size_of_val(&arguments.slots[..])),
                false => {
                    arguments.lone_buffers.0 |= 1u64.unbounded_shl(arguments.slots.len() as u32)
                }
            }
            arguments.slots.push(slot);
        }
        arguments
    }

    /// The descriptor, and whether it points into the block.
    fn lone_buffer(
        &mut self,
        recording: &Recording,
        bound: Descriptors,
    ) -> (BufferDescriptor, bool) {
        let (set, offset) = match bound.place {
            _ if bound.count == 0 => return Default::default(),
            Place::Recorded(at) => {
                return (bytemuck::cast([recording.data[at], recording.data[at + 1]]), false);
            }
            Place::InSet { set, offset } => (&recording.sets[set as usize], offset),
        };
        let mut words = set.read(offset, size_of::<BufferDescriptor>());
        let descriptor = bytemuck::cast([(); 2].map(|()| words.next().unwrap_or(0)));
        let Some(mut inline) = set.inline_block(offset, descriptor) else {
            return (descriptor, false);
        };
        let pair = || Some(u64::from(inline.next()?) | u64::from(inline.next().unwrap_or(0)) << 32);
        let address = self.store(std::iter::from_fn(pair), descriptor.range as usize);
        (BufferDescriptor { address, ..descriptor }, true)
    }

    fn table(
        &mut self,
        recording: &Recording,
        bound: Descriptors,
        resource: &Resource,
    ) -> BufferDescriptor {
        let stride = descriptor_stride(resource.kind);
        let bytes = bound.count.max(resource.count.unwrap_or(1)).max(1) as usize * stride;
        let key = match bound.place {
            Place::InSet { set, offset } => {
                Some((recording.sets[set as usize].address(offset).0, bytes))
            }
            Place::Recorded(_) => None,
        };
        let address = key.and_then(|key| self.copied.get(&key).copied()).unwrap_or_else(|| {
            let offset = self.store(contents(recording, bound, stride), bytes);
            self.copied.extend(key.map(|key| (key, offset)));
            offset
        });
        BufferDescriptor { address, range: bytes as u32, reserved: 0 }
    }

    /// Those of `buffers` that no launch so far writes.
    pub fn settled(&self, arguments: &Arguments, buffers: ResourceSet) -> ResourceSet {
        buffers.filter(|it| arguments.addresses(it).is_some_and(|it| !self.written.overlaps(&it)))
    }

    pub fn note_writes(&mut self, launch: &Launch, arguments: &Arguments) {
        let ranges = launch.written.iter().map(|&it| arguments.addresses(it as usize));
        for addresses in ranges.chain(launch.writes_through_addresses.then_some(None)) {
            self.written.add(addresses.unwrap_or(ANYWHERE));
        }
    }

    /// The descriptors of a resource that is not a buffer.
    pub fn images(
        &self,
        arguments: &Arguments,
        resource: usize,
    ) -> impl ExactSizeIterator<Item = ImageDescriptor> {
        let BufferDescriptor { address, range, .. } = arguments.slots[resource];
        let table: &[u8] = bytemuck::cast_slice(&self.block[address as usize / WORD..]);
        table[..range as usize]
            .chunks(size_of::<ImageDescriptor>())
            .map(bytemuck::pod_read_unaligned)
    }

    /// The views of all storage images.
    pub fn storage_views(
        &self,
        resources: &[Resource],
        arguments: &Arguments,
    ) -> Vec<ViewDescriptor> {
        let stored =
            (0..resources.len()).filter(|&it| resources[it].kind == ResourceKind::StorageImage);
        stored.flat_map(|it| self.images(arguments, it)).map(|image| image.view).collect()
    }

    pub fn add(
        &mut self,
        Program { launch, shape, kernel, .. }: &Program,
        origin: Origin,
        arguments: &Arguments,
        push_constants: &[u8],
        [base, count]: [[u32; 3]; 2],
    ) {
        let first = |&(resource, offset): &(u32, u32)| {
            Some((offset, self.images(arguments, resource as usize).next()?))
        };
        let images: Vec<_> = launch.image_offsets.iter().filter_map(first).collect();
        let parameters = &mut self.chain.parameters;
        let (start, placement) = (parameters.len(), Placement { base, ..Placement::default() });
        launch.append_parameter(&arguments.slots, push_constants, placement, parameters);
        self.in_block.extend(arguments.in_block.iter().map(|offset| start + offset));
        let place = |offset: Option<u32>| offset.map(|offset| start + offset as usize);
        place(launch.log_offset).inspect(|&at| put(parameters, at, arguments.log));
        for (index, &handle) in arguments.textures.iter().enumerate() {
            place(launch.texture_offset).inspect(|&at| put(parameters, at + index * WORD, handle));
        }
        images
            .into_iter()
            .for_each(|(offset, image)| put(parameters, start + offset as usize, image));
        // The first workgroup counts in blocks.
        let fewest_blocks = if base == [0; 3] { self.fewest_packed_blocks } else { u64::MAX };
        let [blocks, threads] = shape.grid(count, fewest_blocks);
        self.chain.links.push(Link {
            kernel: kernel.clone(),
            origin,
            blocks,
            threads,
            parameter: start..parameters.len(),
            order_place: place(launch.order_offset()),
            is_unordered: std::mem::replace(&mut self.is_unordered, true),
            after: 0..0,
        });
    }

    /// Completes the chain's parameters, for a block that will lie at `block` and a GPU with so many
    /// multiprocessors.
    pub fn seal(&mut self, block: DeviceAddress, multiprocessors: u32) {
        let parameters = &mut self.chain.parameters;
        for place in self.in_block.drain(..) {
            let field = &mut parameters[place..][..WORD];
            let address = block.offset(bytemuck::pod_read_unaligned(field));
            field.copy_from_slice(&address.0.to_ne_bytes());
        }
        self.chain.multiprocessors = multiprocessors;
    }

    pub fn clear(&mut self) {
        self.chain.clear();
        self.block.clear();
        self.copied.clear();
        self.written.clear();
        self.barrier();
    }
}

fn put(parameters: &mut [u8], at: usize, field: impl bytemuck::NoUninit) {
    parameters[at..][..size_of_val(&field)].copy_from_slice(bytemuck::bytes_of(&field));
}

/// The words of the bound descriptors.
fn contents(recording: &Recording, bound: Descriptors, stride: usize) -> impl Iterator<Item = u64> {
    let bytes = bound.count as usize * stride;
    let (in_set, recorded) = match bound.place {
        Place::InSet { set, offset } => {
            (Some(recording.sets[set as usize].read(offset, bytes)), &[][..])
        }
        Place::Recorded(index) => (None, &recording.data[index..][..bytes / WORD]),
    };
    in_set.into_iter().flatten().chain(recorded.iter().copied())
}
