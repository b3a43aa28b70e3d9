//! What a worker measures on the Vulkan driver that its environment names.

#![allow(unsafe_code, reason = "this module is the benchmark's Vulkan boundary")]

use crate::amd::Code;
use crate::bindings::{describe, pipeline_and_buffers};
use crate::inferred::Inferred;
use crate::kernel::Kernel;
use crate::launch::Launch;
use crate::timing::Time;
use anyhow::{Context, Result};
use ash::khr::pipeline_executable_properties as executable_properties;
use ash::vk;
use llpc::Reflection;
use llpc_run::executor::vulkan::{self, Adapter, BoundPipeline, Device, Resources, Scope};
use llpc_run::executor::{self, Job};
use llpc_run::script::Pipeline;
use std::path::Path;

pub const SMALL_DISPATCHES: u32 = 1000;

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

fn open() -> Result<Device> {
    Device::open(&Adapter::installed(None, None)?, false, &[])
}

fn on_stage<T>(kernel: &Kernel, measure: impl FnOnce(&Stage<'_>) -> Result<T>) -> Result<T> {
    let device = open()?;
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
    let device = open()?;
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
