//! Vulkan's C idioms as types: handles, outputs, counted arrays and `pNext` chains.

use crate::command::CommandBuffer;
use crate::descriptor::{DescriptorSet, PipelineLayout, SetLayout};
use crate::device::Pool;
use crate::image::{Image, Sampler, View};
use crate::memory::{Buffer, Memory};
use crate::pipeline::{Pipeline, ShaderModule};
use crate::sync::Semaphore;
use ash::vk::{self, TaggedStructure};
use std::ffi::{c_char, c_void};
use std::ops::Deref;
use std::ptr;
use std::sync::Arc;

/// A Vulkan handle: null, or the address of an object in an [`Arc`].
#[repr(transparent)]
pub struct Handle<T>(*const T);

impl<T> Clone for Handle<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Handle<T> {}

impl<T> Handle<T> {
    pub const NULL: Self = Self(ptr::null());

    /// A handle that keeps `object` alive until [`destroy`].
    pub fn owning(object: Arc<T>) -> Self {
        super::private_data::forget(Arc::as_ptr(&object).addr());
        Self(Arc::into_raw(object))
    }

    /// A handle to an object that its parent keeps alive.
    pub fn borrowing(object: &Arc<T>) -> Self {
        Self(Arc::as_ptr(object))
    }

    pub fn id(self) -> usize {
        self.0.addr()
    }

    /// The object, unless the handle is null.
    pub fn get<'a>(self) -> Option<&'a T> {
        // SAFETY: handles come from the application, which may only pass live ones.
        unsafe { self.0.as_ref() }
    }

    /// A reference that may outlive the call.
    pub fn share(self) -> Arc<T> {
        assert!(!self.0.is_null(), "a required handle is null");
        // SAFETY: every object lives in an `Arc`, and this one is live.
        unsafe {
            Arc::increment_strong_count(self.0);
            Arc::from_raw(self.0)
        }
    }
}

impl<T> Deref for Handle<T> {
    type Target = T;

    fn deref(&self) -> &T {
        self.get().expect("a required handle is null")
    }
}

/// A handle type of ash, as structures hold them.
pub trait RawHandle: vk::Handle {
    type Object;

    unsafe fn object(self) -> Handle<Self::Object> {
        Handle(ptr::with_exposed_provenance(self.as_raw() as usize))
    }
}

macro_rules! raw_handles {
    ($($raw:ident => $object:ty,)*) => {
        $(impl RawHandle for vk::$raw { type Object = $object; })*
    };
}

raw_handles! {
    Buffer => Buffer,
    BufferView => View,
    CommandBuffer => CommandBuffer,
    CommandPool => Pool<CommandBuffer>,
    DescriptorPool => Pool<DescriptorSet>,
    DescriptorSet => DescriptorSet,
    DescriptorSetLayout => SetLayout,
    DeviceMemory => Memory,
    Image => Image,
    ImageView => View,
    Pipeline => Pipeline,
    PipelineLayout => PipelineLayout,
    Sampler => Sampler,
    Semaphore => Semaphore,
    ShaderModule => ShaderModule,
}

/// The entry point that creates an object whose create info changes nothing.
pub fn create_default<T: Default>(
    _device: Unused,
    _info: Unused,
    _allocator: Unused,
    out: Out<Handle<T>>,
) -> vk::Result {
    out.create(T::default())
}

/// The entry point that destroys a child of the device.
pub unsafe fn destroy<T>(_device: Unused, object: Handle<T>) {
    destroy_root(object);
}

/// The entry point that destroys an instance or a device.
pub unsafe fn destroy_root<T>(object: Handle<T>) {
    if !object.0.is_null() {
        drop(Arc::from_raw(object.0));
    }
}

/// The entry point that returns command buffers or descriptor sets to their pool.
pub unsafe fn free<T>(
    _device: Unused,
    pool: &Pool<T>,
    count: u32,
    members: *const Handle<T>,
) -> vk::Result {
    slice(members, count).iter().for_each(|member| pool.remove(member.id()));
    vk::Result::SUCCESS
}

/// A parameter that the driver does not read.
pub type Unused = std::mem::MaybeUninit<usize>;

/// A place for a result. What it holds before is not read.
#[repr(transparent)]
pub struct Out<T>(*mut T);

impl<T> Out<T> {
    pub fn set(&self, value: T) {
        // SAFETY: only the application makes an `Out`, from a pointer that it must keep valid.
        unsafe { self.0.write(value) }
    }

    /// The place at `index` of an array.
    pub unsafe fn at(&self, index: usize) -> Self {
        Self(self.0.add(index))
    }
}

impl<T> Out<Handle<T>> {
    pub fn create(&self, object: T) -> vk::Result {
        self.set(Handle::owning(Arc::new(object)));
        vk::Result::SUCCESS
    }

    pub fn allocate(&self, pool: &Pool<T>, object: T) {
        let object = Arc::new(object);
        super::private_data::forget(Arc::as_ptr(&object).addr());
        self.set(Handle::borrowing(&object));
        pool.insert(object);
    }
}

/// A counted array, whose pointer may be anything when it is empty.
pub unsafe fn slice<'a, T>(start: *const T, count: impl TryInto<usize>) -> &'a [T] {
    match count.try_into() {
        Ok(count @ 1..) if !start.is_null() => std::slice::from_raw_parts(start, count),
        _ => &[],
    }
}

/// Answers a query that is made twice: for the count, then for as many items as fit.
pub unsafe fn enumerate<T, U>(
    items: &[T],
    count: &mut u32,
    out: *mut U,
    mut fill: impl FnMut(&mut U, &T),
) -> vk::Result {
    if out.is_null() {
        *count = items.len() as u32;
        return vk::Result::SUCCESS;
    }
    *count = (*count).min(items.len() as u32);
    for (index, item) in items[..*count as usize].iter().enumerate() {
        fill(&mut *out.add(index), item);
    }
    if (*count as usize) < items.len() { vk::Result::INCOMPLETE } else { vk::Result::SUCCESS }
}

/// The entry point of an enumeration that finds nothing.
pub fn enumerate_nothing(_owner: Unused, count: Out<u32>) -> vk::Result {
    count.set(0);
    vk::Result::SUCCESS
}

/// The structures of a `pNext` chain. They are `mut` only if the chain is an output.
pub unsafe fn chain(first: *const c_void) -> impl Iterator<Item = Link> {
    let link = |at: *const c_void| ptr::NonNull::new(at.cast_mut().cast()).map(Link);
    std::iter::successors(link(first), move |previous| link(previous.0.as_ref().p_next.cast()))
}

/// One structure of a chain.
#[derive(Clone, Copy)]
pub struct Link(ptr::NonNull<vk::BaseOutStructure<'static>>);

impl Link {
    pub unsafe fn get<'a, T: TaggedStructure>(self) -> Option<&'a T> {
        (self.0.as_ref().s_type == T::STRUCTURE_TYPE).then(|| self.0.cast().as_ref())
    }

    pub unsafe fn get_mut<'a, T: TaggedStructure>(self) -> Option<&'a mut T> {
        (self.0.as_ref().s_type == T::STRUCTURE_TYPE).then(|| self.0.cast().as_mut())
    }
}

/// A structure that is newer than ash, by its `sType` and the number of its 32-bit members.
#[repr(C)]
pub struct Newer<const TYPE: i32, const WORDS: usize> {
    s_type: vk::StructureType,
    p_next: *mut c_void,
    pub words: [u32; WORDS],
}

// SAFETY: each use takes the type and the number of members from the registry.
unsafe impl<const TYPE: i32, const WORDS: usize> TaggedStructure for Newer<TYPE, WORDS> {
    const STRUCTURE_TYPE: vk::StructureType = vk::StructureType::from_raw(TYPE);
}

/// The structure of type `T` in an input chain.
pub unsafe fn find<'a, T: TaggedStructure>(first: *const c_void) -> Option<&'a T> {
    chain(first).find_map(|link| link.get())
}

/// The structure of type `T` in an output chain.
pub unsafe fn find_mut<'a, T: TaggedStructure>(first: *mut c_void) -> Option<&'a mut T> {
    chain(first).find_map(|link| link.get_mut())
}

/// `text` as a fixed array with a final NUL, cut short if it must be.
pub fn c_text<const N: usize>(text: &str) -> [c_char; N] {
    let mut bytes = text.bytes().take(N - 1);
    std::array::from_fn(|_| bytes.next().unwrap_or(0) as c_char)
}
