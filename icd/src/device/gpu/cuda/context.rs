//! The context in which calls run, and their errors.

use crate::error::{Error, Result};
use ash::vk;
use cudarc::driver::sys::{self, CUcontext, CUdevice, CUresult};
use std::sync::Arc;

/// A handle of CUDA's, all of which any thread may use.
#[derive(Clone, Copy)]
pub struct Handle<T>(pub T);

// SAFETY: CUDA locks what a handle names.
unsafe impl<T> Send for Handle<T> {}
// SAFETY: the same.
unsafe impl<T> Sync for Handle<T> {}

/// A GPU's primary context. Others in the process, such as PyTorch, use it too, so it is current
/// only during our calls and is never reset.
pub struct Context {
    device: CUdevice,
    raw: Handle<CUcontext>,
}

impl Context {
    pub fn retain(device: CUdevice) -> Result<Arc<Self>> {
        // SAFETY: the call writes one handle.
        let raw = output(|raw| unsafe { sys::cuDevicePrimaryCtxRetain(raw, device) })?;
        Ok(Arc::new(Self { device, raw: Handle(raw) }))
    }

    /// The context if it exists already. Making one takes a large part of a second.
    pub fn if_active(device: CUdevice) -> Option<Arc<Self>> {
        let mut flags = 0;
        // SAFETY: the call writes two numbers.
        let active =
            output(|active| unsafe { sys::cuDevicePrimaryCtxGetState(device, &mut flags, active) });
        (active.ok()? != 0).then(|| Self::retain(device).ok())?
    }

    /// Runs `calls` with the context current.
    pub fn enter<T>(&self, calls: impl FnOnce() -> Result<T>) -> Result<T> {
        // SAFETY: the context is retained.
        check(unsafe { sys::cuCtxPushCurrent_v2(self.raw.0) })?;
        let outcome = calls();
        // SAFETY: it undoes the push.
        _ = output(|popped| unsafe { sys::cuCtxPopCurrent_v2(popped) });
        outcome
    }

    pub fn call(&self, call: impl FnOnce() -> CUresult) -> Result {
        self.enter(|| check(call()))
    }

    /// Makes a call that writes its result through a pointer.
    pub fn make<T: Plain>(&self, call: impl FnOnce(&mut T) -> CUresult) -> Result<T> {
        self.enter(|| output(call))
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        // SAFETY: everything that was made in the context holds it, so nothing is left.
        unsafe { sys::cuDevicePrimaryCtxRelease_v2(self.device) };
    }
}

/// What a call may write as its result.
pub trait Plain {
    const BLANK: Self;
}

impl<T> Plain for *mut T {
    const BLANK: Self = std::ptr::null_mut();
}

impl Plain for i32 {
    const BLANK: Self = 0;
}

impl Plain for u64 {
    const BLANK: Self = 0;
}

impl Plain for usize {
    const BLANK: Self = 0;
}

impl Plain for sys::CUuuid {
    const BLANK: Self = Self { bytes: [0; 16] };
}

pub fn output<T: Plain>(call: impl FnOnce(&mut T) -> CUresult) -> Result<T> {
    let mut value = T::BLANK;
    check(call(&mut value)).map(|()| value)
}

pub fn check(status: CUresult) -> Result {
    let code = match status {
        CUresult::CUDA_SUCCESS => return Ok(()),
        CUresult::CUDA_ERROR_OUT_OF_MEMORY => vk::Result::ERROR_OUT_OF_DEVICE_MEMORY,
        CUresult::CUDA_ERROR_INVALID_PTX | CUresult::CUDA_ERROR_INVALID_VALUE => {
            vk::Result::ERROR_UNKNOWN
        }
        _ => vk::Result::ERROR_DEVICE_LOST,
    };
    Err(Error::new(code, format!("{status:?}")))
}
