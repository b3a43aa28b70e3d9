//! The memory of the machine that the driver runs on.
#![allow(unsafe_code, reason = "asks the system")]

use std::sync::LazyLock;

pub const PAGE_BYTES: usize = 4096;

/// The machine's memory, or a container's share of it.
pub fn total_bytes() -> u64 {
    static BYTES: LazyLock<u64> = LazyLock::new(|| {
        // SAFETY: `sysconf` has no preconditions.
        let pages = unsafe { libc::sysconf(libc::_SC_PHYS_PAGES) };
        let share = std::fs::read_to_string("/sys/fs/cgroup/memory.max").unwrap_or_default();
        share.trim().parse().unwrap_or(u64::MAX).min(pages.unsigned_abs() * PAGE_BYTES as u64)
    });
    *BYTES
}
