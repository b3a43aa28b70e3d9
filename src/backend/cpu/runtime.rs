//! The functions that generated code calls: what the instruction set lacks, and `debugPrintfEXT`.
#![allow(unsafe_code, reason = "the JIT boundary")]

use super::float_mode::FloatMode;
use half::f16;

/// The name of [`print`].
pub const PRINTF_SYMBOL: &str = "llpc_printf";

pub fn address_of(name: &str) -> Option<u64> {
    let function = match name {
        PRINTF_SYMBOL => print as *const (),
        "fmaf" => fused_f32 as *const (),
        "fma" => fused_f64 as *const (),
        "fminf" => minimum as *const (),
        "fmaxf" => maximum as *const (),
        "__extendhfsf2" => half_to_float as *const (),
        "__truncsfhf2" => float_to_half as *const (),
        "__truncdfhf2" => double_to_half as *const (),
        _ => return None,
    };
    Some(function as u64)
}

extern "C" fn fused_f32(a: f32, b: f32, c: f32) -> f32 {
    a.mul_add(b, c)
}

extern "C" fn fused_f64(a: f64, b: f64, c: f64) -> f64 {
    a.mul_add(b, c)
}

// LLVM calls these two for a single half.
extern "C" fn minimum(a: f32, b: f32) -> f32 {
    a.min(b)
}

extern "C" fn maximum(a: f32, b: f32) -> f32 {
    a.max(b)
}

// A half travels in the low bits of a vector register, as a float does.
extern "C" fn half_to_float(half: f32) -> f32 {
    f16::from_bits(half.to_bits() as u16).to_f32()
}

extern "C" fn float_to_half(value: f32) -> f32 {
    f32::from_bits(f16::from_f32(value).to_bits().into())
}

extern "C" fn double_to_half(value: f64) -> f32 {
    // Rounding to an odd float first keeps the second rounding from going the wrong way at a tie.
    let near = value as f32;
    let toward_zero = near.to_bits() - u32::from(f64::from(near).abs() > value.abs());
    float_to_half(f32::from_bits(toward_zero | u32::from(f64::from(near) != value)))
}

/// Prints one invocation's message. Integers come zero-extended to 64 bits, and floats as doubles.
unsafe extern "C" fn print(
    formats: *const Vec<String>,
    index: u32,
    arguments: *const u64,
    count: u32,
) {
    // SAFETY: `Kernel::run` passes its formats through, and the code has stored `count` arguments.
    let (formats, arguments) =
        unsafe { (&*formats, std::slice::from_raw_parts(arguments, count as usize)) };
    let Some(format) = formats.get(index as usize) else { return };
    // Rust's formatting expects Rust's float mode, and a panic cannot cross generated code.
    let _mode = FloatMode::enter(FloatMode::STANDARD);
    _ = std::panic::catch_unwind(|| crate::abi::printf::print(format, arguments));
}
