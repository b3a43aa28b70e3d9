//! The back ends. Each implements the `llpc.*` calls of [`crate::ir::Call`], and nothing else.

pub mod amdgpu;
mod common;
pub mod cpu;
pub mod nvptx;
mod spirv;

use crate::Result;
use crate::pipeline::passes::Unit;
use serde::Serialize;

/// The machine to compile for.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub enum Target {
    /// An AMD GPU. The code is a PAL ELF.
    Amdgpu(amdgpu::Settings),
    /// An NVIDIA GPU. The code is PTX.
    Nvptx(nvptx::Settings),
    /// An x86-64 CPU. The code is an ELF object for [`cpu::Kernel`].
    Cpu(cpu::Settings),
    /// Any Vulkan device. The code is SPIR-V.
    Spirv,
}

impl Target {
    pub(crate) fn generate(&self, unit: &mut Unit<'_>) -> Result<Vec<u8>> {
        match self {
            Self::Amdgpu(settings) => amdgpu::generate(unit, settings),
            Self::Nvptx(settings) => nvptx::generate(unit, settings),
            Self::Cpu(settings) => cpu::generate(unit, settings),
            Self::Spirv => spirv::generate(unit),
        }
    }
}
