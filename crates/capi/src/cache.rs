//! The caller's own store for compiled pipelines.

use llpc::Compiled;
use llpc::cache::Key;
use std::ffi::c_void;

/// The length of a cache key.
pub const LLPC_CACHE_KEY_BYTES: usize = 32;

/// A larger size can only come from a damaged store.
const MAX_ENTRY_BYTES: usize = 1 << 30;

/// Callbacks that keep compiled pipelines. Either may be `NULL`.
///
/// They run on the thread that called `llpc_compile`, so several may run at once. A key covers
/// the pipeline, the target and the build of the compiler. An entry that comes back damaged or
/// under another key is a miss.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct LlpcCache {
    /// Passed to the callbacks.
    pub user: *mut c_void,
    /// Returns the size of the entry for `key`, or 0 if there is none. Copies the entry to `data`
    /// if `capacity` is enough. It is first called with a capacity of 0, to learn the size.
    pub load: Option<
        unsafe extern "C" fn(
            user: *mut c_void,
            key: *const u8,
            data: *mut c_void,
            capacity: usize,
        ) -> usize,
    >,
    /// Offers an entry to keep. `data` is valid only during the call.
    pub store: Option<
        unsafe extern "C" fn(user: *mut c_void, key: *const u8, data: *const c_void, size: usize),
    >,
}

impl LlpcCache {
    pub(crate) fn is_set(&self) -> bool {
        self.load.is_some() || self.store.is_some()
    }

    /// # Safety
    /// The callback does as its comment says.
    pub(crate) unsafe fn get(&self, key: &Key) -> Option<Compiled> {
        let (load, bytes): (_, &[u8; LLPC_CACHE_KEY_BYTES]) = (self.load?, &key.0);
        // SAFETY: the callback writes nothing into a capacity of 0.
        let size = unsafe { load(self.user, bytes.as_ptr(), std::ptr::null_mut(), 0) };
        let mut entry = (1..=MAX_ENTRY_BYTES).contains(&size).then(|| vec![0u8; size])?;
        // SAFETY: `entry` has room for `size` bytes.
        let copied = unsafe { load(self.user, bytes.as_ptr(), entry.as_mut_ptr().cast(), size) };
        key.open(entry.get(..copied)?)
    }

    /// # Safety
    /// The callback does as its comment says.
    pub(crate) unsafe fn put(&self, key: &Key, compiled: &Compiled) {
        if let Some(store) = self.store {
            let entry = key.seal(compiled);
            // SAFETY: both pointers are valid for the call.
            unsafe { store(self.user, key.0.as_ptr(), entry.as_ptr().cast(), entry.len()) };
        }
    }
}
