//! The rounding and flushing that compiled code runs under.
#![allow(unsafe_code, reason = "the JIT boundary")]

use crate::model::{FloatControls, Reflection};

/// Denormals are slow on many CPUs, so they are flushed unless the shader needs them. One switch
/// serves 32 and 64 bits. Halves are computed as floats, among which theirs are normal.
pub fn flushes_denormals(reflection: &Reflection) -> bool {
    !reflection.float_controls.into_iter().any(FloatControls::needs_denormals)
}

/// Keeps the host's choice of rounding, flushing and traps away from shaders while it lives.
pub struct FloatMode {
    saved: u32,
}

impl FloatMode {
    /// Round to nearest, keep denormals, mask every exception.
    pub const STANDARD: u32 = 0x1f80;
    /// Flush denormal results, and take denormal operands as zero.
    pub const FLUSH: u32 = 0x8040;

    pub fn enter(mode: u32) -> Self {
        let mut saved = 0u32;
        // SAFETY: the instruction writes four bytes to `saved`.
        unsafe { std::arch::asm!("stmxcsr [{}]", in(reg) &mut saved, options(nostack)) };
        Self::set(mode);
        Self { saved }
    }

    fn set(mode: u32) {
        // SAFETY: the modes are valid. While one flushes, the only Rust code that handles floats is
        // the runtime's stand-ins for instructions, whose operands the compiler cannot know.
        unsafe { std::arch::asm!("ldmxcsr [{}]", in(reg) &mode, options(nostack)) };
    }
}

impl Drop for FloatMode {
    fn drop(&mut self) {
        Self::set(self.saved);
    }
}
