//! Has the end of the process wait for the [background](super::background)'s jobs.
#![allow(unsafe_code, reason = "has the C library call back at exit")]

use std::sync::{OnceLock, PoisonError, RwLock};

/// Whether the process is ending. Each running job holds this to read: few programs destroy their
/// device, and `exit` would take LLVM's and CUDA's globals from under the job.
static IS_ENDING: RwLock<bool> = RwLock::new(false);

/// The C library drops a thread's values before it runs any other code at exit, even that of
/// libraries which a job has loaded since. It waits for the jobs if this is the first thread's.
struct ExitWatch(u32);

impl Drop for ExitWatch {
    fn drop(&mut self) {
        // SAFETY: the call has no preconditions.
        let is_first_thread = unsafe { libc::gettid() } as u32 == self.0;
        if is_first_thread {
            stop_jobs();
        }
    }
}

thread_local! {
    static EXIT_WATCH: ExitWatch = ExitWatch(std::process::id());
}

static PROCESS: OnceLock<u32> = OnceLock::new();

extern "C" fn stop_jobs() {
    // A forked child has the lock, but not the threads that hold it.
    if PROCESS.get() == Some(&std::process::id()) {
        *IS_ENDING.write().unwrap_or_else(PoisonError::into_inner) = true;
    }
}

/// Starts to watch for the end of the calling thread.
pub fn watch_thread() {
    EXIT_WATCH.with(|_| ());
}

/// Starts to watch for an `exit` on any thread.
pub fn watch_process() {
    PROCESS.get_or_init(|| {
        // SAFETY: the C library calls the function before it unloads the driver.
        unsafe { libc::atexit(stop_jobs) };
        std::process::id()
    });
}

/// Runs `job` unless the process is ending, and keeps it from ending meanwhile.
pub fn unless_ending(job: impl FnOnce()) {
    if let Ok(is_ending) = IS_ENDING.read()
        && !*is_ending
    {
        job();
    }
}
