//! A compiler: a target and a cache.

use crate::error::create;
use crate::pointer::{given, required, text, wrong};
use crate::{LlpcCache, LlpcError};
use llpc::{Result, Target, amdgpu, cpu, nvptx};
use std::ffi::c_char;

/// The kind of machine to compile for.
pub type LlpcTarget = u32;
/// An AMD GPU. The code is a PAL ELF.
pub const LLPC_TARGET_AMDGPU: LlpcTarget = 0;
/// An NVIDIA GPU. The code is PTX.
pub const LLPC_TARGET_NVPTX: LlpcTarget = 1;
/// An x86-64 CPU. The code is an ELF object.
pub const LLPC_TARGET_CPU: LlpcTarget = 2;
/// Any Vulkan device. The code is SPIR-V.
pub const LLPC_TARGET_SPIRV: LlpcTarget = 3;

/// What a compiler compiles for.
#[repr(C)]
pub struct LlpcCompilerInfo {
    /// One of `LLPC_TARGET_*`.
    pub target: LlpcTarget,
    /// The GPU, such as "gfx1100" or "sm_90". For a CPU, a level such as "avx2", or `NULL`
    /// for this machine's best. Unused for SPIR-V.
    pub processor: *const c_char,
    /// AMD only: 32 or 64, or 0 to let the compiler choose.
    pub wave_size: u32,
    /// AMD only: lets a workgroup span both compute units of a workgroup processor.
    pub wgp_mode: bool,
    /// Where compiled pipelines are kept. `user` must stay valid as long as the compiler.
    pub cache: LlpcCache,
}

/// A compiler for one target. It does not change once created.
pub struct LlpcCompiler {
    pub(crate) target: Target,
    pub(crate) cache: LlpcCache,
}

impl LlpcCompilerInfo {
    fn target(&self, processor: Option<&str>) -> Result<Target> {
        Ok(match self.target {
            LLPC_TARGET_AMDGPU => Target::Amdgpu(amdgpu::Settings {
                gpu: required(processor, "processor")?.parse()?,
                wave_size: given(self.wave_size),
                wgp_mode: self.wgp_mode,
                ..amdgpu::Settings::default()
            }),
            LLPC_TARGET_NVPTX => {
                let name = required(processor, "processor")?;
                let sm = name.strip_prefix("sm_").and_then(|number| number.parse().ok());
                let sm = sm.ok_or_else(|| wrong(format!("`{name}` is not a GPU such as sm_90")))?;
                Target::Nvptx(nvptx::Settings { sm })
            }
            LLPC_TARGET_CPU => {
                let isa = processor.map_or(Ok(cpu::Isa::host()), str::parse)?;
                Target::Cpu(cpu::Settings { isa })
            }
            LLPC_TARGET_SPIRV => Target::Spirv,
            other => return Err(wrong(format!("{other} is not an LlpcTarget"))),
        })
    }
}

/// Creates a compiler in `*compiler`. Returns `NULL`, or an error.
///
/// # Safety
/// Each pointer, also within `info`, is `NULL` or valid.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn llpc_compiler_create(
    info: *const LlpcCompilerInfo,
    compiler: *mut *mut LlpcCompiler,
) -> *mut LlpcError {
    // SAFETY: the caller promises that the pointers are null or valid.
    unsafe {
        create(compiler, || {
            let info = required(info.as_ref(), "info")?;
            let target = info.target(text(info.processor, "processor")?)?;
            Ok(Box::into_raw(Box::new(LlpcCompiler { target, cache: info.cache })))
        })
    }
}

/// Frees a compiler. Its outputs and errors stay valid. `NULL` is allowed.
///
/// # Safety
/// The compiler came from this library, and no other call uses it, now or later.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn llpc_compiler_destroy(compiler: *mut LlpcCompiler) {
    if !compiler.is_null() {
        // SAFETY: `llpc_compiler_create` boxed it.
        drop(unsafe { Box::from_raw(compiler) });
    }
}
