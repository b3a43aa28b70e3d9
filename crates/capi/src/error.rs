//! Errors, which functions return in place of `NULL`.

use llpc::Error;
use std::ffi::{CString, c_char};
use std::panic::{AssertUnwindSafe, catch_unwind};

/// Whose fault an error is.
pub type LlpcErrorKind = u32;
/// The module breaks a rule of SPIR-V or Vulkan.
pub const LLPC_ERROR_INVALID_SHADER: LlpcErrorKind = 1;
/// An argument is wrong, or does not fit the module.
pub const LLPC_ERROR_INVALID_ARGUMENT: LlpcErrorKind = 2;
/// The module uses something that the compiler or the target lacks.
pub const LLPC_ERROR_UNSUPPORTED: LlpcErrorKind = 3;
/// The module is past a documented limit.
pub const LLPC_ERROR_LIMIT: LlpcErrorKind = 4;
/// The operating system refused a request.
pub const LLPC_ERROR_SYSTEM: LlpcErrorKind = 5;
/// The compiler went wrong.
pub const LLPC_ERROR_INTERNAL: LlpcErrorKind = 6;
/// The request's canceller has cancelled.
pub const LLPC_ERROR_CANCELLED: LlpcErrorKind = 7;
/// The request's time limit has passed.
pub const LLPC_ERROR_TIMED_OUT: LlpcErrorKind = 8;

/// Why a call failed.
#[repr(C)]
pub struct LlpcError {
    /// One of `LLPC_ERROR_*`.
    pub kind: LlpcErrorKind,
    /// What is wrong and where, in UTF-8. It lives as long as the error.
    pub message: *const c_char,
}

impl From<Error> for LlpcError {
    fn from(error: Error) -> Self {
        let kind = match error {
            Error::Invalid { .. } => LLPC_ERROR_INVALID_SHADER,
            Error::Pipeline(_) => LLPC_ERROR_INVALID_ARGUMENT,
            Error::Unsupported { .. } => LLPC_ERROR_UNSUPPORTED,
            Error::Limit { .. } => LLPC_ERROR_LIMIT,
            Error::System(_) => LLPC_ERROR_SYSTEM,
            Error::Cancelled => LLPC_ERROR_CANCELLED,
            Error::TimedOut => LLPC_ERROR_TIMED_OUT,
            _ => LLPC_ERROR_INTERNAL,
        };
        Self { kind, message: crate::pointer::c_text(&error.to_string()).into_raw() }
    }
}

/// Frees an error. `NULL` is allowed.
///
/// # Safety
/// The error came from this library, and is not used again.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn llpc_error_destroy(error: *mut LlpcError) {
    if !error.is_null() {
        // SAFETY: `create` boxed the error, and `from` made its message.
        drop(unsafe { CString::from_raw(Box::from_raw(error).message.cast_mut()) });
    }
}

/// Stores what `make` gives in `*result` and returns null, or stores null and returns the error.
///
/// # Safety
/// `result` is null or can be written.
pub(crate) unsafe fn create<T>(
    result: *mut *mut T,
    make: impl FnOnce() -> llpc::Result<*mut T>,
) -> *mut LlpcError {
    let boxed = |error: Error| Box::into_raw(Box::new(error.into()));
    if result.is_null() {
        return boxed(crate::pointer::wrong("the pointer to the result is NULL"));
    }
    let panicked = |_| Err(Error::Internal { pass: "C API", report: "a panic".into() });
    let (value, error) = match catch_unwind(AssertUnwindSafe(make)).unwrap_or_else(panicked) {
        Ok(value) => (value, std::ptr::null_mut()),
        Err(error) => (std::ptr::null_mut(), boxed(error)),
    };
    // SAFETY: the caller promises that it can be written.
    unsafe { result.write(value) };
    error
}
