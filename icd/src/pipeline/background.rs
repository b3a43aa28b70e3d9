//! Threads that compile while the program goes on.
#![allow(unsafe_code, reason = "has the C library call back at exit")]

use crate::sync::lock;
use crate::threads;
use std::collections::VecDeque;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Mutex, OnceLock, PoisonError, RwLock};
use std::thread::JoinHandle;

type Job = Box<dyn FnOnce() + Send>;

/// A job may never run, so whoever needs its result must be able to do it too.
#[derive(Clone)]
pub struct Background(Arc<Mutex<State>>);

struct State {
    jobs: VecDeque<Job>,
    threads: Vec<JoinHandle<()>>,
    /// How many more threads may start. A thread ends when it finds no job.
    free: usize,
    is_closed: bool,
}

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

impl Background {
    pub fn new(threads: usize) -> Self {
        EXIT_WATCH.with(|_| ());
        let (jobs, handles) = Default::default();
        Self(Arc::new(Mutex::new(State {
            jobs,
            threads: handles,
            free: threads,
            is_closed: false,
        })))
    }

    pub fn run(&self, job: impl FnOnce() + Send + 'static) {
        PROCESS.get_or_init(|| {
            // SAFETY: the C library calls the function before it unloads the driver.
            unsafe { libc::atexit(stop_jobs) };
            std::process::id()
        });
        let mut state = lock(&self.0);
        if state.is_closed {
            return;
        }
        state.jobs.push_back(Box::new(job));
        state.threads.retain(|thread| !thread.is_finished());
        let pool = self.clone();
        if state.free > 0
            && let Ok(thread) = threads::spawn("llpc-compile", move || pool.serve())
        {
            state.free -= 1;
            state.threads.push(thread);
        }
    }

    fn serve(&self) {
        let next = || {
            let mut state = lock(&self.0);
            state.free += usize::from(state.jobs.is_empty());
            state.jobs.pop_front()
        };
        while let Some(job) = next() {
            if let Ok(is_ending) = IS_ENDING.read()
                && !*is_ending
            {
                _ = catch_unwind(AssertUnwindSafe(job));
            }
        }
    }

    /// Drops the jobs that have not started, and waits for the others.
    pub fn close(&self) {
        let mut state = lock(&self.0);
        state.is_closed = true;
        let (jobs, threads) = (std::mem::take(&mut state.jobs), std::mem::take(&mut state.threads));
        drop((state, jobs));
        threads.into_iter().for_each(|thread| _ = thread.join());
    }
}

#[cfg(test)]
mod tests {
    use super::Background;
    use std::sync::mpsc;

    #[test]
    fn more_jobs_than_threads_all_run_until_it_is_closed() {
        let (background, (sender, receiver)) = (Background::new(2), mpsc::channel());
        let send = |number| {
            let sender = sender.clone();
            background.run(move || sender.send(number).unwrap())
        };
        (0..10).for_each(send);
        assert_eq!(receiver.iter().take(10).sum::<u32>(), 45);
        background.close();
        send(1);
        drop(sender);
        assert!(receiver.recv().is_err());
    }
}
