//! Memory of the host, as the emulator takes it.

use crate::gpu::GARBAGE;
use std::ffi::c_void;

const PAGE_BYTES: usize = 4096;

/// The caller's own.
pub struct HostBytes(*mut [u8]);

// SAFETY: HIP lets any thread reach such memory.
unsafe impl Send for HostBytes {}

impl HostBytes {
    /// # Safety
    /// The bytes must stay mapped while the result lives.
    pub unsafe fn new(start: *mut c_void, bytes: usize) -> Self {
        Self(std::ptr::slice_from_raw_parts_mut(start.cast(), bytes))
    }
}

impl AsMut<[u8]> for HostBytes {
    fn as_mut(&mut self) -> &mut [u8] {
        // SAFETY: see `new`.
        unsafe { &mut *self.0 }
    }
}

/// The library's own, which starts at a page.
pub struct Pages(Vec<u8>);

impl Pages {
    pub fn new(bytes: usize) -> Option<Self> {
        let (mut all, length) = (Vec::new(), bytes.checked_add(PAGE_BYTES)?);
        all.try_reserve_exact(length).ok()?;
        all.resize(length, GARBAGE);
        Some(Self(all))
    }
}

impl AsMut<[u8]> for Pages {
    fn as_mut(&mut self) -> &mut [u8] {
        let (skipped, bytes) =
            (self.0.as_ptr().align_offset(PAGE_BYTES), self.0.len() - PAGE_BYTES);
        &mut self.0[skipped..][..bytes]
    }
}
