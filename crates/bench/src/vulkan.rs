//! What a worker measures on the Vulkan driver that its environment names.

#![allow(unsafe_code, reason = "this module is the benchmark's Vulkan boundary")]

use crate::amd::Code;
use crate::inferred::Inferred;
use crate::kernel::Kernel;
use crate::launch::{Image, Launch};
use crate::timing::Time;
use anyhow::{Context, Result};
use ash::khr::pipeline_executable_properties as executable_properties;
use ash::vk;
use llpc::Reflection;
use llpc_run::executor::vulkan::{self, Adapter, BoundPipeline, Device, Resources, Scope};
use llpc_run::executor::{self, Job};
use llpc_run::script::{Binding, DataType, Descriptor, ImageShape, Pipeline, Resource, Scalar};
use std::path::Path;

pub const SMALL_DISPATCHES: u32 = 1000;

/// A kernel's bindings, and its buffers before a dispatch.
pub fn pipeline_and_buffers(kernel: &Kernel, launch: &Launch) -> (Pipeline, Vec<Resource>) {
    let bindings = launch.buffers.iter().enumerate().map(|(index, buffer)| {
        let sampler = buffer.image.and_then(|image| image.filter).map(clamping_sampler);
        let kind = match (buffer.image, sampler) {
            (None, _) => vk::DescriptorType::STORAGE_BUFFER,
            (_, None) => vk::DescriptorType::STORAGE_IMAGE,
            _ => vk::DescriptorType::COMBINED_IMAGE_SAMPLER,
        };
        let (resource, range) = (Some(index), 0..buffer.size());
        let descriptors = vec![Descriptor { resource, range, sampler, ..Default::default() }];
        Binding { set: 0, binding: buffer.binding, kind, descriptors }
    });
    let pipeline =
        Pipeline { bindings: bindings.collect(), ..Pipeline::compute(&kernel.name(), "main") };
    let buffers = launch.buffers.iter().map(|buffer| Resource {
        name: String::new(),
        data_type: (buffer.image.and_then(|image| DataType::of_format(image.format)))
            .unwrap_or(DataType::new(Scalar::Unsigned(4), 1, 1)),
        bytes: buffer.initial_bytes(),
        image: buffer.image.map(|Image { size: [width, height], .. }| ImageShape {
            dimensions: vk::ImageType::TYPE_2D,
            extent: vk::Extent3D { width, height, depth: 1 },
            samples: 1,
            levels: 1,
        }),
    });
    (pipeline, buffers.collect())
}

fn clamping_sampler(filter: vk::Filter) -> vk::SamplerCreateInfo<'static> {
    let clamp = vk::SamplerAddressMode::CLAMP_TO_EDGE;
    let info = vk::SamplerCreateInfo::default().mag_filter(filter).min_filter(filter);
    info.address_mode_u(clamp).address_mode_v(clamp).address_mode_w(clamp)
}

/// A kernel's buffers on a device.
pub struct Stage<'s> {
    pub scope: &'s Scope<'s>,
    pub launch: Launch,
    /// The buffers, in the order of the launch header.
    pub resources: Resources<'s>,
    pipeline: Pipeline,
}

impl<'s> Stage<'s> {
    pub fn new(scope: &'s Scope<'s>, kernel: &Kernel) -> Result<Self> {
        let launch = kernel.launch()?;
        let (pipeline, mut buffers) = pipeline_and_buffers(kernel, &launch);
        let job = Job {
            requirements: &Default::default(),
            resources: &mut buffers,
            kernels: vec![describe(&kernel.spirv, &pipeline, &launch.push_constants)],
            steps: Vec::new(),
        };
        let resources = Resources::new(scope, &job)?;
        scope.submit(|commands| {
            resources.upload(commands);
            Ok(())
        })?;
        Ok(Self { scope, resources, launch, pipeline })
    }

    /// A pipeline for `spirv` on these buffers, which lives as long as `scope`.
    pub fn bind<'p>(&self, scope: &'p Scope<'p>, spirv: &[u8]) -> Result<BoundPipeline<'p>> {
        BoundPipeline::new(scope, &self.describe(spirv), &self.resources)
    }

    /// `spirv` with the bindings and push constants of the launch header.
    pub fn describe<'a>(&'a self, spirv: &'a [u8]) -> executor::Kernel<'a> {
        describe(spirv, &self.pipeline, &self.launch.push_constants)
    }

    pub fn outputs(&self) -> impl Iterator<Item = &vulkan::Buffer<'s>> {
        let outputs = self.launch.buffers.iter().enumerate().filter(|(_, buffer)| buffer.is_output);
        outputs.map(|(index, _)| &self.resources.get(index).buffer)
    }

    pub fn clear_outputs(&self) -> Result<()> {
        self.scope.submit(|commands| {
            for output in self.outputs() {
                let device = &self.scope.device.raw;
                // SAFETY: `commands` is recording, and the buffer is a transfer destination.
                unsafe { device.cmd_fill_buffer(commands, output.raw, 0, vk::WHOLE_SIZE, 0) };
            }
            Ok(())
        })
    }

    /// The bytes of all outputs, one after another.
    pub fn result(&self) -> Result<Vec<u8>> {
        self.scope.submit(|commands| {
            self.resources.download(commands);
            Ok(())
        })?;
        let outputs = self.outputs().map(|output| self.scope.download(output));
        Ok(outputs.collect::<Result<Vec<_>>>()?.concat())
    }

    /// Records, submits and waits for `count` dispatches, with barriers between them.
    fn run(&self, pipeline: &BoundPipeline<'_>, groups: [u32; 3], count: u32) -> Result<()> {
        self.scope.submit(|commands| {
            for _ in 0..count {
                pipeline.dispatch(commands, groups);
                self.scope.barrier(commands);
            }
            Ok(())
        })
    }
}

pub fn describe<'a>(
    spirv: &'a [u8],
    pipeline: &'a Pipeline,
    pushed: &[u8],
) -> executor::Kernel<'a> {
    executor::Kernel {
        modules: vec![spirv],
        pipeline,
        push_constants: pushed.to_vec(),
        robust: false,
    }
}

fn on_stage<T>(kernel: &Kernel, measure: impl FnOnce(&Stage<'_>) -> Result<T>) -> Result<T> {
    let device = Device::open(&Adapter::installed(None, None)?, false, &[])?;
    measure(&Stage::new(&device.scope(), kernel)?)
}

/// Times whole dispatches, and writes the last one's result to `outputs`.
pub fn dispatch(kernel: &Kernel, runs: u32, outputs: &Path) -> Result<Time> {
    on_stage(kernel, |stage| {
        let pipeline = stage.bind(stage.scope, &kernel.spirv)?;
        let time = Time::median(runs, |_| {
            stage.clear_outputs()?;
            Ok(Time::of(|| stage.run(&pipeline, stage.launch.groups, 1))?.0)
        })?;
        std::fs::write(outputs, stage.result()?)?;
        Ok(time)
    })
}

pub fn small_dispatches(kernel: &Kernel, runs: u32) -> Result<Time> {
    on_stage(kernel, |stage| {
        let pipeline = stage.bind(stage.scope, &kernel.spirv)?;
        Time::median(runs, |_| Ok(Time::of(|| stage.run(&pipeline, [1; 3], SMALL_DISPATCHES))?.0))
    })
}

/// Times pipeline creation. Some drivers put off compiling until a pipeline is `used`.
pub fn create(kernel: &Kernel, runs: u32, used: bool) -> Result<Time> {
    on_stage(kernel, |stage| {
        Time::median(runs, |run| {
            let (scope, spirv) = (stage.scope.device.scope(), kernel.variant(run).spirv);
            let create = || {
                let pipeline = stage.bind(&scope, &spirv)?;
                if used { stage.run(&pipeline, [1; 3], 1) } else { Ok(()) }
            };
            Ok(Time::of(create)?.0)
        })
    })
}

/// Compiles without running, and so works on a driver's fake GPU.
pub fn inspect(kernel: &Kernel, runs: u32, subgroup: u32, stages: &[Reflection]) -> Result<Code> {
    let device = Device::open(&Adapter::installed(None, None)?, false, &[])?;
    let (scope, inferred) = (device.scope(), Inferred::new(kernel, subgroup, stages));
    let create = |kernel: &Kernel, flags| {
        vulkan::unbound_pipeline(&scope, &inferred.describe(kernel), flags, &inferred.targets)
    };
    let time = Time::median(runs, |run| {
        let variant = kernel.variant(run);
        Ok(Time::of(|| create(&variant, vk::PipelineCreateFlags::empty()))?.0)
    })?;
    let captured = create(kernel, vk::PipelineCreateFlags::CAPTURE_STATISTICS_KHR)?;
    let total = |name| -> Result<u64> {
        (0..stages.len() as u32).map(|stage| statistic(&device, captured, stage, name)).sum()
    };
    Ok(Code {
        milliseconds: time.cpu,
        bytes: total("Code size")?,
        scratch_bytes_per_wave: total("Scratch size")?,
    })
}

fn statistic(device: &Device, pipeline: vk::Pipeline, stage: u32, name: &str) -> Result<u64> {
    let functions = executable_properties::Device::new(device.adapter.instance(), &device.raw);
    let executable =
        vk::PipelineExecutableInfoKHR::default().pipeline(pipeline).executable_index(stage);
    // SAFETY: the pipeline was created to capture statistics.
    let all = unsafe { functions.get_pipeline_executable_statistics(&executable) }?;
    let found = all.iter().find(|statistic| {
        statistic.format == vk::PipelineExecutableStatisticFormatKHR::UINT64
            && statistic.name_as_c_str().is_ok_and(|own| own.to_bytes() == name.as_bytes())
    });
    let value = found.with_context(|| format!("the driver reports no `{name}`"))?.value;
    // SAFETY: the format says which member is set.
    Ok(unsafe { value.u64 })
}
