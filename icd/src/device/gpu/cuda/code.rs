//! Has the driver assemble PTX.

use super::context::Context;
use crate::device::gpu::library::Library;
use crate::error::{Error, Result};
use cudarc::driver::sys::{self, CUjit_option};
use std::ffi::CStr;
use std::ptr::null_mut;

pub fn assemble(context: &Context, ptx: &[u8]) -> Result<Vec<u8>> {
    let (mut text, mut report) = ([ptx, &[0]].concat(), [0u8; 1024]);
    let mut options =
        [CUjit_option::CU_JIT_ERROR_LOG_BUFFER, CUjit_option::CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES];
    let mut values = [report.as_mut_ptr().cast(), std::ptr::without_provenance_mut(report.len())];
    // SAFETY: the text ends in NUL, each option has its value and outlives the linker, and the
    // image is copied before the linker that owns it is destroyed.
    let cubin = context.enter(|| unsafe {
        let linker = Context::output(|new| {
            sys::cuLinkCreate_v2(2, options.as_mut_ptr(), values.as_mut_ptr(), new)
        })?;
        let (kind, start, mut length) =
            (sys::CUjitInputType::CU_JIT_INPUT_PTX, text.as_mut_ptr().cast(), 0);
        let added = sys::cuLinkAddData_v2(
            linker,
            kind,
            start,
            text.len(),
            c"ptx".as_ptr(),
            0,
            null_mut(),
            null_mut(),
        );
        let image = Context::check(added).and_then(|()| {
            Context::output(|image| sys::cuLinkComplete(linker, image, &mut length))
        });
        let cubin = image.map(|image| std::slice::from_raw_parts(image.cast(), length).to_vec());
        sys::cuLinkDestroy(linker);
        cubin
    });
    cubin.map_err(|error| {
        let report = CStr::from_bytes_until_nul(&report).unwrap_or_default().to_string_lossy();
        Error::new(error.code, format!("the PTX was refused: {} {report}", error.reason()))
    })
}
