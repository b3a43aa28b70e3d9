//! The launches that have not gone to the GPU yet, with the tables and the data that they read.
//!
//! Descriptors are copied when a command buffer is submitted: a lone buffer's into the parameter,
//! and all others into a block that is sent ahead of the chain.

use super::chain::{Chain, Link};
use super::program::Chosen;
use crate::command::{Descriptors, Place, Recording};
use crate::memory::DeviceAddress;
use llpc::abi::{BufferDescriptor, ImageDescriptor, descriptor_stride};
use llpc::{Order, Placement, Resource, ResourceKind};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

const WORD: usize = size_of::<u64>();

/// What a launch gets, before it is laid out.
#[derive(Default)]
pub struct Arguments {
    slots: SmallVec<[BufferDescriptor; 16]>,
    /// The places in the parameter that hold offsets into the block.
    in_block: SmallVec<[usize; 4]>,
    /// Where the views of its storage images start.
    pub storage_views: Vec<u64>,
}

impl Arguments {
    /// For a kernel whose parameter starts with an offset into the block.
    pub fn starting_in_block() -> Self {
        Self { in_block: [0].into_iter().collect(), ..Self::default() }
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
    /// For each link, where its parameter has its order, and whether it may run beside the last.
    orders: Vec<(Option<usize>, bool)>,
    /// Whether no barrier has come since the last link.
    is_unordered: bool,
}

impl Batch {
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

    /// Takes the descriptors of `resources`, which start at `first` of those in `recording`.
    pub fn bind(
        &mut self,
        resources: &[Resource],
        recording: &Recording,
        first: usize,
    ) -> Arguments {
        let mut arguments = Arguments::default();
        for (resource, &bound) in resources.iter().zip(&recording.resources[first..]) {
            let (slot, is_in_block) = match llpc::nvptx::holds_descriptor(resource) {
                true => self.lone_buffer(recording, bound),
                false => {
                    let address = self.table(recording, bound, resource);
                    (BufferDescriptor { address, ..Default::default() }, true)
                }
            };
            if resource.kind == ResourceKind::StorageImage {
                let table = bytemuck::cast_slice(&self.block[slot.address as usize / WORD..]);
                let images = table.chunks(size_of::<ImageDescriptor>()).take(bound.count as usize);
                let view = |bytes| bytemuck::pod_read_unaligned::<ImageDescriptor>(bytes).view;
                arguments.storage_views.extend(images.map(|bytes| view(bytes).address));
            }
            arguments.in_block.extend(is_in_block.then_some(size_of_val(&arguments.slots[..])));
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
        let mut words = contents(recording, bound, size_of::<BufferDescriptor>());
        let descriptor = bytemuck::cast([(); 2].map(|()| words.next().unwrap_or(0)));
        let Place::InSet { set, .. } = bound.place else { return (descriptor, false) };
        let Some(mut inline) = recording.sets[set as usize].inline_block(descriptor) else {
            return (descriptor, false);
        };
        let pair = || Some(u64::from(inline.next()?) | u64::from(inline.next().unwrap_or(0)) << 32);
        let address = self.store(std::iter::from_fn(pair), descriptor.range as usize);
        (BufferDescriptor { address, ..descriptor }, true)
    }

    fn table(&mut self, recording: &Recording, bound: Descriptors, resource: &Resource) -> u64 {
        let stride = descriptor_stride(resource.kind);
        let bytes = bound.count.max(resource.count.unwrap_or(1)).max(1) as usize * stride;
        let key = match bound.place {
            Place::InSet { set, offset } => {
                Some((recording.sets[set as usize].address.offset(offset as u64).0, bytes))
            }
            Place::Recorded(_) => None,
        };
        key.and_then(|key| self.copied.get(&key).copied()).unwrap_or_else(|| {
            let offset = self.store(contents(recording, bound, stride), bytes);
            self.copied.extend(key.map(|key| (key, offset)));
            offset
        })
    }

    pub fn add(
        &mut self,
        Chosen { launch, shape, kernel }: Chosen<'_>,
        arguments: &Arguments,
        push_constants: &[u8],
        [base, [x, y, z]]: [[u32; 3]; 2],
    ) {
        let parameters = &mut self.chain.parameters;
        let (start, placement) = (parameters.len(), Placement { base, ..Placement::default() });
        launch.append_parameter(&arguments.slots, push_constants, placement, parameters);
        self.in_block.extend(arguments.in_block.iter().map(|offset| start + offset));
        self.orders
            .push((launch.order_offset().map(|offset| start + offset as usize), self.is_unordered));
        self.is_unordered = true;
        self.chain.links.push(Link {
            kernel: kernel.clone(),
            blocks: [x / shape.workgroups, y, z],
            threads: shape.threads,
            parameter: start..parameters.len(),
            starts_early: launch.starts_early,
        });
    }

    /// Completes the chain's parameters, for a block that will lie at `block`.
    pub fn seal(&mut self, block: DeviceAddress) {
        let parameters = &mut self.chain.parameters;
        for place in self.in_block.drain(..) {
            let field = &mut parameters[place..][..WORD];
            let address = block.offset(bytemuck::pod_read_unaligned(field));
            field.copy_from_slice(&address.0.to_ne_bytes());
        }
        for (index, &(place, follows)) in self.orders.iter().enumerate() {
            let leads = self.orders.get(index + 1).is_some_and(|next| next.1);
            let order = Order { follows, leads }.bits();
            place.inspect(|&place| parameters[place..][..4].copy_from_slice(&order.to_ne_bytes()));
        }
    }

    pub fn clear(&mut self) {
        self.chain.clear();
        self.block.clear();
        self.copied.clear();
        self.orders.clear();
        self.barrier();
    }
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
