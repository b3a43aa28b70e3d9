//! Threads that compile while the program goes on.

use super::exit;
use crate::sync::lock;
use crate::threads;
use std::collections::VecDeque;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Mutex};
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

impl Background {
    pub fn new(threads: usize) -> Self {
        exit::watch_thread();
        let (jobs, handles) = Default::default();
        Self(Arc::new(Mutex::new(State {
            jobs,
            threads: handles,
            free: threads,
            is_closed: false,
        })))
    }

    pub fn run(&self, job: impl FnOnce() + Send + 'static) {
        exit::watch_process();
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
            exit::unless_ending(|| _ = catch_unwind(AssertUnwindSafe(job)));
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
