//! Descriptor sets, held in the very form that kernels read.
//!
//! A set is one block of memory in which each binding is an array of [`llpc::abi`] descriptors. A
//! dispatch passes the address of each array, so later updates reach it and binding copies nothing.
//! An inline uniform block is a buffer descriptor followed by the bytes that it points to.

use crate::error::{Error, Result};
use crate::memory::READ_SLACK;
use ash::vk::DescriptorType as Type;
use bytemuck::{Zeroable, bytes_of};
use llpc::abi::{BufferDescriptor, ImageDescriptor, SamplerDescriptor, ViewDescriptor};
use std::mem::offset_of;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

const WORD: usize = size_of::<u32>();
const INLINE_HEADER: usize = size_of::<BufferDescriptor>();

/// One binding of a layout.
#[derive(Debug, Clone)]
pub struct Binding {
    pub number: u32,
    pub kind: Type,
    /// Descriptors, or the bytes of an inline uniform block.
    pub count: u32,
    /// Whether each set chooses its own count, up to `count`.
    pub is_variable: bool,
    pub immutable_samplers: Vec<SamplerDescriptor>,
}

impl Binding {
    pub fn holds_buffers(&self) -> bool {
        self.is_dynamic()
            || matches!(self.kind, Type::UNIFORM_BUFFER | Type::STORAGE_BUFFER)
            || self.is_inline()
    }

    pub fn is_dynamic(&self) -> bool {
        matches!(self.kind, Type::UNIFORM_BUFFER_DYNAMIC | Type::STORAGE_BUFFER_DYNAMIC)
    }

    fn is_inline(&self) -> bool {
        self.kind == Type::INLINE_UNIFORM_BLOCK
    }

    /// The offset of an element from the start of the binding.
    fn element_offset(&self, element: u32) -> usize {
        match self.kind {
            Type::INLINE_UNIFORM_BLOCK => INLINE_HEADER + element as usize,
            _ if self.holds_buffers() => element as usize * size_of::<BufferDescriptor>(),
            _ => element as usize * size_of::<ImageDescriptor>(),
        }
    }
}

/// A binding and its place in a set.
pub struct Slot {
    pub binding: Binding,
    offset: usize,
    /// Where its dynamic offsets start among those of the set.
    pub first_dynamic: usize,
}

impl Slot {
    fn samplers(&self) -> &[u8] {
        bytemuck::cast_slice(&self.binding.immutable_samplers)
    }

    fn element_offset(&self, element: u32) -> usize {
        self.offset + self.binding.element_offset(element)
    }
}

pub struct SetLayout {
    /// In the order of their numbers.
    slots: Vec<Slot>,
    pub dynamic_count: usize,
}

impl SetLayout {
    pub fn new(mut bindings: Vec<Binding>) -> Self {
        bindings.retain(|binding| binding.count > 0);
        bindings.sort_by_key(|binding| binding.number);
        let (mut offset, mut dynamic_count) = (0, 0);
        let place = |binding: Binding| {
            let slot = Slot { binding, offset, first_dynamic: dynamic_count };
            offset = slot.element_offset(slot.binding.count).next_multiple_of(size_of::<Quad>());
            dynamic_count +=
                if slot.binding.is_dynamic() { slot.binding.count as usize } else { 0 };
            slot
        };
        Self { slots: bindings.into_iter().map(place).collect(), dynamic_count }
    }

    /// Whether sets of the two layouts are interchangeable.
    pub fn matches(&self, other: &Self) -> bool {
        let outline = |Slot { binding, .. }: &Slot| (binding.number, binding.kind, binding.count);
        let same_samplers = |(ours, theirs): (&Slot, &Slot)| ours.samplers() == theirs.samplers();
        self.slots.iter().map(outline).eq(other.slots.iter().map(outline))
            && self.slots.iter().zip(&other.slots).all(same_samplers)
    }

    pub fn slot(&self, number: u32) -> Option<&Slot> {
        self.slots_from(number).first().filter(|slot| slot.binding.number == number)
    }

    fn slots_from(&self, number: u32) -> &[Slot] {
        &self.slots[self.slots.partition_point(|slot| slot.binding.number < number)..]
    }

    /// The elements from `start` on, `step` apart. An update that overruns a binding goes on in
    /// the next.
    fn elements(&self, start: Position, step: usize) -> impl Iterator<Item = (&Slot, usize)> {
        let mut skipped = start.element;
        self.slots_from(start.binding).iter().flat_map(move |slot| {
            let first = skipped.min(slot.binding.count);
            skipped -= first;
            let elements = (first..slot.binding.count).step_by(step);
            elements.map(move |element| (slot, slot.element_offset(element)))
        })
    }
}

pub struct PipelineLayout {
    pub sets: Vec<Option<Arc<SetLayout>>>,
}

impl PipelineLayout {
    pub fn set(&self, index: u32) -> Result<&Arc<SetLayout>> {
        let set = self.sets.get(index as usize).and_then(Option::as_ref);
        set.ok_or_else(|| Error::usage(format!("the pipeline layout has no set {index}")))
    }
}

/// Where an update starts.
#[derive(Debug, Clone, Copy)]
pub struct Position {
    pub binding: u32,
    pub element: u32,
}

/// What an update puts in one element.
pub enum Descriptor {
    Buffer(BufferDescriptor),
    Image(ViewDescriptor, SamplerDescriptor),
}

/// Aligned words. They are atomic because a set may be updated while other parts of it are in use.
#[derive(Default)]
#[repr(C, align(16))]
struct Quad([AtomicU32; 4]);

pub struct DescriptorSet {
    pub layout: Arc<SetLayout>,
    storage: Vec<Quad>,
}

impl DescriptorSet {
    /// A set of null descriptors. `variable_count` sizes a last binding that is variable.
    pub fn new(layout: Arc<SetLayout>, variable_count: u32) -> Result<Self> {
        let count = |Binding { is_variable, count, .. }: &Binding| match is_variable {
            true => variable_count.min(*count),
            false => *count,
        };
        let bytes = layout.slots.last().map_or(0, |slot| slot.element_offset(count(&slot.binding)));
        let quads = (bytes + READ_SLACK).div_ceil(size_of::<Quad>());
        let mut storage = Vec::new();
        storage.try_reserve_exact(quads).map_err(Error::host)?;
        storage.resize_with(quads, Quad::default);

        let set = Self { layout, storage };
        for slot in &set.layout.slots {
            set.initialize(slot, count(&slot.binding));
        }
        Ok(set)
    }

    fn initialize(&self, slot: &Slot, count: u32) {
        if slot.binding.is_inline() {
            let address = self.address(slot) + INLINE_HEADER as u64;
            let header = BufferDescriptor { address, range: count, ..Zeroable::zeroed() };
            self.store(slot.offset, bytes_of(&header));
        }
        for (element, sampler) in (0..count).zip(&slot.binding.immutable_samplers) {
            let offset = slot.element_offset(element) + offset_of!(ImageDescriptor, sampler);
            self.store(offset, bytes_of(sampler));
        }
    }

    /// The address of a binding's array.
    pub fn address(&self, slot: &Slot) -> u64 {
        (self.storage.as_ptr().expose_provenance() + slot.offset) as u64
    }

    /// A binding's array as it is now.
    pub fn contents(&self, slot: &Slot) -> impl Iterator<Item = u64> {
        let offsets = (slot.offset..slot.element_offset(slot.binding.count)).step_by(2 * WORD);
        offsets.map(|at| self.load_pair(at))
    }

    /// Where the image views of a binding point now.
    pub fn view_addresses(&self, slot: &Slot) -> impl Iterator<Item = u64> + Clone {
        let end = slot.element_offset(slot.binding.count).min(size_of_val(&self.storage[..]));
        let first = slot.offset + offset_of!(ImageDescriptor, view.address);
        (first..end).step_by(size_of::<ImageDescriptor>()).map(|at| self.load_pair(at))
    }

    fn load_pair(&self, offset: usize) -> u64 {
        u64::from(self.load(offset)) | u64::from(self.load(offset + WORD)) << 32
    }

    /// Writes `count` elements. `descriptor` makes each from its index and its binding.
    pub fn write(
        &self,
        start: Position,
        count: u32,
        descriptor: impl Fn(usize, &Binding) -> Descriptor,
    ) {
        for (index, (slot, offset)) in self.layout.elements(start, 1).take(count as _).enumerate() {
            match descriptor(index, &slot.binding) {
                Descriptor::Buffer(buffer) => self.store(offset, bytes_of(&buffer)),
                Descriptor::Image(view, sampler) => {
                    let image = ImageDescriptor { view, sampler };
                    self.store(offset, &bytes_of(&image)[..writable_bytes(&slot.binding)]);
                }
            }
        }
    }

    /// Writes the bytes of inline uniform blocks.
    pub fn write_inline(&self, start: Position, bytes: &[u8]) {
        for ((_, offset), word) in self.layout.elements(start, WORD).zip(bytes.chunks(WORD)) {
            self.store(offset, word);
        }
    }

    pub fn copy(&self, start: Position, source: &Self, source_start: Position, count: u32) {
        let is_inline =
            self.layout.slot(start.binding).is_some_and(|slot| slot.binding.is_inline());
        let step = if is_inline { WORD } else { 1 };
        let pairs =
            self.layout.elements(start, step).zip(source.layout.elements(source_start, step));
        for ((slot, to), (_, from)) in pairs.take(count as usize / step) {
            for at in (0..writable_bytes(&slot.binding)).step_by(WORD) {
                self.word(to + at).store(source.load(from + at), Relaxed);
            }
        }
    }

    fn store(&self, offset: usize, bytes: &[u8]) {
        for (index, &word) in bytes.as_chunks().0.iter().enumerate() {
            self.word(offset + index * WORD).store(u32::from_ne_bytes(word), Relaxed);
        }
    }

    fn load(&self, offset: usize) -> u32 {
        self.word(offset).load(Relaxed)
    }

    fn word(&self, offset: usize) -> &AtomicU32 {
        &self.storage[offset / size_of::<Quad>()].0[offset % size_of::<Quad>() / WORD]
    }
}

/// How much of an element an update changes: an immutable sampler stays.
fn writable_bytes(binding: &Binding) -> usize {
    match binding.kind {
        Type::INLINE_UNIFORM_BLOCK => WORD,
        _ if binding.immutable_samplers.is_empty() => binding.element_offset(1),
        _ => offset_of!(ImageDescriptor, sampler),
    }
}
