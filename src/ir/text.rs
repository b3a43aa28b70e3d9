//! Strings that come from LLVM.
#![allow(unsafe_code, reason = "the LLVM boundary")]

use std::ffi::{CStr, c_char};

/// Copies and frees a message.
///
/// # Safety
/// It must be one that LLVM has just allocated for the caller.
pub(super) unsafe fn owned(message: *mut c_char) -> String {
    // SAFETY: LLVM's messages end in NUL, and this one is freed only here.
    unsafe {
        let text = CStr::from_ptr(message).to_string_lossy().into_owned();
        super::sys::partial::LLVMDisposeMessage(message);
        text
    }
}

/// Borrows the bytes that `get` returns, with the length that it writes to its argument.
///
/// # Safety
/// They must stay as they are for `'c`.
pub(super) unsafe fn borrowed<'c>(get: impl FnOnce(&mut usize) -> *const c_char) -> &'c [u8] {
    let mut length = 0;
    let start = get(&mut length);
    if length == 0 {
        return &[];
    }
    // SAFETY: by the caller's promise.
    unsafe { std::slice::from_raw_parts(start.cast(), length) }
}
