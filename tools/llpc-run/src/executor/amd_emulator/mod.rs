//! Runs our AMD code on the interpreter of RDNA.
//!
//! This plays the Vulkan driver: it tells the compiler where descriptors are, puts them there, and
//! sets the state of draws.

mod device;
mod draw;
mod translate;

use super::{Executor, Job, Kernel, Settings};
use crate::script::Step;
use amd_emulator::{Gpu, Shader, graphics};
use anyhow::{Result, bail};
use device::Device;
use draw::FixedStages;
use llpc::ResourceLayout;
use std::ops::RangeInclusive;

const WAVE_SIZES: RangeInclusive<u32> = 32..=64;

/// Compiles a PAL ELF and interprets it.
pub struct AmdEmulator {
    gpu: Gpu,
    /// `None` lets the compiler choose.
    wave_size: Option<u32>,
}

/// The full name of a GPU that is given as amdllpc takes it, if it is emulated.
pub fn gpu_name(text: &str) -> Result<String> {
    Ok(text.parse::<llpc::amdgpu::Gpu>()?.to_string().parse::<Gpu>()?.name().into())
}

enum Loaded {
    Compute(Box<Shader>),
    Graphics(Box<(graphics::Pipeline, FixedStages)>),
}

impl Executor for AmdEmulator {
    fn run(&mut self, job: &mut Job<'_>) -> Result<()> {
        let mut device = Device::new(self.gpu.generation(), job.resources);
        let mut pipelines = (job.kernels.iter())
            .map(|kernel| self.prepare(kernel, &mut device))
            .collect::<Result<Vec<_>>>()?;
        for step in &job.steps {
            match (&mut pipelines[step.pipeline()], step) {
                ((Loaded::Compute(shader), root), Step::Dispatch(dispatch)) => {
                    shader.dispatch(&mut device.memory, root, dispatch.groups)?;
                }
                ((Loaded::Graphics(loaded), root), Step::Draw(draw)) => {
                    let (pipeline, fixed) = &mut **loaded;
                    fixed.draw(pipeline, &mut device, root, draw)?;
                }
                _ => bail!("a step does not suit its pipeline"),
            }
        }
        let Device { mut memory, addresses, .. } = device;
        for (resource, address) in job.resources.iter_mut().zip(addresses) {
            resource.bytes = memory.bytes(address, resource.bytes.len())?.to_vec();
        }
        Ok(())
    }
}

impl AmdEmulator {
    pub fn new(settings: &Settings) -> Result<Self> {
        let gpu = settings.gfxip.as_deref().map(str::parse).transpose()?.unwrap_or_default();
        Ok(Self { gpu, wave_size: settings.subgroup_size })
    }

    /// Loads a kernel, and returns it with its root user data.
    fn prepare(&self, kernel: &Kernel<'_>, device: &mut Device<'_>) -> Result<(Loaded, Vec<u32>)> {
        let root = device.root(kernel)?;
        let settings = llpc::amdgpu::Settings {
            gpu: self.gpu.name().parse()?,
            wave_size: self.wave_size,
            ..Default::default()
        };
        let (target, layout) =
            (llpc::Target::Amdgpu(settings), Some(ResourceLayout { root: root.nodes }));
        let loaded = if let Some(graphics) = &kernel.pipeline.graphics {
            let fixed = FixedStages::new(graphics, device)?;
            let mut description = kernel.describe_graphics(target, WAVE_SIZES, device.resources)?;
            description.layout = layout;
            let elf = llpc::compile_graphics(&description)?.code;
            Loaded::Graphics(Box::new((graphics::Pipeline::load(&elf, &mut device.memory)?, fixed)))
        } else {
            let mut description = kernel.describe(target, WAVE_SIZES)?;
            description.layout = layout;
            let elf = llpc::compile(&description)?.code;
            Loaded::Compute(Box::new(Shader::load(&elf, &mut device.memory)?))
        };
        Ok((loaded, root.dwords))
    }
}
