//! State that Vulkan has the application keep to one thread at a time.
#![allow(unsafe_code, reason = "relies on Vulkan's rule of external synchronization")]

use std::cell::UnsafeCell;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

/// A lock would be half of what a command costs: each of its two atomic operations waits for the
/// stores to cache lines that the queue's thread has read.
#[derive(Default)]
pub struct Exclusive<T> {
    value: UnsafeCell<T>,
    is_in_use: AtomicBool,
}

// SAFETY: a valid program makes one call at a time on such an object, and orders them itself.
unsafe impl<T: Send> Sync for Exclusive<T> {}

/// Ends the use, even in a panic.
struct Use<'a>(&'a AtomicBool);

impl Drop for Use<'_> {
    fn drop(&mut self) {
        self.0.store(false, Relaxed);
    }
}

impl<T> Exclusive<T> {
    /// # Panics
    /// If `action` asks for the value again, and mostly if another thread has it.
    pub fn with<R>(&self, action: impl FnOnce(&mut T) -> R) -> R {
        assert!(!self.is_in_use.load(Relaxed), "two calls use one command buffer at once");
        self.is_in_use.store(true, Relaxed);
        let _use = Use(&self.is_in_use);
        // SAFETY: no other thread has the value, as above, and the flag shows that this one has not.
        action(unsafe { &mut *self.value.get() })
    }
}
