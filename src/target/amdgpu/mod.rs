//! The AMD back end.

mod gpu;

pub use gpu::Gpu;

/// Which AMD GPU to compile for, and how.
#[derive(Debug, Clone, Default, PartialEq, Eq, serde::Serialize)]
pub struct Settings {
    /// The processor.
    pub gpu: Gpu,
    /// The hardware wave size, 32 or 64. `None` chooses as amdllpc does.
    pub wave_size: Option<u32>,
    /// Lets a workgroup span both compute units of a workgroup processor.
    pub wgp_mode: bool,
    /// The most vector registers to use.
    pub vgpr_limit: Option<u32>,
    /// The most scalar registers to use.
    pub sgpr_limit: Option<u32>,
    /// The most waves to plan for on one SIMD unit.
    pub waves_per_eu: Option<u32>,
    /// What happens to 32-bit denormals where the shader does not say. `None` flushes them.
    pub f32_denormals: Option<crate::Denormals>,
    /// Adds the LLVM IR to the ELF, in the section `.AMDGPU.comment.llvmir`.
    pub include_ir: bool,
}

pub(crate) fn generate(
    _unit: &mut crate::pipeline::passes::Unit<'_>,
    _: &Settings,
) -> crate::Result<Vec<u8>> {
    Err(crate::Error::unsupported("the amdgpu target"))
}
