//! Owns the Vulkan objects of one job, and submits its commands.

use super::Device;
use anyhow::{Context, Result};
use ash::prelude::VkResult;
use ash::vk;
use std::cell::RefCell;
use std::marker::PhantomData;

/// The `ash::Device` method that destroys a `T`.
pub type Destroy<T> = unsafe fn(&ash::Device, T, Option<&vk::AllocationCallbacks<'_>>);

type Destructor = Box<dyn FnOnce(&ash::Device)>;

/// Destroys what it owns when it is dropped, newest first.
pub struct Scope<'d> {
    /// The device.
    pub device: &'d Device,
    destructors: RefCell<Vec<Destructor>>,
}

/// A mapped buffer.
pub struct Buffer<'s> {
    /// The handle.
    pub raw: vk::Buffer,
    /// The device address.
    pub address: u64,
    mapping: *const [u8],
    scope: PhantomData<&'s ()>,
}

impl Buffer<'_> {
    /// A copy of the contents.
    pub fn read(&self) -> Vec<u8> {
        // SAFETY: the scope keeps the mapping, and the device is idle outside `Scope::submit`.
        unsafe { &*self.mapping }.to_vec()
    }
}

impl<'d> Scope<'d> {
    pub(super) fn new(device: &'d Device) -> Self {
        Self { device, destructors: RefCell::default() }
    }

    /// Takes over an object that was just created.
    ///
    /// # Safety
    /// It must belong to this device, and nothing else may destroy it.
    pub unsafe fn own<T: Copy + 'static>(
        &self,
        object: VkResult<T>,
        destroy: Destroy<T>,
    ) -> VkResult<T> {
        let object = object?;
        // SAFETY: by the caller's promise, and `submit` has waited for every use.
        let destructor = move |device: &ash::Device| unsafe { destroy(device, object, None) };
        self.destructors.borrow_mut().push(Box::new(destructor));
        Ok(object)
    }

    /// Allocates the best memory that meets `requirements` and has `needed`.
    pub(super) fn memory(
        &self,
        requirements: vk::MemoryRequirements,
        needed: vk::MemoryPropertyFlags,
    ) -> Result<vk::DeviceMemory> {
        let allocate = |index| {
            let mut flags = vk::MemoryAllocateFlagsInfo::default()
                .flags(vk::MemoryAllocateFlags::DEVICE_ADDRESS);
            let info = vk::MemoryAllocateInfo::default()
                .allocation_size(requirements.size)
                .memory_type_index(index)
                .push_next(&mut flags);
            // SAFETY: `info` is complete, and the memory is new.
            unsafe {
                self.own(self.device.raw.allocate_memory(&info, None), ash::Device::free_memory)
            }
        };
        (self.device.memory_types(requirements.memory_type_bits, needed).into_iter())
            .find_map(|index| allocate(index).ok())
            .with_context(|| format!("the device has no room for {} bytes", requirements.size))
    }

    /// A buffer that starts with `contents`.
    pub fn buffer(&self, contents: &[u8]) -> Result<Buffer<'_>> {
        self.buffer_in(Default::default(), Default::default(), contents)
    }

    /// The same, but also for the views of `format` that the device offers.
    pub fn texel_buffer(&self, contents: &[u8], format: vk::Format) -> Result<Buffer<'_>> {
        use vk::{BufferUsageFlags as Usage, FormatFeatureFlags as Can};
        let can = self.device.adapter.format_properties(format).buffer_features;
        let usages = [
            (Can::UNIFORM_TEXEL_BUFFER, Usage::UNIFORM_TEXEL_BUFFER),
            (Can::STORAGE_TEXEL_BUFFER, Usage::STORAGE_TEXEL_BUFFER),
        ];
        let offered = usages.into_iter().filter(|&(needed, _)| can.contains(needed));
        self.buffer_in(
            Default::default(),
            offered.fold(Usage::empty(), |all, (_, one)| all | one),
            contents,
        )
    }

    /// The same as [`Buffer::read`], but far quicker for a large buffer in a GPU's own memory.
    pub fn download(&self, buffer: &Buffer<'_>) -> Result<Vec<u8>> {
        let size = buffer.mapping.len();
        let copy = self.buffer_in(
            vk::MemoryPropertyFlags::HOST_CACHED,
            Default::default(),
            &vec![0; size],
        )?;
        self.submit(|commands| {
            let whole = [vk::BufferCopy::default().size(size.max(1) as u64)];
            // SAFETY: `commands` is recording, and both buffers have this size.
            unsafe { self.device.raw.cmd_copy_buffer(commands, buffer.raw, copy.raw, &whole) };
            Ok(())
        })?;
        Ok(copy.read())
    }

    fn buffer_in(
        &self,
        kind: vk::MemoryPropertyFlags,
        more: vk::BufferUsageFlags,
        contents: &[u8],
    ) -> Result<Buffer<'_>> {
        use vk::BufferUsageFlags as Usage;
        let usage = Usage::TRANSFER_SRC
            | Usage::TRANSFER_DST
            | Usage::UNIFORM_BUFFER
            | Usage::STORAGE_BUFFER
            | more
            | Usage::VERTEX_BUFFER
            | Usage::INDEX_BUFFER
            | Usage::SHADER_DEVICE_ADDRESS;
        let info = vk::BufferCreateInfo::default().size(contents.len().max(1) as u64).usage(usage);
        let mappable =
            kind | vk::MemoryPropertyFlags::HOST_VISIBLE | vk::MemoryPropertyFlags::HOST_COHERENT;
        let device = &self.device.raw;
        // SAFETY: the objects are new, and the mapping is at least as long as `contents`.
        unsafe {
            let raw = self.own(device.create_buffer(&info, None), ash::Device::destroy_buffer)?;
            let memory = self.memory(device.get_buffer_memory_requirements(raw), mappable)?;
            device.bind_buffer_memory(raw, memory, 0)?;
            let start = device.map_memory(memory, 0, vk::WHOLE_SIZE, Default::default())?.cast();
            std::ptr::copy_nonoverlapping(contents.as_ptr(), start, contents.len());
            let info = vk::BufferDeviceAddressInfo::default().buffer(raw);
            Ok(Buffer {
                raw,
                address: device.get_buffer_device_address(&info),
                mapping: std::ptr::slice_from_raw_parts(start, contents.len()),
                scope: PhantomData,
            })
        }
    }

    /// Records commands, runs them, and waits until the host can read their results.
    pub fn submit(&self, record: impl FnOnce(vk::CommandBuffer) -> Result<()>) -> Result<()> {
        let Device { raw: device, queue, queue_family, .. } = self.device;
        let info = vk::CommandPoolCreateInfo::default().queue_family_index(*queue_family);
        // SAFETY: the objects are new, and outlive the wait.
        unsafe {
            let pool = device.create_command_pool(&info, None);
            let pool = self.own(pool, ash::Device::destroy_command_pool)?;
            let info = vk::CommandBufferAllocateInfo::default().command_pool(pool);
            let commands = device.allocate_command_buffers(&info.command_buffer_count(1))?;
            device.begin_command_buffer(commands[0], &Default::default())?;
            record(commands[0])?;
            self.barrier(commands[0]);
            device.end_command_buffer(commands[0])?;
            let submission = vk::SubmitInfo::default().command_buffers(&commands);
            device.queue_submit(*queue, &[submission], vk::Fence::null())?;
            Ok(device.queue_wait_idle(*queue)?)
        }
    }

    /// Makes all earlier writes visible to all later commands and to the host.
    pub fn barrier(&self, commands: vk::CommandBuffer) {
        use vk::{AccessFlags as Access, PipelineStageFlags as Stage};
        let barrier = vk::MemoryBarrier::default()
            .src_access_mask(Access::MEMORY_WRITE)
            .dst_access_mask(Access::MEMORY_READ | Access::MEMORY_WRITE | Access::HOST_READ);
        // SAFETY: `commands` is recording.
        unsafe {
            self.device.raw.cmd_pipeline_barrier(
                commands,
                Stage::ALL_COMMANDS,
                Stage::ALL_COMMANDS | Stage::HOST,
                vk::DependencyFlags::empty(),
                &[barrier],
                &[],
                &[],
            );
        }
    }
}

impl Drop for Scope<'_> {
    fn drop(&mut self) {
        self.destructors.take().into_iter().rev().for_each(|destroy| destroy(&self.device.raw));
    }
}
