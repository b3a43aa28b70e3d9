//! Vulkan's handles. Each is null, or the address of an object in an [`Arc`].

use super::descriptor::Template;
use super::entry::Argument;
use super::ffi::{Out, slice};
use super::private_data::{self, Slot};
use crate::command::{CommandBuffer, Shared};
use crate::descriptor::{DescriptorSet, PipelineLayout, SetLayout};
use crate::image::{Image, Sampler, View};
use crate::instance::{Instance, LogicalDevice, PhysicalDevice};
use crate::memory::{Buffer, Memory};
use crate::pipeline::{Pipeline, PipelineCache, ShaderModule};
use crate::pool::Pool;
use crate::query::QueryPool;
use crate::queue::Queue;
use crate::sync::{Event, Fence, Semaphore};
use ash::vk;
use std::marker::PhantomData;
use std::ops::Deref;
use std::ptr;
use std::sync::Arc;

/// A handle that is null, or whose object lives for `'a`.
pub struct Handle<'a, T>(*const T, PhantomData<&'a T>);

impl<'a, T> Handle<'a, T> {
    pub fn id(&self) -> usize {
        self.0.addr()
    }

    /// The object, unless the handle is null.
    pub fn get(&self) -> Option<&'a T> {
        // SAFETY: whoever made the handle promised that.
        unsafe { self.0.as_ref() }
    }

    fn required(&self) -> &'a T {
        self.get().expect("a required handle is null")
    }

    /// A reference that may outlive the call.
    pub fn share(&self) -> Arc<T> {
        self.required();
        // SAFETY: every object lives in an `Arc`, and this one is live.
        unsafe {
            Arc::increment_strong_count(self.0);
            Arc::from_raw(self.0)
        }
    }

    /// The object as a command names it.
    pub fn shared(&self) -> Shared<T> {
        Shared(self.share())
    }
}

impl<T> Deref for Handle<'_, T> {
    type Target = T;

    fn deref(&self) -> &T {
        self.required()
    }
}

/// A handle type of ash.
pub trait RawHandle: vk::Handle + Copy {
    type Object;

    /// A handle that keeps `object` alive until [`destroy`].
    fn owning(object: Arc<Self::Object>) -> Self {
        private_data::forget(Arc::as_ptr(&object).addr());
        Self::from_raw(Arc::into_raw(object).expose_provenance() as u64)
    }

    /// A handle to an object that its parent keeps alive.
    fn borrowing(object: &Arc<Self::Object>) -> Self {
        Self::from_raw(Arc::as_ptr(object).expose_provenance() as u64)
    }

    /// A handle to a new member of `pool`.
    fn pooled(pool: &Pool<Self::Object>, object: Self::Object) -> Self {
        let object = Arc::new(object);
        private_data::forget(Arc::as_ptr(&object).addr());
        let handle = Self::borrowing(&object);
        pool.insert(object);
        handle
    }

    /// # Safety
    /// The handle must be null, or its object live for `'a`.
    unsafe fn object<'a>(self) -> Handle<'a, Self::Object> {
        Handle(ptr::with_exposed_provenance(self.as_raw() as usize), PhantomData)
    }
}

macro_rules! raw_handles {
    ($($raw:ident => $object:ty,)*) => {$(
        impl RawHandle for vk::$raw {
            type Object = $object;
        }

        impl Argument<vk::$raw> for Handle<'_, $object> {
            unsafe fn from_raw(raw: vk::$raw) -> Self {
                raw.object()
            }
        }

        impl Argument<vk::$raw> for &$object {
            unsafe fn from_raw(raw: vk::$raw) -> Self {
                raw.object().required()
            }
        }
    )*};
}

raw_handles! {
    Buffer => Buffer,
    BufferView => View,
    CommandBuffer => CommandBuffer,
    CommandPool => Pool<CommandBuffer>,
    DescriptorPool => Pool<DescriptorSet>,
    DescriptorSet => DescriptorSet,
    DescriptorSetLayout => SetLayout,
    DescriptorUpdateTemplate => Template,
    Device => LogicalDevice,
    DeviceMemory => Memory,
    Event => Event,
    Fence => Fence,
    Image => Image,
    ImageView => View,
    Instance => Instance,
    PhysicalDevice => PhysicalDevice,
    Pipeline => Pipeline,
    PipelineCache => PipelineCache,
    PipelineLayout => PipelineLayout,
    PrivateDataSlot => Slot,
    QueryPool => QueryPool,
    Queue => Queue,
    Sampler => Sampler,
    Semaphore => Semaphore,
    ShaderModule => ShaderModule,
}

impl<H: RawHandle> Out<'_, H> {
    pub fn create(self, object: H::Object) -> vk::Result {
        self.set(H::owning(Arc::new(object)));
        vk::Result::SUCCESS
    }
}

/// An array for new handles, all null to begin with.
pub unsafe fn null_handles<'a, H: vk::Handle>(first: *mut H, count: u32) -> &'a mut [H] {
    let count @ 1.. = count as usize else { return &mut [] };
    (0..count).for_each(|index| first.add(index).write(H::from_raw(0)));
    std::slice::from_raw_parts_mut(first, count)
}

/// The entry point that creates an object whose create info changes nothing.
pub fn create_default<H: RawHandle<Object: Default>>(out: Out<'_, H>) -> vk::Result {
    out.create(Default::default())
}

/// The entry point that destroys an object. Its handle must come from [`RawHandle::owning`].
pub unsafe fn destroy<T>(object: Handle<'_, T>) {
    if !object.0.is_null() {
        drop(Arc::from_raw(object.0));
    }
}

/// The entry point that returns command buffers or descriptor sets to their pool.
pub unsafe fn free<H: RawHandle>(pool: &Pool<H::Object>, count: u32, members: *const H) {
    slice(members, count).iter().for_each(|member| pool.remove(member.as_raw() as usize));
}
