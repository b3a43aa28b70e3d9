//! Runs our PTX on an NVIDIA GPU. Images are plain buffers, which the code decodes itself.

#![allow(unsafe_code, reason = "this module launches kernels through Vulkan")]

use super::vulkan::{Adapter, Buffer, Device, Scope};
use super::{Executor, Job, Kernel, Settings, Unsupported};
use crate::script::{Descriptor, ImageShape, Resource};
use anyhow::{Context, Result};
use ash::vk;
use llpc::abi::{
    BufferDescriptor, ImageDescriptor, ImageLayout, SamplerDescriptor, ViewDescriptor,
};
use llpc::device::{Argument, NvidiaDevice, NvidiaPipeline};
use llpc::nvptx::WARP_SIZE;
use std::collections::BTreeMap;

/// An NVIDIA GPU that takes PTX.
pub struct Nvidia {
    /// The Vulkan device.
    pub device: Device,
    gpu: NvidiaDevice,
}

/// A kernel with all that a dispatch binds.
pub struct Launch {
    pipeline: NvidiaPipeline,
    arguments: Vec<Argument>,
    push_constants: Vec<u8>,
}

impl Nvidia {
    /// Opens the chosen device, or the first of NVIDIA's.
    pub fn open(settings: &Settings) -> Result<Self> {
        let adapter = Adapter::installed(settings.device.as_deref(), Some(NvidiaDevice::VENDOR))?;
        let (name, extension) = (adapter.name(), NvidiaDevice::EXTENSION);
        anyhow::ensure!(adapter.has_extension(extension), "{name} lacks {extension:?}");
        let device = Device::open(&adapter, false, &[extension])?;
        // SAFETY: the device has the extension, and launches last only as long as its scopes.
        let mut gpu =
            unsafe { NvidiaDevice::new(adapter.instance(), adapter.physical, &device.raw) };
        if settings.coarse {
            gpu.multiprocessors = 0;
        }
        Ok(Self { device, gpu })
    }

    /// Compiles and loads `kernel`. Each of `resources` is on the device at its `address`.
    pub fn prepare(
        &self,
        scope: &Scope<'_>,
        kernel: &Kernel<'_>,
        resources: &[Resource],
        address: impl Fn(usize) -> u64,
    ) -> Result<Launch> {
        let compiled = llpc::compile(&kernel.describe(self.gpu.target(), WARP_SIZE..=WARP_SIZE)?)?;
        let memory = Memory { resources, address: &address };
        let argument = |resource: &llpc::Resource| {
            let llpc::Resource { set, binding, .. } = *resource;
            let bound = kernel.pipeline.binding(set, binding);
            let bound =
                bound.with_context(|| format!("set {set}, binding {binding} is not bound"))?;
            memory.argument(scope, resource, &bound.descriptors)
        };
        Ok(Launch {
            arguments: compiled.reflection.resources.iter().map(argument).collect::<Result<_>>()?,
            // SAFETY: the code is the compiler's, and `Scope::submit` waits for its launches.
            pipeline: unsafe { NvidiaPipeline::new(&self.gpu, &compiled) }?,
            push_constants: kernel.pushed_bytes(&address),
        })
    }
}

impl Launch {
    /// Records a dispatch, within [`Scope::submit`].
    pub fn dispatch(&self, commands: vk::CommandBuffer, groups: [u32; 3]) -> Result<()> {
        let Self { pipeline, arguments, push_constants } = self;
        // SAFETY: `commands` is recording, and the scope keeps the buffers.
        Ok(unsafe { pipeline.dispatch(commands, arguments, push_constants, groups) }?)
    }
}

impl Executor for Nvidia {
    fn run(&mut self, job: &mut Job<'_>) -> Result<()> {
        let (dispatches, reached) = (job.dispatches()?, job.reached());
        let scope = self.device.scope();
        let upload = |index: usize| Ok((index, scope.buffer(&job.resources[index].bytes)?));
        let buffers: BTreeMap<_, Buffer<'_>> =
            reached.into_iter().map(upload).collect::<Result<_>>()?;
        let launches = (job.kernels.iter())
            .map(|kernel| self.prepare(&scope, kernel, job.resources, |i| buffers[&i].address))
            .collect::<Result<Vec<_>>>()?;
        scope.submit(|commands| {
            dispatches.iter().try_for_each(|dispatch| {
                scope.barrier(commands);
                launches[dispatch.pipeline].dispatch(commands, dispatch.groups)
            })
        })?;
        buffers.iter().for_each(|(&index, buffer)| job.resources[index].bytes = buffer.read());
        Ok(())
    }
}

/// A job's resources, and where they are on the device.
struct Memory<'a> {
    resources: &'a [Resource],
    address: &'a dyn Fn(usize) -> u64,
}

impl Memory<'_> {
    fn argument(
        &self,
        scope: &Scope<'_>,
        resource: &llpc::Resource,
        views: &[Descriptor],
    ) -> Result<Argument> {
        if let (false, [view, ..]) = (Argument::needs_table(resource), views) {
            return Ok(Argument::Buffer(self.buffer(view)));
        }
        let table = if resource.kind.is_buffer() {
            bytemuck::cast_slice(&Vec::from_iter(views.iter().map(|view| self.buffer(view))))
                .to_vec()
        } else {
            let images = views.iter().map(|view| self.image(view)).collect::<Result<Vec<_>>>()?;
            bytemuck::cast_slice(&images).to_vec()
        };
        Ok(Argument::Table(scope.buffer(&table)?.address))
    }

    fn buffer(&self, view: &Descriptor) -> BufferDescriptor {
        let address = view.resource.map_or(0, self.address) + view.range.start as u64;
        BufferDescriptor { address, range: view.range.len() as u32, reserved: 0 }
    }

    fn image(&self, view: &Descriptor) -> Result<ImageDescriptor> {
        let shape = view.resource.and_then(|index| self.resources[index].image);
        anyhow::ensure!(shape.is_none_or(|it| it.levels == 1), Unsupported("mip levels".into()));
        let describe = |index: usize| {
            let Resource { image, data_type, .. } = &self.resources[index];
            let BufferDescriptor { address, range, .. } = self.buffer(view);
            match *image {
                Some(shape) => whole_image((self.address)(index), shape, data_type.format),
                None => ViewDescriptor::texel_buffer(address, range.into(), data_type.format),
            }
        };
        Ok(ImageDescriptor {
            view: view.resource.map(describe).transpose()?.unwrap_or_default(),
            sampler: view.sampler.as_ref().map(SamplerDescriptor::new).unwrap_or_default(),
        })
    }
}

fn whole_image(
    address: u64,
    shape: ImageShape,
    format: vk::Format,
) -> llpc::Result<ViewDescriptor> {
    let image = vk::ImageCreateInfo::default()
        .format(format)
        .extent(shape.extent)
        .mip_levels(1)
        .array_layers(1)
        .samples(vk::SampleCountFlags::from_raw(shape.samples));
    let range = vk::ImageSubresourceRange::default().level_count(1).layer_count(1);
    let view = vk::ImageViewCreateInfo::default().format(format).subresource_range(range);
    ImageLayout::new(&image)?.view(address, &view)
}
