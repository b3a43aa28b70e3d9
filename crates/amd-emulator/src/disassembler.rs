//! LLVM's disassembler, which spares us the encoding tables.

#![allow(unsafe_code, reason = "inkwell does not wrap the disassembler")]

use inkwell::llvm_sys::disassembler::{
    LLVMCreateDisasmCPUFeatures, LLVMDisasmContextRef, LLVMDisasmDispose, LLVMDisasmInstruction,
};
use inkwell::targets::{InitializationConfig, Target};
use std::ffi::CStr;
use std::ptr::null_mut;
use std::sync::Once;

/// The longest gfx11 instruction.
pub const MAX_INSTRUCTION_BYTES: usize = 12;

unsafe extern "C" {
    fn LLVMInitializeAMDGPUDisassembler();
}

pub struct Disassembler(LLVMDisasmContextRef);

impl Disassembler {
    pub fn new(wave_size: usize) -> Option<Self> {
        static REGISTER: Once = Once::new();
        REGISTER.call_once(|| {
            Target::initialize_amd_gpu(&InitializationConfig::default());
            // SAFETY: it only stores a constructor in the target registered just above.
            unsafe { LLVMInitializeAMDGPUDisassembler() };
        });
        let features = match wave_size {
            32 => c"+real-true16,+wavefrontsize32",
            _ => c"+real-true16,+wavefrontsize64",
        };
        let (triple, gpu) = (c"amdgcn--amdpal".as_ptr(), c"gfx1100".as_ptr());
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
