//! The driver's own threads: how many the process can afford, and how they start.
#![allow(unsafe_code, reason = "asks the system for a limit")]

use std::io;
use std::thread::{self, JoinHandle};

/// Enough for all but the largest CPU kernels, which bring a stack of their own.
const STACK_BYTES: usize = 8 << 20;

/// The address space that justifies a thread. Each takes its stack and a 64 MiB arena of the C
/// library, and most must be left to the program.
const ROOM_PER_THREAD: u64 = 512 << 20;

/// How many threads may share a job under the process's `RLIMIT_AS`.
pub fn affordable() -> usize {
    let mut limit = libc::rlimit { rlim_cur: libc::RLIM_INFINITY, rlim_max: libc::RLIM_INFINITY };
    // SAFETY: the call writes only `limit`.
    unsafe { libc::getrlimit(libc::RLIMIT_AS, &mut limit) };
    (limit.rlim_cur / ROOM_PER_THREAD).max(1) as usize
}

pub fn spawn(name: &str, body: impl FnOnce() + Send + 'static) -> io::Result<JoinHandle<()>> {
    thread::Builder::new().name(name.into()).stack_size(STACK_BYTES).spawn(body)
}
