//! The layers above the devices, on a discrete device whose memory nothing can touch.

use super::handle::RawHandle;
use crate::command::{Command, Grid, ImageTransfer, Recording};
use crate::config::Config;
use crate::device::{self, Adapter, Allocation, Budget, Described, Device, Executor, Properties};
use crate::error::{Error, Result};
use crate::instance::Instance;
use crate::memory::{DeviceAddress, MappedAddress, Span};
use crate::queue::{Progress, Step};
use ash::vk;
use std::hash::{BuildHasher, RandomState};
use std::sync::Arc;
use std::sync::mpsc::{Receiver, Sender, channel};

/// No pointer of the host has these upper bits, so following the address would fault.
const FAR: DeviceAddress = DeviceAddress(0xdead << 48);

/// It hands each step to the test, and finishes none by itself.
#[derive(Clone)]
struct Discrete {
    properties: Properties,
    steps: Sender<Step>,
}

/// Each object of that device.
struct Remote;

impl Adapter for Discrete {
    fn properties(&self) -> &Properties {
        &self.properties
    }

    fn budget(&self, _: usize) -> Budget {
        Budget { allowed: 0, used: 0 }
    }

    fn image_features(&self, _: vk::Format, _: vk::ImageTiling) -> vk::FormatFeatureFlags2 {
        Default::default()
    }

    fn buffer_features(&self, _: vk::Format) -> vk::FormatFeatureFlags2 {
        Default::default()
    }

    fn image_limits(
        &self,
        _: &vk::PhysicalDeviceImageFormatInfo2<'_>,
    ) -> Option<vk::ImageFormatProperties> {
        None
    }

    fn open(&self) -> Result<Arc<dyn Device>> {
        Ok(Arc::new(self.clone()))
    }
}

impl Device for Discrete {
    fn allocate(&self, _: usize, _: u64) -> Result<Box<dyn Allocation>> {
        Ok(Box::new(Remote))
    }

    fn import(&self, _: MappedAddress, _: u64) -> Result<Box<dyn Allocation>> {
        Err(Error::usage("no import"))
    }

    fn create_image(&self, _: &vk::ImageCreateInfo<'_>) -> Result<Box<dyn device::Image>> {
        Ok(Box::new(Remote))
    }

    fn create_buffer_view(&self, _: Span, _: vk::Format) -> Result<Box<dyn Described>> {
        Err(Error::usage("no views"))
    }

    fn create_sampler(&self, _: &vk::SamplerCreateInfo<'_>) -> Result<Box<dyn Described>> {
        Err(Error::usage("no samplers"))
    }

    fn transfer_on_host(&self, _: &crate::command::ImageTransfer) -> Result {
        Err(Error::usage("no copies"))
    }

    fn target(&self, _: &mut llpc::Options) -> llpc::Target {
        llpc::Target::Spirv
    }

    fn has_idle_host(&self) -> bool {
        false
    }

    fn warm_up(&self) {}

    fn load(&self, _: &llpc::Compiled) -> Result<Box<dyn device::Program>> {
        Ok(Box::new(Remote))
    }

    fn executor(&self, _: Arc<Progress>) -> Result<Box<dyn Executor>> {
        Ok(Box::new(self.clone()))
    }
}

impl Executor for Discrete {
    fn start(&mut self, step: Step) -> Result {
        self.steps.send(step).map_err(Error::usage)
    }
}

impl Allocation for Remote {
    fn address(&self) -> DeviceAddress {
        FAR
    }

    fn mapped(&self) -> Option<MappedAddress> {
        None
    }
}

impl device::Image for Remote {
    fn requirements(&self) -> vk::MemoryRequirements {
        vk::MemoryRequirements::default().size(256)
    }

    fn bind(&self, _: Span) -> Result {
        Ok(())
    }

    fn subresource_layout(&self, _: u32, _: u32) -> vk::SubresourceLayout {
        Default::default()
    }

    fn create_view(&self, _: &vk::ImageViewCreateInfo<'_>) -> Result<Box<dyn Described>> {
        Err(Error::usage("no views"))
    }
}

impl device::Program for Remote {
    fn release_scratch(&self) {}
}

/// An application that has opened the discrete device, which its instance lists after the CPU.
struct Application {
    vk: ash::Device,
    steps: Receiver<Step>,
    memory: vk::DeviceMemory,
    /// 1,024 bytes, from byte 256 of the memory.
    buffer: vk::Buffer,
}

impl Application {
    unsafe fn new() -> Self {
        let config = Config { disk_cache: None, ..Config::from_environment().unwrap() };
        let (mut adapters, (sender, steps)) = (device::discover(&config).unwrap(), channel());
        let kind = vk::PhysicalDeviceType::DISCRETE_GPU;
        let properties = Properties { kind, ..adapters[0].properties().clone() };
        adapters.push(Arc::new(Discrete { properties, steps: sender }));
        let handle =
            vk::Instance::owning(Arc::new(Instance::new(&config, adapters, vk::API_VERSION_1_3)));
        let functions = ash::StaticFn { get_instance_proc_addr: super::vk_icdGetInstanceProcAddr };
        let instance = ash::Instance::load(&functions, handle);
        let listed = instance.enumerate_physical_devices().unwrap();
        let kinds =
            listed.iter().map(|&one| instance.get_physical_device_properties(one).device_type);
        assert!(kinds.eq([vk::PhysicalDeviceType::CPU, kind]));

        let vk = instance.create_device(listed[1], &Default::default(), None).unwrap();
        let memory = vk
            .allocate_memory(&vk::MemoryAllocateInfo::default().allocation_size(4096), None)
            .unwrap();
        let buffer = vk.create_buffer(&vk::BufferCreateInfo::default().size(1024), None).unwrap();
        vk.bind_buffer_memory(buffer, memory, 256).unwrap();
        Self { vk, steps, memory, buffer }
    }

    /// What the device gets for the calls of `record`. The fence waits for the device's word.
    unsafe fn submit(
        &self,
        record: impl FnOnce(&ash::Device, vk::CommandBuffer),
    ) -> Arc<Recording> {
        let vk = &self.vk;
        let pool = vk.create_command_pool(&Default::default(), None).unwrap();
        let info = vk::CommandBufferAllocateInfo::default().command_pool(pool);
        let commands = vk.allocate_command_buffers(&info.command_buffer_count(1)).unwrap();
        record(vk, commands[0]);
        vk.end_command_buffer(commands[0]).unwrap();
        let fence = vk.create_fence(&Default::default(), None).unwrap();
        let info = vk::SubmitInfo::default().command_buffers(&commands);
        vk.queue_submit(vk.get_device_queue(0, 0), &[info], fence).unwrap();

        let steps = [(); 3].map(|()| self.steps.recv().unwrap());
        let [Step::Run(recording), Step::Signal(signal), Step::Signal(_)] = steps else {
            panic!("a submission is its work, its fence and its end");
        };
        assert_eq!(vk.get_fence_status(fence), Ok(false));
        vk.handle().object().progress.raise(&signal);
        assert_eq!(vk.get_fence_status(fence), Ok(true));
        recording
    }
}

#[test]
fn transfers_and_barriers_reach_the_device_as_data() {
    // SAFETY: the calls keep Vulkan's rules on pointers and handles.
    unsafe {
        let application = Application::new();
        let Application { ref vk, memory, buffer, .. } = application;
        assert_eq!(
            vk.map_memory(memory, 0, 4, Default::default()),
            Err(vk::Result::ERROR_MEMORY_MAP_FAILED)
        );
        let image = vk.create_image(&vk::ImageCreateInfo::default().array_layers(3), None).unwrap();
        vk.bind_image_memory(image, memory, 0).unwrap();
        let recording = application.submit(|vk, commands| {
            vk.cmd_update_buffer(commands, buffer, 16, &[7; 8]);
            let (all, flags) = (vk::PipelineStageFlags::ALL_COMMANDS, Default::default());
            vk.cmd_pipeline_barrier(commands, all, all, flags, &[], &[], &[]);
            let parts = [vk::BufferMemoryBarrier2::default().buffer(buffer).size(8); 2];
            let none = vk::DependencyInfo::default();
            vk.cmd_pipeline_barrier2(commands, &none.buffer_memory_barriers(&parts));
            vk.cmd_pipeline_barrier2(commands, &none);
            let layers = vk::ImageSubresourceLayers::default()
                .base_array_layer(1)
                .layer_count(vk::REMAINING_ARRAY_LAYERS);
            let region = vk::BufferImageCopy::default().image_subresource(layers);
            vk.cmd_copy_buffer_to_image(
                commands,
                buffer,
                image,
                vk::ImageLayout::GENERAL,
                &[region],
            );
        });

        let [Command::Update { into, data }, first, second, Command::Image(upload)] =
            &recording.commands[..]
        else {
            panic!("{recording:?}");
        };
        assert_eq!((into.address(), into.bytes()), (FAR.offset(272), 8));
        assert_eq!(recording.data[*data].to_le_bytes(), [7; 8]);
        assert_eq!([first, second], [&Command::Barrier; 2]);
        assert!(matches!(&**upload, ImageTransfer::Upload { into, .. } if into.layers == (1..3)));
    }
}

#[test]
fn the_same_work_with_other_arguments_has_the_same_commands() {
    let source = "#version 450
        layout(push_constant) uniform Push { uint pushed; };
        layout(binding = 0) buffer Word { uint word; };
        void main() { word = pushed; }";
    let spirv: Vec<u32> = bytemuck::pod_collect_to_vec(&llpc_source::glsl(source).unwrap());
    // SAFETY: the calls keep Vulkan's rules on pointers and handles.
    let [first, again, other_value, other_grid] = unsafe {
        let application = Application::new();
        let module = application
            .vk
            .create_shader_module(&vk::ShaderModuleCreateInfo::default().code(&spirv), None);
        let stage =
            vk::PipelineShaderStageCreateInfo::default().module(module.unwrap()).name(c"main");
        let info = vk::ComputePipelineCreateInfo::default().stage(stage);
        let pipeline =
            application.vk.create_compute_pipelines(Default::default(), &[info], None).unwrap()[0];
        [(1, 5), (1, 5), (2, 5), (1, 6)].map(|(value, groups)| {
            application.submit(|vk, commands| {
                vk.cmd_bind_pipeline(commands, vk::PipelineBindPoint::COMPUTE, pipeline);
                vk.cmd_push_constants(
                    commands,
                    Default::default(),
                    vk::ShaderStageFlags::COMPUTE,
                    0,
                    &[value; 4],
                );
                vk.cmd_dispatch(commands, groups, 1, 1);
            })
        })
    };
    let grid = Grid::Direct { base: [0; 3], count: [5, 1, 1] };
    assert!(matches!(&first.commands[..], [Command::Dispatch(dispatch)] if dispatch.grid == grid));
    assert_eq!(first, again);
    assert_ne!(first, other_value);
    let hasher = RandomState::new();
    let shape = |recording: &Recording| hasher.hash_one(&recording.commands);
    assert_eq!(shape(&first), shape(&other_value));
    assert_ne!(shape(&first), shape(&other_grid));
}
