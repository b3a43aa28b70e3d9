//! A device, and short ways to give it work. What a test creates lives until the process ends.

mod process;

pub use process::{is_child, process_kib, run_child};

use ash::vk;
use std::ffi::CStr;
use std::ops::Deref;

pub const COMPUTE: vk::PipelineBindPoint = vk::PipelineBindPoint::COMPUTE;
pub const STAGE: vk::ShaderStageFlags = vk::ShaderStageFlags::COMPUTE;
pub const STORAGE: vk::DescriptorType = vk::DescriptorType::STORAGE_BUFFER;

/// Adds a push constant and a specialization constant to each word, one for each invocation.
pub const ADD: &str = "
    layout(local_size_x = 4) in;
    layout(constant_id = 0) const uint FIXED = 0;
    layout(push_constant) uniform Push { uint pushed; };
    layout(binding = 0) buffer Words { uint words[]; };
    void main() { words[gl_GlobalInvocationID.x] += FIXED + pushed; }";

pub fn glsl(body: &str) -> Vec<u8> {
    llpc_source::glsl(&format!("#version 450\n{body}")).unwrap()
}

/// The driver that is linked into this program.
pub fn linked_driver() -> ash::Entry {
    process::set_usual_variables();
    let get_instance_proc_addr = llpc_icd::vk_icdGetInstanceProcAddr;
    unsafe { ash::Entry::from_static_fn(ash::StaticFn { get_instance_proc_addr }) }
}

/// For a test of what only the CPU device promises. Any other runs on the one that `LLPC_DEVICE` names.
pub fn choose_cpu() {
    llpc_icd::choose(llpc_icd::Choices {
        kind: Some(llpc_icd::DeviceKind::Cpu),
        ..Default::default()
    });
}

pub fn instance(entry: &ash::Entry, extensions: &[&CStr]) -> Result<ash::Instance, vk::Result> {
    let application = vk::ApplicationInfo::default().api_version(vk::API_VERSION_1_3);
    let names: Vec<_> = extensions.iter().map(|name| name.as_ptr()).collect();
    let info = vk::InstanceCreateInfo::default().application_info(&application);
    unsafe { entry.create_instance(&info.enabled_extension_names(&names), None) }
}

pub struct Gpu {
    pub instance: ash::Instance,
    pub physical: vk::PhysicalDevice,
    pub queue: vk::Queue,
    device: ash::Device,
}

impl Deref for Gpu {
    type Target = ash::Device;

    fn deref(&self) -> &ash::Device {
        &self.device
    }
}

impl Drop for Gpu {
    fn drop(&mut self) {
        unsafe {
            self.device.destroy_device(None);
            self.instance.destroy_instance(None);
        }
    }
}

pub struct Buffer {
    pub handle: vk::Buffer,
    pub address: u64,
    pub mapped: *mut u32,
    words: usize,
}

impl Buffer {
    pub fn read(&self) -> Vec<u32> {
        unsafe { std::slice::from_raw_parts(self.mapped, self.words) }.to_vec()
    }

    pub fn write(&self, words: &[u32]) {
        assert!(words.len() <= self.words);
        unsafe { self.mapped.copy_from(words.as_ptr(), words.len()) }
    }

    pub fn info(&self) -> [vk::DescriptorBufferInfo; 1] {
        [vk::DescriptorBufferInfo { buffer: self.handle, offset: 0, range: vk::WHOLE_SIZE }]
    }
}

/// A pipeline with one descriptor set.
#[derive(Clone, Copy)]
pub struct Program {
    pub set_layout: vk::DescriptorSetLayout,
    pub layout: vk::PipelineLayout,
    pub module: vk::ShaderModule,
    pub pipeline: vk::Pipeline,
}

impl Program {
    pub fn info(&self) -> vk::ComputePipelineCreateInfo<'static> {
        let stage = vk::PipelineShaderStageCreateInfo::default().stage(STAGE).name(c"main");
        vk::ComputePipelineCreateInfo::default()
            .stage(stage.module(self.module))
            .layout(self.layout)
    }
}

pub fn binding(
    number: u32,
    kind: vk::DescriptorType,
    count: u32,
) -> vk::DescriptorSetLayoutBinding<'static> {
    vk::DescriptorSetLayoutBinding::default()
        .binding(number)
        .descriptor_type(kind)
        .descriptor_count(count)
        .stage_flags(STAGE)
}

pub fn write(
    set: vk::DescriptorSet,
    binding: u32,
    kind: vk::DescriptorType,
) -> vk::WriteDescriptorSet<'static> {
    vk::WriteDescriptorSet::default().dst_set(set).dst_binding(binding).descriptor_type(kind)
}

impl Gpu {
    pub fn new() -> Self {
        Self::with_extensions(&[])
    }

    /// With range checks and null descriptors.
    pub fn robust() -> Self {
        let features = vk::PhysicalDeviceFeatures::default().robust_buffer_access(true);
        let mut second = vk::PhysicalDeviceRobustness2FeaturesEXT::default()
            .robust_buffer_access2(true)
            .null_descriptor(true);
        let info =
            vk::DeviceCreateInfo::default().enabled_features(&features).push_next(&mut second);
        Self::with(&linked_driver(), info).unwrap()
    }

    pub fn with_extensions(extensions: &[&CStr]) -> Self {
        let names: Vec<_> = extensions.iter().map(|name| name.as_ptr()).collect();
        let info = vk::DeviceCreateInfo::default().enabled_extension_names(&names);
        Self::with(&linked_driver(), info).unwrap()
    }

    /// One structure of the device's properties.
    pub fn properties<T: vk::ExtendsPhysicalDeviceProperties2 + Default>(&self) -> T {
        let mut wanted = T::default();
        let mut all = vk::PhysicalDeviceProperties2::default().push_next(&mut wanted);
        unsafe { self.instance.get_physical_device_properties2(self.physical, &mut all) };
        wanted
    }

    pub fn is_cpu(&self) -> bool {
        let properties = unsafe { self.instance.get_physical_device_properties(self.physical) };
        properties.device_type == vk::PhysicalDeviceType::CPU
    }

    /// The memory type that the host sees, on whichever device `LLPC_DEVICE` names.
    fn host_type(&self) -> u32 {
        let memory = unsafe { self.instance.get_physical_device_memory_properties(self.physical) };
        let is_visible =
            |it: &vk::MemoryType| it.property_flags.contains(vk::MemoryPropertyFlags::HOST_VISIBLE);
        memory.memory_types_as_slice().iter().position(is_visible).unwrap() as u32
    }

    pub fn memory(&self, bytes: u64) -> vk::DeviceMemory {
        let info = vk::MemoryAllocateInfo::default()
            .allocation_size(bytes)
            .memory_type_index(self.host_type());
        unsafe { self.allocate_memory(&info, None) }.unwrap()
    }

    /// Memory that is `words` themselves, which must outlive its use.
    pub fn import(&self, words: &mut [u32]) -> vk::DeviceMemory {
        let mut import = vk::ImportMemoryHostPointerInfoEXT::default()
            .handle_type(vk::ExternalMemoryHandleTypeFlags::HOST_ALLOCATION_EXT)
            .host_pointer(words.as_mut_ptr().cast());
        let info = vk::MemoryAllocateInfo::default().allocation_size(size_of_val(words) as u64);
        let info = info.memory_type_index(self.host_type());
        unsafe { self.allocate_memory(&info.push_next(&mut import), None) }.unwrap()
    }

    pub fn with(entry: &ash::Entry, info: vk::DeviceCreateInfo<'_>) -> Result<Self, vk::Result> {
        let instance = instance(entry, &[])?;
        let queues = [vk::DeviceQueueCreateInfo::default().queue_priorities(&[1.0])];
        unsafe {
            let physical = instance.enumerate_physical_devices()?[0];
            let device =
                instance.create_device(physical, &info.queue_create_infos(&queues), None)?;
            Ok(Self { queue: device.get_device_queue(0, 0), instance, physical, device })
        }
    }

    pub fn buffer(&self, words: &[u32]) -> Buffer {
        let buffer = self.buffer_in(self.memory(size_of_val(words) as u64), words.len());
        buffer.write(words);
        buffer
    }

    /// A buffer in the first memory type, which is a GPU's own. Only commands may touch it.
    pub fn device_buffer(&self, words: usize) -> Buffer {
        self.device_buffer_in(self.device_memory(words), words)
    }

    pub fn device_memory(&self, words: usize) -> vk::DeviceMemory {
        let info = vk::MemoryAllocateInfo::default().allocation_size(4 * words as u64);
        unsafe { self.allocate_memory(&info, None).unwrap() }
    }

    pub fn device_buffer_in(&self, memory: vk::DeviceMemory, words: usize) -> Buffer {
        let bytes = 4 * words as u64;
        unsafe {
            let handle =
                self.create_buffer(&vk::BufferCreateInfo::default().size(bytes), None).unwrap();
            self.bind_buffer_memory(handle, memory, 0).unwrap();
            Buffer { handle, address: 0, mapped: std::ptr::null_mut(), words }
        }
    }

    pub fn buffer_in(&self, memory: vk::DeviceMemory, words: usize) -> Buffer {
        unsafe {
            let info = vk::BufferCreateInfo::default().size(4 * words as u64);
            let handle = self.create_buffer(&info, None).unwrap();
            self.bind_buffer_memory(handle, memory, 0).unwrap();
            let mapped = self.map_memory(memory, 0, vk::WHOLE_SIZE, Default::default()).unwrap();
            let info = vk::BufferDeviceAddressInfo::default().buffer(handle);
            let address = self.get_buffer_device_address(&info);
            assert!(address == mapped as u64 || !self.is_cpu());
            Buffer { handle, address, mapped: mapped.cast(), words }
        }
    }

    pub fn module(&self, spirv: &[u8]) -> vk::ShaderModule {
        let words: Vec<u32> = bytemuck::pod_collect_to_vec(spirv);
        let info = vk::ShaderModuleCreateInfo::default().code(&words);
        unsafe { self.create_shader_module(&info, None) }.unwrap()
    }

    pub fn program(
        &self,
        spirv: &[u8],
        bindings: &[vk::DescriptorSetLayoutBinding<'_>],
    ) -> Program {
        self.program_with(spirv, vk::DescriptorSetLayoutCreateInfo::default().bindings(bindings))
    }

    pub fn program_with(
        &self,
        spirv: &[u8],
        set: vk::DescriptorSetLayoutCreateInfo<'_>,
    ) -> Program {
        let mut program = self.uncompiled(spirv, set);
        program.pipeline = self.pipeline(vk::PipelineCache::null(), program.info()).unwrap();
        program
    }

    /// A program whose bindings each have one of `flags`.
    pub fn flagged_program(
        &self,
        spirv: &[u8],
        bindings: &[vk::DescriptorSetLayoutBinding<'_>],
        flags: &[vk::DescriptorBindingFlags],
    ) -> Program {
        let mut flags =
            vk::DescriptorSetLayoutBindingFlagsCreateInfo::default().binding_flags(flags);
        let set = vk::DescriptorSetLayoutCreateInfo::default().bindings(bindings);
        self.program_with(spirv, set.push_next(&mut flags))
    }

    /// All of a program but its pipeline.
    pub fn uncompiled(&self, spirv: &[u8], set: vk::DescriptorSetLayoutCreateInfo<'_>) -> Program {
        let sets = [unsafe { self.create_descriptor_set_layout(&set, None) }.unwrap()];
        let ranges = [vk::PushConstantRange { stage_flags: STAGE, offset: 0, size: 128 }];
        let info = vk::PipelineLayoutCreateInfo::default()
            .set_layouts(&sets)
            .push_constant_ranges(&ranges);
        let layout = unsafe { self.create_pipeline_layout(&info, None) }.unwrap();
        Program {
            set_layout: sets[0],
            layout,
            module: self.module(spirv),
            pipeline: vk::Pipeline::null(),
        }
    }

    pub fn pipeline(
        &self,
        cache: vk::PipelineCache,
        info: vk::ComputePipelineCreateInfo<'_>,
    ) -> Result<vk::Pipeline, vk::Result> {
        let created = unsafe { self.create_compute_pipelines(cache, &[info], None) };
        created.map(|pipelines| pipelines[0]).map_err(|(_, code)| code)
    }

    /// The program of [`ADD`].
    pub fn adder(&self) -> Program {
        self.program(&glsl(ADD), &[binding(0, STORAGE, 1)])
    }

    /// A set in a pool of its own. `counts` has the length of a variable binding, if there is one.
    pub fn allocate_set(
        &self,
        program: &Program,
        counts: &[u32],
    ) -> (vk::DescriptorPool, vk::DescriptorSet) {
        let pool = unsafe { self.create_descriptor_pool(&Default::default(), None) }.unwrap();
        let layouts = [program.set_layout];
        let mut counts = vk::DescriptorSetVariableDescriptorCountAllocateInfo::default()
            .descriptor_counts(counts);
        let info =
            vk::DescriptorSetAllocateInfo::default().descriptor_pool(pool).set_layouts(&layouts);
        (pool, unsafe { self.allocate_descriptor_sets(&info.push_next(&mut counts)) }.unwrap()[0])
    }

    /// A set with one storage buffer at each of the first bindings.
    pub fn set(&self, program: &Program, buffers: &[&Buffer]) -> vk::DescriptorSet {
        let (_, set) = self.allocate_set(program, &[]);
        for (number, buffer) in (0..).zip(buffers) {
            self.update(write(set, number, STORAGE).buffer_info(&buffer.info()));
        }
        set
    }

    pub fn update(&self, write: vk::WriteDescriptorSet<'_>) {
        unsafe { self.update_descriptor_sets(&[write], &[]) }
    }

    pub fn bind(
        &self,
        commands: vk::CommandBuffer,
        program: &Program,
        set: vk::DescriptorSet,
        push: &[u32],
    ) {
        unsafe {
            self.cmd_bind_pipeline(commands, COMPUTE, program.pipeline);
            self.cmd_bind_descriptor_sets(commands, COMPUTE, program.layout, 0, &[set], &[]);
            self.cmd_push_constants(commands, program.layout, STAGE, 0, bytemuck::cast_slice(push));
        }
    }

    pub fn try_record(
        &self,
        record: impl FnOnce(vk::CommandBuffer),
    ) -> Result<(vk::CommandPool, vk::CommandBuffer), vk::Result> {
        unsafe {
            let pool = self.create_command_pool(&Default::default(), None)?;
            let info = vk::CommandBufferAllocateInfo::default().command_pool(pool);
            let commands = self.allocate_command_buffers(&info.command_buffer_count(1))?[0];
            self.begin_command_buffer(commands, &Default::default())?;
            record(commands);
            self.end_command_buffer(commands).map(|()| (pool, commands))
        }
    }

    pub fn record(&self, record: impl FnOnce(vk::CommandBuffer)) -> vk::CommandBuffer {
        self.try_record(record).unwrap().1
    }

    pub fn barrier(&self, commands: vk::CommandBuffer) {
        let (all, access) = (vk::PipelineStageFlags::ALL_COMMANDS, vk::AccessFlags::MEMORY_WRITE);
        let memory = vk::MemoryBarrier::default().src_access_mask(access);
        let memory = [memory.dst_access_mask(access | vk::AccessFlags::MEMORY_READ)];
        unsafe {
            self.cmd_pipeline_barrier(commands, all, all, Default::default(), &memory, &[], &[])
        }
    }

    pub fn submit(&self, commands: vk::CommandBuffer) -> vk::Fence {
        unsafe {
            let fence = self.create_fence(&Default::default(), None).unwrap();
            let commands = [commands];
            self.queue_submit(
                self.queue,
                &[vk::SubmitInfo::default().command_buffers(&commands)],
                fence,
            )
            .unwrap();
            fence
        }
    }

    pub fn finish(&self, fence: vk::Fence) {
        unsafe {
            self.wait_for_fences(&[fence], true, u64::MAX).unwrap();
            self.destroy_fence(fence, None);
        }
    }

    pub fn run(&self, record: impl FnOnce(vk::CommandBuffer)) {
        let (pool, commands) = self.try_record(record).unwrap();
        self.finish(self.submit(commands));
        unsafe { self.destroy_command_pool(pool, None) }
    }

    pub fn dispatch(&self, program: &Program, set: vk::DescriptorSet, push: &[u32], groups: u32) {
        self.run(|commands| unsafe {
            self.bind(commands, program, set, push);
            self.cmd_dispatch(commands, groups, 1, 1);
        });
    }
}
