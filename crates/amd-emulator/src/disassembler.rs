//! LLVM's disassembler, which spares us the encoding tables.

#![allow(unsafe_code, reason = "inkwell does not wrap the disassembler")]

use crate::{Generation, Gpu};
use inkwell::llvm_sys::disassembler::{
    LLVMCreateDisasmCPUFeatures, LLVMDisasmContextRef, LLVMDisasmDispose, LLVMDisasmInstruction,
};
use inkwell::targets::{InitializationConfig, Target};
use std::ffi::{CStr, CString};
use std::ptr::null_mut;
use std::sync::Once;

/// That of an image instruction of gfx10 with scattered address registers.
pub const MAX_INSTRUCTION_BYTES: usize = 20;

unsafe extern "C" {
    fn LLVMInitializeAMDGPUDisassembler();
}

pub struct Disassembler(LLVMDisasmContextRef);

// SAFETY: the context belongs to no thread, and has no other owner.
unsafe impl Send for Disassembler {}

impl Disassembler {
    pub fn new(gpu: Gpu, wave_size: usize) -> Option<Self> {
        static REGISTER: Once = Once::new();
        REGISTER.call_once(|| {
            Target::initialize_amd_gpu(&InitializationConfig::default());
            // SAFETY: it only stores a constructor in the target registered just above.
            unsafe { LLVMInitializeAMDGPUDisassembler() };
        });
        let halves = if gpu.generation() == Generation::Rdna2 { "" } else { ",+real-true16" };
        let features = CString::new(format!("+wavefrontsize{wave_size}{halves}")).ok()?;
        let name = CString::new(gpu.name()).ok()?;
        let (triple, gpu) = (c"amdgcn--amdpal".as_ptr(), name.as_ptr());
        // SAFETY: the strings end in NUL, and the callbacks are optional.
        let context = unsafe {
            LLVMCreateDisasmCPUFeatures(triple, gpu, features.as_ptr(), null_mut(), 0, None, None)
        };
        (!context.is_null()).then_some(Self(context))
    }

    /// The text and length of the instruction that `code` starts with.
    pub fn instruction(&self, code: &[u8]) -> Option<(String, usize)> {
        let mut text = [0_u8; 256];
        // SAFETY: the context is live, `code` is only read, and both lengths are the buffers' own.
        let length = unsafe {
            let (input, output) = (code.as_ptr().cast_mut(), text.as_mut_ptr().cast());
            LLVMDisasmInstruction(self.0, input, code.len() as u64, 0, output, text.len())
        };
        let text = CStr::from_bytes_until_nul(&text).ok()?.to_str().ok()?;
        (length > 0).then(|| (text.trim().to_owned(), length))
    }
}

impl Drop for Disassembler {
    fn drop(&mut self) {
        // SAFETY: the context came from `new` and is not used again.
        unsafe { LLVMDisasmDispose(self.0) }
    }
}
