//! Where dispatches and draws run. An [`Executor`] takes resources in, runs kernels and gives resources back.

mod amd_emulator;
mod describe;
pub mod nvidia;
mod spirv;
pub mod vulkan;

use crate::script::{Dispatch, Pipeline, Requirements, Resource, Stage, Step, SubgroupSize};
use anyhow::Result;
use llpc_icd::DeviceKind;
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;
use std::ops::RangeInclusive;

/// Runs jobs in one place. It lives for many scripts.
pub trait Executor: Send {
    /// Runs every step in order, each seeing the writes of those before it, and leaves the
    /// results in [`Job::resources`]. An [`Unsupported`] error skips the script.
    fn run(&mut self, job: &mut Job<'_>) -> Result<()>;
}

/// The device lacks what a script needs.
#[derive(Debug, thiserror::Error)]
#[error("needs {0}")]
pub struct Unsupported(pub String);

impl Unsupported {
    pub(crate) fn drawing() -> Self {
        Self("a device that draws: use --on vendor, spirv or amd-emulator".into())
    }
}

/// Dispatches and draws between which the host does nothing.
#[derive(Debug)]
pub struct Job<'a> {
    /// What the device must offer.
    pub requirements: &'a Requirements,
    /// The buffers and images that the steps refer to.
    pub resources: &'a mut [Resource],
    /// The kernels that the steps use.
    pub kernels: Vec<Kernel<'a>>,
    /// What to run. [`Step::pipeline`] is an index into `kernels`.
    pub steps: Vec<Step>,
}

impl Job<'_> {
    /// The steps, for a device that cannot draw.
    pub fn dispatches(&self) -> Result<Vec<Dispatch>, Unsupported> {
        let dispatch = |step: &Step| match step {
            Step::Dispatch(dispatch) => Ok(*dispatch),
            Step::Draw(_) => Err(Unsupported::drawing()),
        };
        self.steps.iter().map(dispatch).collect()
    }

    /// The resources that the device reads or writes.
    pub fn reached(&self) -> BTreeSet<usize> {
        let bound = self.kernels.iter().flat_map(|kernel| kernel.pipeline.resources());
        bound.chain(self.steps.iter().filter_map(Step::indices)).collect()
    }
}

/// A pipeline whose shaders are SPIR-V.
#[derive(Debug)]
pub struct Kernel<'a> {
    /// The module of each of [`Pipeline::stages`].
    pub modules: Vec<&'a [u8]>,
    /// The entry points, specialization, bindings and state.
    pub pipeline: &'a Pipeline,
    /// The script's push constants, padded to whole words. See [`Self::pushed_bytes`].
    pub push_constants: Vec<u8>,
    /// Whether out-of-range accesses must be harmless.
    pub robust: bool,
}

impl<'a> Kernel<'a> {
    /// Each stage with its module.
    pub fn stages(&self) -> impl Iterator<Item = (&'a Stage, &'a [u8])> {
        self.pipeline.stages.iter().zip(self.modules.iter().copied())
    }

    /// All that is pushed: the address of each of [`Pipeline::addresses`], then the constants.
    pub fn pushed_bytes(&self, address_of: impl FnMut(usize) -> u64) -> Vec<u8> {
        let addresses = self.pipeline.addresses.iter().copied().map(address_of);
        addresses.flat_map(u64::to_le_bytes).chain(self.push_constants.iter().copied()).collect()
    }

    /// The subgroup size that the script requires of a device that has the sizes `offered`.
    pub fn subgroup_size(&self, offered: RangeInclusive<u32>) -> Result<Option<u32>> {
        Ok(match self.pipeline.subgroup_size {
            None => None,
            Some(SubgroupSize::Smallest) => Some(*offered.start()),
            Some(SubgroupSize::Largest) => Some(*offered.end()),
            Some(SubgroupSize::Exactly(size)) if offered.contains(&size) => Some(size),
            Some(SubgroupSize::Exactly(size)) => {
                return Err(Unsupported(format!("subgroups of {size}")).into());
            }
        })
    }
}

/// Whose code runs, and where.
#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Place {
    /// Our code on our CPU driver
    Cpu,
    /// Our code on our driver's CUDA device
    Cuda,
    /// Our code on our driver's HIP device, an AMD GPU
    Hip,
    /// Our PTX on an NVIDIA GPU, through its vendor's Vulkan driver
    Nvidia,
    /// Our AMD code on the interpreter of RDNA
    AmdEmulator,
    /// Our lowered IR, written back as SPIR-V, on any Vulkan device
    Spirv,
    /// The original SPIR-V through a Vulkan device's own compiler
    Vendor,
}

impl std::fmt::Display for Place {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        out.write_str(clap::ValueEnum::to_possible_value(self).ok_or(std::fmt::Error)?.get_name())
    }
}

/// How to set up an executor.
#[derive(Debug, Clone, Default, clap::Args, Serialize, Deserialize)]
pub struct Settings {
    /// The Vulkan device: its number in `llpc-run devices`, or a part of its name
    #[arg(long)]
    pub device: Option<String>,
    /// The subgroup (wave) size for pipelines that do not require one
    #[arg(long, value_name = "N")]
    pub subgroup_size: Option<u32>,
    /// The instructions that our CPU driver may use [default: the best that the host has]
    #[arg(long, value_parser = llpc::cpu::Isa::ALL.map(llpc::cpu::Isa::name))]
    pub isa: Option<String>,
    /// The GPU that the AMD emulator is, as 10.3, 11.0, 12.0 or gfx1151 [default: 11.0]
    #[arg(long, value_name = "GPU", value_parser = amd_emulator::gpu_name)]
    pub gfxip: Option<String>,
    /// On NVIDIA, run small dispatches too with the kernels that are meant for large ones. On
    /// the CPU, run such kernels too, with NVIDIA's way of reconverging
    #[arg(long)]
    pub coarse: bool,
}

impl Place {
    /// Opens the executor.
    pub fn open(self, settings: &Settings) -> Result<Box<dyn Executor>> {
        let own = |kind| {
            let isa = settings.isa.as_deref().map(str::parse).transpose()?;
            let choices = llpc_icd::Choices {
                kind: Some(kind),
                isa,
                coarse: settings.coarse,
                prefers_full_code: true,
            };
            Ok(Box::new(vulkan::Vulkan::new(vulkan::Adapter::own(choices)?)) as _)
        };
        let installed = || {
            vulkan::Adapter::installed(settings.device.as_deref(), None).map(vulkan::Vulkan::new)
        };
        match self {
            Self::Vendor => Ok(Box::new(installed()?)),
            Self::Cpu => own(DeviceKind::Cpu),
            Self::Cuda => own(DeviceKind::Cuda),
            Self::Hip => own(DeviceKind::Hip),
            Self::Nvidia => Ok(Box::new(nvidia::Nvidia::open(settings)?)),
            Self::AmdEmulator => Ok(Box::new(amd_emulator::AmdEmulator::new(settings)?)),
            Self::Spirv => Ok(Box::new(spirv::Spirv(installed()?))),
        }
    }
}
