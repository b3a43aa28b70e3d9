//! Cancelling compilations from another thread.

use llpc::Canceller;

/// A switch that ends the compilations which were given it. It cannot be turned back.
pub struct LlpcCanceller(pub(crate) Canceller);

/// Creates a canceller that has not cancelled yet.
#[unsafe(no_mangle)]
pub extern "C" fn llpc_canceller_create() -> *mut LlpcCanceller {
    Box::into_raw(Box::new(LlpcCanceller(Canceller::new())))
}

/// Ends each compilation that has this canceller, now or later, with `LLPC_ERROR_CANCELLED`.
/// It does not wait, so a signal handler may call it. `NULL` is allowed.
///
/// # Safety
/// The canceller came from this library.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn llpc_cancel(canceller: *const LlpcCanceller) {
    // SAFETY: the caller promises that it is null or live.
    if let Some(canceller) = unsafe { canceller.as_ref() } {
        canceller.0.cancel();
    }
}

/// Frees a canceller. `NULL` is allowed.
///
/// # Safety
/// The canceller came from this library, and no other call uses it, now or later.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn llpc_canceller_destroy(canceller: *mut LlpcCanceller) {
    if !canceller.is_null() {
        // SAFETY: `llpc_canceller_create` boxed it.
        drop(unsafe { Box::from_raw(canceller) });
    }
}
