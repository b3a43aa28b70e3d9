//! Runs PTX in Vulkan command buffers, through `VK_NVX_binary_import`.

use super::{c_name, refused};
use crate::abi::BufferDescriptor;
use crate::backend::{Target, nvptx};
use crate::model::{Compiled, Launch, Placement, Resource};
use crate::{Error, Result};
use ash::nvx::binary_import;
use ash::vk;
use std::ffi::CStr;
use std::ptr::null;

/// The extension gives a thread a fixed stack, and a kernel that needs more loses the device. On
/// driver 580, 12 KiB ran and 15 KiB did not.
const MAX_PRIVATE_BYTES: u32 = 12 << 10;

/// An open NVIDIA device.
#[derive(Clone)]
pub struct NvidiaDevice {
    functions: binary_import::Device,
    id: u32,
    /// How many a dispatch has to keep busy before each thread may run several invocations.
    pub multiprocessors: u32,
}

/// What a dispatch binds to one of [`Reflection::resources`](crate::Reflection::resources).
#[derive(Debug, Clone, Copy)]
pub enum Argument {
    /// A uniform or storage buffer that is not an array.
    Buffer(BufferDescriptor),
    /// For any other resource, the device address of its array of [descriptors](crate::abi),
    /// aligned as a buffer's.
    Table(u64),
}

/// Code for the `nvptx` target, loaded on a device. Dropping it frees the code.
///
/// ```no_run
/// use llpc::device::{Argument, NvidiaDevice, NvidiaPipeline};
/// # fn record(
/// #     gpu: &NvidiaDevice, commands: ash::vk::CommandBuffer, spirv: &[u8], address: u64,
/// # ) -> llpc::Result<NvidiaPipeline> {
/// let compiled = llpc::compile(&llpc::ComputePipeline::new(spirv, gpu.target()))?;
/// let buffer = llpc::abi::BufferDescriptor { address, range: 4096, reserved: 0 };
/// // SAFETY: the buffer and the pipeline are kept until the commands have run.
/// let pipeline = unsafe { NvidiaPipeline::new(gpu, &compiled) }?;
/// unsafe { pipeline.dispatch(commands, &[Argument::Buffer(buffer)], &[], [16, 1, 1]) }?;
/// # Ok(pipeline) }
/// ```
pub struct NvidiaPipeline {
    device: NvidiaDevice,
    module: vk::CuModuleNVX,
    launch: Launch,
    /// In the order of `launch`.
    kernels: Vec<vk::CuFunctionNVX>,
    resources: Vec<Resource>,
}

impl NvidiaDevice {
    /// NVIDIA's `vendorID`.
    pub const VENDOR: u32 = 0x10de;

    /// The extension to enable, beside the feature `bufferDeviceAddress`.
    pub const EXTENSION: &CStr = binary_import::NAME;

    /// # Safety
    /// `device` must have been created from `physical` with [`Self::EXTENSION`], on an instance
    /// of Vulkan 1.1 or later, and must outlive every pipeline.
    pub unsafe fn new(
        instance: &ash::Instance,
        physical: vk::PhysicalDevice,
        device: &ash::Device,
    ) -> Self {
        let mut units = vk::PhysicalDeviceShaderSMBuiltinsPropertiesNV::default();
        let mut properties = vk::PhysicalDeviceProperties2::default().push_next(&mut units);
        // SAFETY: by the caller's promise.
        unsafe { instance.get_physical_device_properties2(physical, &mut properties) };
        Self {
            functions: binary_import::Device::new(instance, device),
            id: properties.properties.device_id,
            multiprocessors: units.shader_sm_count,
        }
    }

    /// What to compile for. Vulkan does not give the compute capability, so the PCI id tells
    /// Ampere and later from Turing, and the driver tunes the PTX for the actual GPU.
    pub fn target(&self) -> Target {
        let is_ampere_or_later = matches!(self.id, 0x2080..0x2100 | 0x2200..);
        Target::Nvptx(nvptx::Settings { sm: if is_ampere_or_later { 80 } else { 75 } })
    }
}

impl NvidiaPipeline {
    /// Has the driver turn the PTX into machine code.
    ///
    /// # Safety
    /// `compiled` must be what [`compile`](crate::compile) gave, and the pipeline must not be
    /// dropped while commands that launch it are pending.
    pub unsafe fn new(device: &NvidiaDevice, compiled: &Compiled) -> Result<Self> {
        let launch = compiled
            .launch
            .as_ref()
            .ok_or_else(|| Error::Pipeline("the code is not PTX".into()))?;
        if compiled.statistics.private_bytes > MAX_PRIVATE_BYTES {
            let bytes = compiled.statistics.private_bytes;
            let what =
                format!("under VK_NVX_binary_import, the need for {bytes} bytes of private memory");
            return Err(Error::Limit { what, limit: MAX_PRIVATE_BYTES.into() });
        }
        if launch.added_workgroup_bytes != 0 {
            return Err(Error::unsupported("matrices this large under VK_NVX_binary_import"));
        }
        let mut this = Self {
            device: device.clone(),
            module: vk::CuModuleNVX::null(),
            kernels: Vec::new(),
            launch: launch.clone(),
            resources: compiled.reflection.resources.clone(),
        };
        let (functions, handle) = (device.functions.fp(), device.functions.device());
        let text = [&compiled.code[..], b"\0"].concat();
        let info = vk::CuModuleCreateInfoNVX::default().data(&text);
        // SAFETY: `info` borrows the text, which ends in NUL.
        this.module =
            unsafe { create(|new| (functions.create_cu_module_nvx)(handle, &info, null(), new)) }
                .map_err(refused("the PTX"))?;
        for shape in &launch.kernels {
            let name = c_name(&shape.name())?;
            let info = vk::CuFunctionCreateInfoNVX::default().module(this.module).name(&name);
            // SAFETY: the module has a kernel of this name.
            let kernel = unsafe {
                create(|new| (functions.create_cu_function_nvx)(handle, &info, null(), new))
            };
            this.kernels.push(kernel.map_err(refused("a kernel"))?);
        }
        Ok(this)
    }

    /// Records a dispatch of `groups` workgroups. Pipeline barriers order it like any other.
    ///
    /// # Safety
    /// `commands` must be recording on the pipeline's device, and the memory that the arguments
    /// name must be valid for all that the shader does.
    pub unsafe fn dispatch(
        &self,
        commands: vk::CommandBuffer,
        arguments: &[Argument],
        push_constants: &[u8],
        groups: [u32; 3],
    ) -> Result<()> {
        let block = parameter_block(&self.launch, &self.resources, arguments, push_constants)?;
        if groups.contains(&0) {
            return Ok(());
        }
        let chosen = nvptx::choose_kernel(&self.launch, groups, self.device.multiprocessors);
        let (shape, kernel) = (self.launch.kernels[chosen], self.kernels[chosen]);
        // A device of no multiprocessors stands for one that takes the coarsest form always.
        let fewest_blocks =
            nvptx::FEWEST_PACKED_BLOCKS * u64::from(self.device.multiprocessors != 0);
        let [blocks, threads] = shape.grid(groups, fewest_blocks);
        let parameters = [block.as_ptr().cast()];
        let launch = vk::CuLaunchInfoNVX::default()
            .function(kernel)
            .grid_dim_x(blocks[0])
            .grid_dim_y(blocks[1])
            .grid_dim_z(blocks[2])
            .block_dim_x(threads[0])
            .block_dim_y(threads[1])
            .block_dim_z(threads[2])
            .params(&parameters);
        // SAFETY: by the caller's promise. The driver copies the block while it records.
        unsafe { (self.device.functions.fp().cmd_cu_launch_kernel_nvx)(commands, &launch) };
        Ok(())
    }
}

impl Drop for NvidiaPipeline {
    fn drop(&mut self) {
        let (functions, handle) = (self.device.functions.fp(), self.device.functions.device());
        // SAFETY: `new` created these, and its caller has waited for their launches.
        unsafe {
            for &kernel in &self.kernels {
                (functions.destroy_cu_function_nvx)(handle, kernel, null());
            }
            if self.module != vk::CuModuleNVX::null() {
                (functions.destroy_cu_module_nvx)(handle, self.module, null());
            }
        }
    }
}

impl Argument {
    /// Whether `resource` takes [`Argument::Table`].
    pub fn needs_table(resource: &Resource) -> bool {
        !Launch::holds_descriptor(resource)
    }
}

fn create<T: Default>(call: impl FnOnce(&mut T) -> vk::Result) -> Result<T, vk::Result> {
    let mut handle = T::default();
    call(&mut handle).result_with_success(handle)
}

fn parameter_block(
    launch: &Launch,
    resources: &[Resource],
    arguments: &[Argument],
    push_constants: &[u8],
) -> Result<Vec<u8>> {
    if arguments.len() != resources.len() {
        let (given, needed) = (arguments.len(), resources.len());
        return Err(Error::Pipeline(format!("{given} arguments for {needed} resources")));
    }
    let (mut slots, mut block) = (Vec::new(), Vec::new());
    for (resource, &argument) in resources.iter().zip(arguments) {
        let slot = match (argument, Argument::needs_table(resource)) {
            (Argument::Buffer(descriptor), false) => descriptor,
            (Argument::Table(address), true) => BufferDescriptor { address, ..Default::default() },
            _ => {
                let Resource { set, binding, .. } = resource;
                let reason = format!("the wrong kind of argument for set {set}, binding {binding}");
                return Err(Error::Pipeline(reason));
            }
        };
        slots.push(slot);
    }
    launch.append_parameter(&slots, push_constants, Placement::default(), &mut block);
    Ok(block)
}
