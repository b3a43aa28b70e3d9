//! Strings that come from LLVM.
#![allow(unsafe_code, reason = "the LLVM boundary")]

use std::ffi::{CStr, c_char};

/// Copies and frees a message that LLVM allocated.
pub(super) fn owned(message: *mut c_char) -> String {
    // SAFETY: LLVM's messages are NUL-terminated, and this one is not yet freed.
    let text = unsafe { CStr::from_ptr(message) }.to_string_lossy().into_owned();
    llvm!(LLVMDisposeMessage(message));
    text
}

/// Borrows the bytes that `get` returns, with the length that it writes to its argument.
pub(super) fn borrowed<'c>(get: impl FnOnce(&mut usize) -> *const c_char) -> &'c [u8] {
    let mut length = 0;
    let start = get(&mut length);
    if length == 0 {
        return &[];
    }
    // SAFETY: LLVM returned `length` bytes, which the context owns.
    unsafe { std::slice::from_raw_parts(start.cast(), length) }
}
