//! How to compile a shader.

use crate::growth::growing;
use crate::pointer::{chosen, given, text};
use llpc::amdgpu::{Abi, BarrierScope, Settings};
use llpc::{ComputePipeline, Denormals, Emit, Result, Target};
use std::ffi::c_char;

/// The form of the code.
pub type LlpcForm = u32;
/// What the device loads, unless the shader's `assembly` is set.
pub const LLPC_FORM_DEFAULT: LlpcForm = 0;
/// Assembly text.
pub const LLPC_FORM_ASSEMBLY: LlpcForm = 1;
/// LLVM IR as text, as the code generator would get it.
pub const LLPC_FORM_LLVM_IR: LlpcForm = 2;
/// The same as bitcode.
pub const LLPC_FORM_LLVM_BITCODE: LlpcForm = 3;

/// The runtime that loads AMD code.
pub type LlpcAmdAbi = u32;
/// AMD's Vulkan driver. The code is a PAL ELF.
pub const LLPC_AMD_ABI_PAL: LlpcAmdAbi = 0;
/// ROCm. The code is an HSA code object, for compute shaders only.
pub const LLPC_AMD_ABI_HSA: LlpcAmdAbi = 1;

/// What happens to floats too small for their usual form, where the shader does not say.
pub type LlpcDenormals = u32;
/// As the target chooses. AMD flushes those of 32 bits.
pub const LLPC_DENORMALS_DEFAULT: LlpcDenormals = 0;
/// They become zero.
pub const LLPC_DENORMALS_FLUSH: LlpcDenormals = 1;
/// They keep their value.
pub const LLPC_DENORMALS_PRESERVE: LlpcDenormals = 2;

/// The invocations for which a memory barrier orders accesses.
pub type LlpcScope = u32;
/// Those of a subgroup.
pub const LLPC_SCOPE_SUBGROUP: LlpcScope = 0;
/// Those of a workgroup.
pub const LLPC_SCOPE_WORKGROUP: LlpcScope = 1;
/// All on the device.
pub const LLPC_SCOPE_DEVICE: LlpcScope = 2;

/// How to compile a shader, beyond what its `LlpcPipelineInfo` says.
#[repr(C)]
pub struct LlpcOptions {
    /// `sizeof(LlpcOptions)`.
    pub struct_size: usize,
    /// One of `LLPC_FORM_*`.
    pub form: LlpcForm,
    /// Replaces the workgroup size of a compute shader, unless all are 0. A lone 0 counts as 1.
    pub workgroup_size: [u32; 3],
    /// AMD only: one of `LLPC_AMD_ABI_*`.
    pub amd_abi: LlpcAmdAbi,
    /// AMD only: 32 or 64 in place of the compiler's `wave_size`.
    pub wave_size: u32,
    /// AMD only: the most vector registers to use, or 0 for no limit.
    pub vgpr_limit: u32,
    /// AMD only: the most scalar registers to use, or 0 for no limit.
    pub sgpr_limit: u32,
    /// AMD only: the most waves to plan for on one SIMD unit, or 0 for no limit.
    pub waves_per_eu: u32,
    /// AMD only: one of `LLPC_DENORMALS_*`, for 32-bit floats.
    pub f32_denormals: LlpcDenormals,
    /// AMD only: one of `LLPC_SCOPE_*`. Memory barriers of a narrower scope are widened to it.
    pub least_barrier_scope: LlpcScope,
    /// AMD only: with `has_shadow_table`, the high 32 bits of the address of those tables.
    pub shadow_table: u32,
    /// AMD only: the driver keeps the FMASK of multisampled images in shadow descriptor tables.
    pub has_shadow_table: bool,
    /// AMD only: fuses no addition that depends on a `NoContraction` result.
    pub propagate_no_contraction: bool,
    /// AMD only: adds the LLVM IR to the ELF.
    pub include_llvm_ir: bool,
    /// A promise that no resource which the shader writes overlaps another.
    pub disjoint_resources: bool,
    /// Checks the IR after each pass.
    pub verify_ir: bool,
    /// The passes whose IR goes into the output, with commas between them, or "all", or `NULL`.
    /// Such a request does not use the cache.
    pub print_after: *const c_char,
}

growing!(LlpcOptions, ends with print_after: *const c_char);

impl LlpcOptions {
    /// # Safety
    /// `print_after` is null or a C string.
    pub(crate) unsafe fn apply(&self, shader: &mut ComputePipeline<'_>) -> Result<()> {
        let options = &mut shader.options;
        let forms = [options.emit, Emit::Assembly, Emit::LlvmIr, Emit::LlvmBitcode];
        options.emit = chosen(self.form, forms, "LlpcForm")?;
        options.override_workgroup_size(self.workgroup_size);
        options.disjoint_resources = self.disjoint_resources;
        options.verify = self.verify_ir;
        // SAFETY: the caller promises a C string.
        let passes = unsafe { text(self.print_after, "print_after") }?.unwrap_or_default();
        options.dump_after = passes.split_terminator(',').map(|it| it.trim().into()).collect();
        match &mut shader.target {
            Target::Amdgpu(settings) => self.apply_to_amd(settings),
            _ => Ok(()),
        }
    }

    fn apply_to_amd(&self, settings: &mut Settings) -> Result<()> {
        let denormals = [None, Some(Denormals::FlushToZero), Some(Denormals::Preserve)];
        let scopes = [BarrierScope::Subgroup, BarrierScope::Workgroup, BarrierScope::Device];
        *settings = Settings {
            gpu: settings.gpu,
            abi: chosen(self.amd_abi, [Abi::Pal, Abi::Hsa], "LlpcAmdAbi")?,
            wave_size: given(self.wave_size).or(settings.wave_size),
            wgp_mode: settings.wgp_mode,
            vgpr_limit: given(self.vgpr_limit),
            sgpr_limit: given(self.sgpr_limit),
            waves_per_eu: given(self.waves_per_eu),
            f32_denormals: chosen(self.f32_denormals, denormals, "LlpcDenormals")?,
            include_ir: self.include_llvm_ir,
            shadow_table: self.has_shadow_table.then_some(self.shadow_table),
            least_barrier_scope: chosen(self.least_barrier_scope, scopes, "LlpcScope")?,
            propagate_no_contraction: self.propagate_no_contraction,
        };
        Ok(())
    }
}
