//! C's pointers as Rust values, with the faults that can be seen turned into errors.

use llpc::{Error, Result};
use std::ffi::{CStr, CString, c_char};

pub fn wrong(what: impl Into<String>) -> Error {
    Error::Pipeline(what.into())
}

pub fn required<T>(pointer: Option<T>, name: &str) -> Result<T> {
    pointer.ok_or_else(|| wrong(format!("`{name}` is NULL")))
}

/// # Safety
/// `start` is null or points to `count` items that outlive the result.
pub unsafe fn items<'a, T>(start: *const T, count: usize, name: &str) -> Result<&'a [T]> {
    if count == 0 {
        return Ok(&[]);
    }
    required((!start.is_null()).then_some(()), name)?;
    // SAFETY: the caller promises `count` items.
    Ok(unsafe { std::slice::from_raw_parts(start, count) })
}

/// # Safety
/// `start` is null or a C string that outlives the result.
pub unsafe fn text<'a>(start: *const c_char, name: &str) -> Result<Option<&'a str>> {
    // SAFETY: the caller promises a C string.
    let bytes = (!start.is_null()).then(|| unsafe { CStr::from_ptr(start) });
    bytes.map(CStr::to_str).transpose().map_err(|_| wrong(format!("`{name}` is not UTF-8")))
}

/// A number for which 0 means the default.
pub fn given(number: u32) -> Option<u32> {
    (number != 0).then_some(number)
}

/// The value of an enumeration whose constants count from 0.
pub fn chosen<T, const N: usize>(number: u32, values: [T; N], name: &str) -> Result<T> {
    values
        .into_iter()
        .nth(number as usize)
        .ok_or_else(|| wrong(format!("{number} is not an {name}")))
}

pub fn c_text(text: &str) -> CString {
    CString::new(text.replace('\0', "\\0")).unwrap_or_default()
}
