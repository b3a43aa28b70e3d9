//! What the compiler implements.

use crate::pointer::text;
use std::ffi::c_char;

/// Whether some target implements a SPIR-V capability, such as "Int64", or an extension, such as
/// "SPV_KHR_8bit_storage".
///
/// # Safety
/// `name` is `NULL` or a C string.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn llpc_supports(name: *const c_char) -> bool {
    // SAFETY: the caller promises that.
    let name = unsafe { text(name, "name") }.unwrap_or_default();
    llpc::capabilities().chain(llpc::extensions()).any(|known| Some(known) == name)
}
