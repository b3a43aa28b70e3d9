//! Descriptor sets, held in the very form that kernels read.
//!
//! A set is one block of the host's memory, in which each binding is an array of descriptors. A
//! dispatch names the place of each array, so later updates reach it and binding copies nothing.
//! An inline uniform block is a buffer descriptor followed by the bytes that it points to. A mutable
//! binding is an array of buffers and then an array of images, so neither is ever read as the other.
//!
//! Kernels trust every descriptor. So an update reaches only elements of its own [`Form`] that the
//! set has, and whatever has not been written is null.

use crate::device::Description;
use crate::error::{Error, Result};
use crate::memory::DeviceAddress;
use ash::vk::DescriptorType as Type;
use bytemuck::{Pod, Zeroable, bytes_of};
use llpc::abi::{BUFFER_ALIGNMENT, BufferDescriptor, ImageDescriptor};
use llpc::{Resource, ResourceKind};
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
    pub immutable_samplers: Vec<Description>,
}

/// What the elements of a binding hold.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Form {
    Buffer,
    /// A [`DynamicDescriptor`].
    DynamicBuffer,
    /// Bytes, behind one buffer descriptor that no update reaches.
    Inline,
    /// A view, a sampler or both.
    Image,
    /// A buffer and an image, of which the last update chose one.
    Mutable,
}

impl Form {
    pub fn of(kind: Type) -> Self {
        match kind {
            Type::UNIFORM_BUFFER | Type::STORAGE_BUFFER => Self::Buffer,
            Type::UNIFORM_BUFFER_DYNAMIC | Type::STORAGE_BUFFER_DYNAMIC => Self::DynamicBuffer,
            Type::INLINE_UNIFORM_BLOCK => Self::Inline,
            Type::MUTABLE_EXT => Self::Mutable,
            _ => Self::Image,
        }
    }

    /// Whether a binding of this form takes updates of the other.
    pub fn holds(self, other: Self) -> bool {
        self == other || (self == Self::Mutable && matches!(other, Self::Buffer | Self::Image))
    }

    /// The bytes from the start of an array to an element.
    fn offset(self, element: u32) -> usize {
        match self {
            Self::Inline => INLINE_HEADER + element as usize,
            Self::Buffer | Self::DynamicBuffer => element as usize * size_of::<BufferDescriptor>(),
            Self::Image => element as usize * size_of::<ImageDescriptor>(),
            Self::Mutable => Self::Buffer.offset(element) + Self::Image.offset(element),
        }
    }

    /// The elements that an update changes at a time.
    fn step(self) -> usize {
        if self == Self::Inline { WORD } else { 1 }
    }
}

impl Binding {
    pub fn form(&self) -> Form {
        Form::of(self.kind)
    }

    fn count_in_set(&self, variable_count: u32) -> u32 {
        if self.is_variable { variable_count.min(self.count) } else { self.count }
    }

    /// The form of its descriptors for a resource, if it has any that the resource can read.
    fn form_for(&self, resource: ResourceKind) -> Option<Form> {
        match self.form() {
            Form::Mutable => Some(if resource.is_buffer() { Form::Buffer } else { Form::Image }),
            form => ((form != Form::Image) == resource.is_buffer()).then_some(form),
        }
    }
}

/// A buffer descriptor that still lacks its dynamic offset. Kernels never read one.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct DynamicDescriptor {
    address: u64,
    range: u32,
    /// The largest offset that leaves all of the range in the buffer.
    headroom: u32,
}

impl DynamicDescriptor {
    pub fn resolve(self, offset: u32) -> BufferDescriptor {
        let range = self.range.saturating_sub(offset.saturating_sub(self.headroom));
        let address = if range == 0 { 0 } else { self.address + u64::from(offset) };
        BufferDescriptor { address, range, reserved: 0 }
    }
}

/// A binding and its place in a set.
pub struct Slot {
    pub binding: Binding,
    /// In bytes.
    offset: usize,
    /// Where its dynamic offsets start among those of the set.
    pub first_dynamic: usize,
}

impl Slot {
    fn element_offset(&self, element: u32) -> usize {
        self.offset + self.binding.form().offset(element)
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
        // Only the end of a set can be left out.
        bindings.iter_mut().rev().skip(1).for_each(|binding| binding.is_variable = false);
        let (mut offset, mut dynamic_count) = (0, 0);
        let place = |binding: Binding| {
            let slot = Slot { binding, offset, first_dynamic: dynamic_count };
            offset =
                slot.element_offset(slot.binding.count).next_multiple_of(BUFFER_ALIGNMENT as usize);
            dynamic_count += if slot.binding.form() == Form::DynamicBuffer {
                slot.binding.count as usize
            } else {
                0
            };
            slot
        };
        Self { slots: bindings.into_iter().map(place).collect(), dynamic_count }
    }

    /// Whether sets of the two layouts are interchangeable.
    pub fn matches(&self, other: &Self) -> bool {
        let outline = |Slot { binding, .. }: &Slot| (binding.number, binding.kind, binding.count);
        let same_samplers = |(ours, theirs): (&Slot, &Slot)| {
            ours.binding.immutable_samplers == theirs.binding.immutable_samplers
        };
        self.slots.iter().map(outline).eq(other.slots.iter().map(outline))
            && self.slots.iter().zip(&other.slots).all(same_samplers)
    }

    /// The slot that has descriptors for `resource`, and their form.
    #[inline]
    pub fn slot_for(&self, resource: &Resource) -> Option<(&Slot, Form)> {
        let slot = self.slot(resource.binding)?;
        Some((slot, slot.binding.form_for(resource.kind)?))
    }

    pub fn slot(&self, number: u32) -> Option<&Slot> {
        self.slots_from(number).first().filter(|slot| slot.binding.number == number)
    }

    fn slots_from(&self, number: u32) -> &[Slot] {
        match self.slots.get(number as usize..) {
            // Most layouts have no gaps.
            Some(rest @ [first, ..]) if first.binding.number == number => rest,
            _ => &self.slots[self.slots.partition_point(|slot| slot.binding.number < number)..],
        }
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
    /// With the bytes of the buffer that lie beyond the range.
    Buffer(BufferDescriptor, u64),
    Image {
        view: Description,
        sampler: Description,
    },
}

/// Is aligned so that its reference count, which each binding changes, has a cache line of its own.
#[repr(align(64))]
pub struct DescriptorSet {
    pub layout: Arc<SetLayout>,
    variable_count: u32,
    /// They are atomic because a set may be updated while other parts are in use.
    words: Vec<AtomicU32>,
}

impl DescriptorSet {
    /// A set of null descriptors. `variable_count` sizes a last binding that is variable.
    pub fn new(layout: Arc<SetLayout>, variable_count: u32) -> Result<Self> {
        let end = |slot: &Slot| slot.element_offset(slot.binding.count_in_set(variable_count));
        let (count, mut words) = (layout.slots.last().map_or(0, end).div_ceil(WORD), Vec::new());
        words.try_reserve_exact(count).map_err(Error::host)?;
        words.resize_with(count, AtomicU32::default);
        let set = Self { layout, variable_count, words };
        set.layout.slots.iter().for_each(|slot| set.initialize(slot, set.count(slot)));
        Ok(set)
    }

    /// Where the CPU device's code finds the byte at `offset`.
    pub fn address(&self, offset: usize) -> DeviceAddress {
        DeviceAddress((self.words.as_ptr().expose_provenance() + offset) as u64)
    }

    /// The elements that this set has of a binding.
    fn count(&self, slot: &Slot) -> u32 {
        slot.binding.count_in_set(self.variable_count)
    }

    /// Where a binding's array of descriptors of `form` starts.
    pub fn array(&self, slot: &Slot, form: Form) -> usize {
        match (slot.binding.form(), form) {
            (Form::Mutable, Form::Image) => slot.offset + Form::Buffer.offset(self.count(slot)),
            _ => slot.offset,
        }
    }

    /// The descriptors in a binding's array.
    pub fn descriptor_count(&self, slot: &Slot) -> u32 {
        if slot.binding.form() == Form::Inline { 1 } else { self.count(slot) }
    }

    /// The elements from `start` on, and their offsets. An update that overruns a binding goes on
    /// in the next, as long as that holds the same form.
    fn elements(&self, start: Position, form: Form) -> impl Iterator<Item = (&Binding, usize)> {
        let mut slots = self.layout.slots_from(start.binding).iter();
        let (mut slot, mut element) = (slots.next(), start.element);
        std::iter::from_fn(
            #[inline(always)]
            move || {
                loop {
                    let current = slot.filter(|slot| slot.binding.form().holds(form))?;
                    let Some(beyond) = element.checked_sub(self.count(current)) else {
                        let offset = self.array(current, form) + form.offset(element);
                        element += form.step() as u32;
                        return Some((&current.binding, offset));
                    };
                    (slot, element) = (slots.next(), beyond);
                }
            },
        )
    }

    fn initialize(&self, slot: &Slot, count: u32) {
        if slot.binding.form() == Form::Inline {
            let address = self.address(slot.offset + INLINE_HEADER).0;
            let header = BufferDescriptor { address, range: count, ..Zeroable::zeroed() };
            self.store(slot.offset, bytes_of(&header));
        }
        for (element, sampler) in (0..count).zip(&slot.binding.immutable_samplers) {
            let offset = slot.element_offset(element) + size_of::<Description>();
            self.store(offset, bytes_of(sampler));
        }
    }

    /// A binding's array as it is now.
    pub fn contents(&self, slot: &Slot, form: Form) -> impl Iterator<Item = u64> {
        self.read(self.array(slot, form), form.offset(self.count(slot)))
    }

    /// The bytes that `descriptor`, which lies at `offset`, points to if it heads an inline uniform block.
    pub fn inline_block(
        &self,
        offset: usize,
        descriptor: BufferDescriptor,
    ) -> Option<impl Iterator<Item = u32>> {
        let start = offset + INLINE_HEADER;
        (descriptor.address == self.address(start).0).then_some(())?;
        let words = self.words.get(start / WORD..)?;
        Some(words.get(..descriptor.range as usize / WORD)?.iter().map(|word| word.load(Relaxed)))
    }

    /// Brings the start of the set into this core's cache. Another core has just written it, and
    /// the misses of a loop that does nothing else overlap.
    pub fn fetch(&self) {
        const LINE_WORDS: usize = 64 / WORD;
        let lines = self.words.iter().step_by(LINE_WORDS).take(4);
        lines.for_each(|word| _ = std::hint::black_box(word.load(Relaxed)));
    }

    /// The descriptors in `bytes` from `offset`, as they are now.
    pub fn read(&self, offset: usize, bytes: usize) -> impl Iterator<Item = u64> {
        let (pairs, _) = self.words(offset, bytes).as_chunks();
        pairs
            .iter()
            .map(|[low, high]| u64::from(low.load(Relaxed)) | u64::from(high.load(Relaxed)) << 32)
    }

    /// Writes `count` elements of type `kind`. `descriptor` makes each from its index and binding.
    pub fn write(
        &self,
        start: Position,
        kind: Type,
        count: u32,
        descriptor: impl Fn(usize, &Binding) -> Descriptor,
    ) {
        let (form, mut written) = (Form::of(kind), 0);
        if form == Form::Mutable {
            return warn_if_cut(start, 0, count as usize);
        }
        for (binding, offset) in self.elements(start, form).take(count as usize) {
            let store = |bytes: &[u8]| store(&self.words[offset / WORD..], bytes);
            match descriptor(written, binding) {
                Descriptor::Buffer(BufferDescriptor { address, range, .. }, beyond)
                    if form == Form::DynamicBuffer =>
                {
                    let headroom = beyond.try_into().unwrap_or(u32::MAX);
                    store(bytes_of(&DynamicDescriptor { address, range, headroom }));
                }
                Descriptor::Buffer(buffer, _) => store(bytes_of(&buffer)),
                Descriptor::Image { view, sampler } => {
                    store(&bytes_of(&[view, sampler])[..writable_bytes(binding, form)])
                }
            }
            written += 1;
        }
        warn_if_cut(start, written, count as usize);
    }

    /// Writes the bytes of inline uniform blocks.
    pub fn write_inline(&self, start: Position, bytes: &[u8]) {
        let words = self.elements(start, Form::Inline).zip(bytes.chunks(WORD));
        let written = words.map(|((_, offset), word)| self.store(offset, word)).count();
        warn_if_cut(start, written * WORD, bytes.len());
    }

    pub fn copy(&self, start: Position, source: &Self, source_start: Position, count: u32) {
        let form_at = |set: &Self, at: Position| {
            set.layout.slots_from(at.binding).first().map_or(Form::Buffer, |it| it.binding.form())
        };
        let copy = |form| self.copy_as(form, start, source, source_start, count);
        match (form_at(self, start), form_at(source, source_start)) {
            (Form::Mutable, Form::Mutable) => {
                [Form::Buffer, Form::Image].into_iter().for_each(copy)
            }
            (Form::Mutable, form) | (form, _) => copy(form),
        }
    }

    fn copy_as(
        &self,
        form: Form,
        start: Position,
        source: &Self,
        source_start: Position,
        count: u32,
    ) {
        let pairs = self.elements(start, form).zip(source.elements(source_start, form));
        let mut copied = 0;
        for ((binding, to), (_, from)) in pairs.take(count as usize / form.step()) {
            let bytes = writable_bytes(binding, form);
            for (to, from) in self.words(to, bytes).iter().zip(source.words(from, bytes)) {
                to.store(from.load(Relaxed), Relaxed);
            }
            copied += form.step();
        }
        warn_if_cut(start, copied, count as usize);
    }

    fn store(&self, offset: usize, bytes: &[u8]) {
        store(self.words(offset, bytes.len()), bytes)
    }

    fn words(&self, offset: usize, bytes: usize) -> &[AtomicU32] {
        &self.words[offset / WORD..][..bytes / WORD]
    }
}

/// Programs write the same descriptors for each frame, and a store would take their cache line from
/// the thread that reads them.
fn store(words: &[AtomicU32], bytes: &[u8]) {
    for (word, value) in
        words.iter().zip(bytes.as_chunks().0.iter().copied().map(u32::from_ne_bytes))
    {
        if word.load(Relaxed) != value {
            word.store(value, Relaxed);
        }
    }
}

fn warn_if_cut(Position { binding, .. }: Position, done: usize, asked: usize) {
    if done < asked {
        log::warn!(
            "binding {binding} has only {done} of the {asked} elements that an update names, of their type"
        );
    }
}

/// How much of an element an update changes: an immutable sampler stays.
fn writable_bytes(binding: &Binding, form: Form) -> usize {
    match form {
        Form::Inline => WORD,
        _ if binding.immutable_samplers.is_empty() => form.offset(1),
        _ => size_of::<Description>(),
    }
}
