//! Sharing one command among the cores.
//!
//! A command is a range of like items, such as workgroups. The queue's thread always works on it
//! itself, and calls for help only when what is left outweighs a wake-up. Threads then claim
//! chunks in rising order, smaller toward the end so that they finish together. The queue waits
//! for the items and not for the helpers, so one that wakes late delays nothing.

use crate::error::{Error, Result};
use crate::sync::{Monitor, lock};
use crate::threads::spawn;
use llpc::cpu::Scratch;
use std::iter::{from_fn, once};
use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed, Ordering::SeqCst};
use std::sync::{Arc, Mutex, OnceLock};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

/// The work, in nanoseconds, that makes one more thread worth waking.
const WORK_PER_THREAD: u64 = 25_000;

/// The least work, in nanoseconds, that is worth claiming as a chunk, or giving to a thread that is
/// still awake.
const WORK_PER_CHUNK: u64 = 4_000;

/// How long items that may wait for each other can all be busy before more get a thread.
const STALL: Duration = Duration::from_millis(10);

/// The most items that can wait for each other, about as many workgroups as a GPU holds at once.
const MOST_WAITING: usize = 1024;

/// The nanoseconds that one item of some kind of work last took.
pub struct Cost(AtomicU64);

impl Default for Cost {
    /// Work that has never run is taken to be worth sharing.
    fn default() -> Self {
        Self(AtomicU64::new(WORK_PER_THREAD))
    }
}

impl Cost {
    pub fn none() -> Self {
        Self(AtomicU64::new(0))
    }

    pub fn of(&self, items: u64) -> u64 {
        self.0.load(Relaxed).saturating_mul(items)
    }

    pub fn measure(&self, start: Instant, items: u64) {
        if let Some(each) = (start.elapsed().as_nanos() as u64).checked_div(items) {
            self.0.store(each.max(1), Relaxed);
        }
    }
}

/// The ranges of a command's items that one thread gets. There is at least one.
pub type Chunks<'a> = &'a mut dyn Iterator<Item = Range<u64>>;

/// Runs all the chunks that it is given.
pub trait Work: Fn(Chunks<'_>, &mut Scratch) -> Result + Send + Sync + 'static {}

impl<F: Fn(Chunks<'_>, &mut Scratch) -> Result + Send + Sync + 'static> Work for F {}

struct Job<W: ?Sized = dyn Work> {
    next: AtomicU64,
    end: u64,
    unfinished: AtomicU64,
    least_chunk: u64,
    /// A chunk is this fraction of the unclaimed items.
    divisor: u64,
    failure: OnceLock<Error>,
    work: W,
}

impl Job {
    fn new(items: Range<u64>, least_chunk: u64, divisor: u64, work: impl Work) -> Arc<Self> {
        let (next, unfinished) = (items.start.into(), (items.end - items.start).into());
        let failure = OnceLock::new();
        Arc::new(Job { next, end: items.end, unfinished, least_chunk, divisor, failure, work })
    }

    fn claim(&self) -> Option<Range<u64>> {
        let chunk_end = |start: u64| {
            let left = self.end - start;
            start + (left / self.divisor).max(self.least_chunk).min(left)
        };
        let advance = |start| (start < self.end).then(|| chunk_end(start));
        let start = self.next.fetch_update(Relaxed, Relaxed, advance).ok()?;
        Some(start..chunk_end(start))
    }

    /// Runs chunks until none is left, and returns how many items that was.
    fn drain(&self, scratch: &mut Scratch) -> u64 {
        let mut items = 0;
        while let Some(first) = self.claim() {
            // Chunks that fail or panic still count as finished, or the queue would wait for ever.
            let mut claim = || self.claim().inspect(|chunk| items += chunk.end - chunk.start);
            let chunks = &mut once(first.clone()).chain(from_fn(&mut claim));
            let outcome = catch_unwind(AssertUnwindSafe(|| (self.work)(chunks, scratch)));
            items += first.end - first.start;
            if let Err(error) = outcome.unwrap_or_else(|_| Err(Error::panicked())) {
                self.failure.get_or_init(|| error);
            }
        }
        self.unfinished.fetch_sub(items, SeqCst);
        items
    }

    fn is_finished(&self) -> bool {
        self.unfinished.load(SeqCst) == 0
    }
}

/// Where the queue's thread posts jobs for the helpers.
#[derive(Default)]
struct Board {
    job: Mutex<Option<Arc<Job>>>,
    jobs_posted: AtomicU64,
    closed: AtomicBool,
    posted: Monitor,
    finished: Monitor,
}

impl Board {
    fn serve(&self) {
        let mut scratch = Scratch::default();
        while !self.closed.load(SeqCst) {
            let seen = self.jobs_posted.load(SeqCst);
            let job = lock(&self.job).clone();
            if job.is_some_and(|job| job.drain(&mut scratch) > 0 && job.is_finished()) {
                self.finished.notify();
            }
            self.posted.wait(|| self.jobs_posted.load(SeqCst) != seen || self.closed.load(SeqCst));
        }
    }
}

/// The calling thread and its helpers, which start when they are first needed.
pub struct Workers {
    threads: usize,
    scratch: Scratch,
    board: Arc<Board>,
    helpers: Vec<JoinHandle<()>>,
}

impl Workers {
    pub fn new(threads: usize) -> Self {
        Self { threads, scratch: Scratch::default(), board: Arc::default(), helpers: Vec::new() }
    }

    /// Runs `work` on the items `0..count`. It is not called again once this has returned.
    pub fn run(&mut self, count: u64, cost: &Cost, work: impl Work) -> Result {
        if count == 0 {
            return Ok(());
        } else if count == 1 || self.threads == 1 {
            return work(&mut once(0..count), &mut self.scratch);
        }
        // The cost is only last time's, so work that looks small is checked on the way.
        let (start, mut done) = (Instant::now(), 0);
        loop {
            if let threads @ 2.. = self.threads_for(cost.of(count - done)).min(count - done) {
                return self.share(done..count, threads, cost, work);
            }
            let end = (done * 8).max(count.div_ceil(16)).min(count);
            work(&mut once(done..end), &mut self.scratch)?;
            done = end;
            cost.measure(start, done);
            if done == count {
                return Ok(());
            }
        }
    }

    fn awake_helpers(&self) -> usize {
        self.helpers.len() - self.board.posted.sleepers()
    }

    /// How many threads so many nanoseconds of work deserve.
    fn threads_for(&self, work: u64) -> u64 {
        let at_hand = (work / WORK_PER_CHUNK).min(self.awake_helpers() as u64 + 1);
        (work / WORK_PER_THREAD).max(at_hand).min(self.threads as u64)
    }

    fn share(&mut self, items: Range<u64>, threads: u64, cost: &Cost, work: impl Work) -> Result {
        let count = items.end - items.start;
        let least_chunk = WORK_PER_CHUNK.div_ceil(cost.of(1)).min(count.div_ceil(4 * threads));
        let job = Job::new(items, least_chunk, 4 * threads, work);
        self.post(&job, threads as usize - 1);
        let start = Instant::now();
        cost.measure(start, job.drain(&mut self.scratch));
        self.finish(&job)
    }

    /// [`run`](Self::run) for items that may wait for each other, even for later ones. Each thread
    /// takes one at a time, and whenever all of them are stuck, their number doubles.
    pub fn run_waiting(&mut self, count: u64, work: impl Work) -> Result {
        if count <= 1 {
            return work(&mut once(0..count), &mut self.scratch);
        }
        let job = Job::new(0..count, 1, u64::MAX, work);
        self.post(&job, self.threads);
        let (finished, mut running) = (&self.board.finished, self.helpers.len());
        let help = || {
            job.drain(&mut Scratch::default());
            finished.notify();
        };
        thread::scope(|scope| {
            let mut claimed = 0;
            while !finished.wait_for(STALL, || job.is_finished()) {
                if std::mem::replace(&mut claimed, job.next.load(Relaxed)) == claimed {
                    let unclaimed = usize::try_from(count - claimed).unwrap_or(usize::MAX);
                    let more =
                        running.max(1).min(unclaimed).min(MOST_WAITING.saturating_sub(running));
                    let start = |_: &_| thread::Builder::new().spawn_scoped(scope, help).is_ok();
                    running += (0..more).take_while(start).count();
                }
                if running == 0 {
                    help();
                }
            }
        });
        self.finish(&job)
    }

    fn post(&mut self, job: &Arc<Job>, helpers: usize) {
        *lock(&self.board.job) = Some(job.clone());
        self.board.jobs_posted.fetch_add(1, SeqCst);
        self.wake(helpers);
    }

    fn finish(&self, job: &Job) -> Result {
        self.board.finished.wait(|| job.is_finished());
        *lock(&self.board.job) = None;
        job.failure.get().cloned().map_or(Ok(()), Err)
    }

    fn wake(&mut self, helpers: usize) {
        self.board.posted.notify_some(helpers);
        while self.helpers.len() < helpers {
            let board = self.board.clone();
            match spawn("llpc-worker", move || board.serve()) {
                Ok(helper) => self.helpers.push(helper),
                Err(error) => {
                    self.threads = self.helpers.len() + 1;
                    return log::warn!("running on {} threads only: {error}", self.threads);
                }
            }
        }
    }
}

impl Drop for Workers {
    fn drop(&mut self) {
        self.board.closed.store(true, SeqCst);
        self.board.posted.notify();
        self.helpers.drain(..).for_each(|helper| drop(helper.join()));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_on_either_thread_fails_the_job() {
        for helper_panics in [true, false] {
            // Each of the two items waits for the other, so each thread gets one.
            let (caller, both) = (thread::current().id(), std::sync::Barrier::new(2));
            let result =
                Workers::new(2).run(2, &Cost::default(), move |_: Chunks<'_>, _: &mut _| {
                    both.wait();
                    assert_eq!(thread::current().id() == caller, helper_panics);
                    Ok(())
                });
            assert!(result.unwrap_err().to_string().contains("panicked"));
        }
    }
}
