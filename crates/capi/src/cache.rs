//! The caller's own store for compiled pipelines.

use llpc::Result;
use llpc::cache::{Entry, Key};
use std::ffi::c_void;

/// The length of a cache key.
pub const LLPC_CACHE_KEY_BYTES: usize = 32;

/// A larger size can only come from a damaged store.
const MAX_ENTRY_BYTES: usize = 1 << 30;

/// Callbacks that keep compiled pipelines. Either may be `NULL`.
///
/// They run on the thread that compiles, so several may run at once. A key covers
/// the pipeline, the target and the build of the compiler. An entry that comes back damaged or
/// under another key is a miss.
#[repr(C)]
#[derive(Clone, Copy, Default)]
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
    /// What the cache has under the key, or else what `compile` gives, and whether it was the first.
    ///
    /// # Safety
    /// The callbacks do as their comments say.
    pub(crate) unsafe fn get_or_make<T: Entry>(
        &self,
        key: impl FnOnce() -> Key,
        compile: impl FnOnce() -> Result<T>,
    ) -> Result<(T, bool)> {
        let key = (self.load.is_some() || self.store.is_some()).then(key);
        // SAFETY: the caller vouches for the callbacks.
        if let Some(compiled) = key.and_then(|key| unsafe { self.get(&key) }) {
            return Ok((compiled, true));
        }
        let compiled = compile()?;
        if let Some(key) = key {
            // SAFETY: as above.
            unsafe { self.put(&key, &compiled) };
        }
        Ok((compiled, false))
    }

    /// # Safety
    /// The callback does as its comment says.
    unsafe fn get<T: Entry>(&self, key: &Key) -> Option<T> {
        let (load, bytes): (_, &[u8; LLPC_CACHE_KEY_BYTES]) = (self.load?, &key.0);
        // SAFETY: the callback writes nothing into a capacity of 0.
        let size = unsafe { load(self.user, bytes.as_ptr(), std::ptr::null_mut(), 0) };
        let mut entry = (1..=MAX_ENTRY_BYTES).contains(&size).then(|| vec![0u8; size])?;
        // SAFETY: `entry` has room for `size` bytes.
        let copied = unsafe { load(self.user, bytes.as_ptr(), entry.as_mut_ptr().cast(), size) };
        key.open_as(entry.get(..copied)?)
    }

    /// # Safety
    /// The callback does as its comment says.
    unsafe fn put(&self, key: &Key, compiled: &impl Entry) {
        if let Some(store) = self.store {
            let entry = key.seal_as(compiled);
            // SAFETY: both pointers are valid for the call.
            unsafe { store(self.user, key.0.as_ptr(), entry.as_ptr().cast(), entry.len()) };
        }
    }
}
