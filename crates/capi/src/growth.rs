//! How the API grows: its version, and structs that tell their size.

use crate::pointer::wrong;
use llpc::{Error, Result};
use std::ffi::c_char;
use std::mem::MaybeUninit;

/// Counts up with each release that adds to this header. That of llpc-rs 0.1.0 counts as 1.
pub const LLPC_API_VERSION: u32 = 2;

/// The `LLPC_API_VERSION` of the library that is loaded. If that is lower than the program's, its
/// outputs lack the newer fields.
#[unsafe(no_mangle)]
pub extern "C" fn llpc_api_version() -> u32 {
    LLPC_API_VERSION
}

/// The release of the library that is loaded, such as "0.2.0". The text is never freed.
#[unsafe(no_mangle)]
pub extern "C" fn llpc_version() -> *const c_char {
    concat!(env!("CARGO_PKG_VERSION"), "\0").as_ptr().cast()
}

/// A struct to which later versions add fields.
///
/// # Safety
/// It starts with its size as a `usize`, and zeros are a valid value.
pub(crate) unsafe trait Growing: Sized {
    const NAME: &str;
}

/// Makes a struct [`Growing`]. A later field must not land in padding that old programs leave unset.
macro_rules! growing {
    ($name:ident, ends with $last:ident: $type:ty) => {
        const _: () = {
            assert!(std::mem::offset_of!($name, struct_size) == 0);
            assert!(std::mem::offset_of!($name, $last) + size_of::<$type>() == size_of::<$name>());
        };
        // SAFETY: the size is first, and each field is a number, a switch or a raw pointer.
        unsafe impl $crate::growth::Growing for $name {
            const NAME: &str = stringify!($name);
        }
    };
}

pub(crate) use growing;

/// A caller's struct of any version, with zeros for the fields that it lacks.
///
/// # Safety
/// `start` is null, or points to as many bytes as the struct says that it has.
pub(crate) unsafe fn read<T: Growing>(start: *const T) -> Result<Option<T>> {
    if start.is_null() {
        return Ok(None);
    }
    // SAFETY: every version starts with its size.
    let size = unsafe { start.cast::<usize>().read() };
    const MOST_BYTES: usize = 4096;
    if size == 0 || size > MOST_BYTES || !size.is_multiple_of(align_of::<T>()) {
        return Err(wrong(format!("`struct_size` is {size}, and must be sizeof({})", T::NAME)));
    }
    let (start, known) = (start.cast::<u8>(), size.min(size_of::<T>()));
    let mut value = MaybeUninit::<T>::zeroed();
    // SAFETY: the caller promises `size` bytes, of which `value` has room for `known`.
    unsafe {
        if std::slice::from_raw_parts(start.add(known), size - known).iter().any(|&it| it != 0) {
            let feature = format!("a field of {} from a later version of the API", T::NAME);
            return Err(Error::Unsupported { feature });
        }
        value.as_mut_ptr().cast::<u8>().copy_from_nonoverlapping(start, known);
        Ok(Some(value.assume_init()))
    }
}
