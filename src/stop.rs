//! Giving up on a compilation.
//!
//! Nothing can interrupt LLVM within a pass. So a compilation that may be stopped runs on a second
//! thread, with a copy of its inputs, while the caller waits. A caller that gives up returns at
//! once, and the thread ends when it next [checks](check).

use crate::{Error, Result};
use std::cell::{Cell, OnceCell};
use std::panic::{self, AssertUnwindSafe};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, PoisonError, Weak, mpsc};
use std::time::{Duration, Instant};
use std::{process, thread};

/// How often a waiting caller looks at its [`Canceller`].
const POLL: Duration = Duration::from_millis(5);

/// While so many threads wind down, no other starts. That bounds their memory.
const MOST_ABANDONED: usize = 8;

/// Cancels compilations from another thread. Its clones are all the same switch.
#[derive(Debug, Clone, Default)]
pub struct Canceller(Arc<AtomicBool>);

impl Canceller {
    /// One that has not cancelled yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Ends each compilation that was given this, now or later. A signal handler may call it.
    pub fn cancel(&self) {
        self.0.store(true, Ordering::Relaxed);
    }

    /// Whether [`cancel`](Self::cancel) has been called.
    pub fn is_cancelled(&self) -> bool {
        self.0.load(Ordering::Relaxed)
    }
}

/// When to give up on a compilation. The default is never.
///
/// It is no part of a pipeline, and so of no cache key.
#[derive(Debug, Clone, Default)]
pub struct Stop {
    canceller: Option<Canceller>,
    deadline: Option<Instant>,
}

impl Stop {
    /// Never, until a reason is added.
    pub fn new() -> Self {
        Self::default()
    }

    /// Gives up with [`Error::TimedOut`] once `limit` has passed, counted from this call.
    pub fn after(self, limit: Duration) -> Self {
        Self { deadline: Instant::now().checked_add(limit), ..self }
    }

    /// Gives up with [`Error::Cancelled`] once `canceller` cancels.
    pub fn on(self, canceller: &Canceller) -> Self {
        Self { canceller: Some(canceller.clone()), ..self }
    }

    pub(crate) fn is_never(&self) -> bool {
        self.canceller.is_none() && self.deadline.is_none()
    }

    /// How long to wait before asking again, or the error if it is time to give up.
    fn patience(&self) -> Result<Duration> {
        let left = self.deadline.map(|end| end.saturating_duration_since(Instant::now()));
        match (&self.canceller, left.unwrap_or(Duration::MAX)) {
            (Some(canceller), _) if canceller.is_cancelled() => Err(Error::Cancelled),
            (_, Duration::ZERO) => Err(Error::TimedOut),
            (Some(_), left) => Ok(left.min(POLL)),
            (None, left) => Ok(left),
        }
    }

    /// Runs `work` on this thread's worker, and waits for it until it is time to give up.
    pub(crate) fn run<T: Send + 'static>(
        &self,
        work: impl FnOnce() -> Result<T> + Send + 'static,
    ) -> Result<T> {
        self.patience()?;
        let idle = WORKER.try_with(Cell::take).ok().flatten();
        let idle = idle.filter(|worker| worker.process == process::id());
        let worker = idle.map_or_else(|| self.start_worker(), Ok)?;
        let (sender, receiver) = mpsc::sync_channel(1);
        let job = move || _ = sender.send(panic::catch_unwind(AssertUnwindSafe(work)));
        worker.jobs.send(Box::new(job)).expect("a worker lives as long as it can get jobs");
        loop {
            let patience = self.patience().inspect_err(|_| worker.abandon())?;
            if let Ok(outcome) = receiver.recv_timeout(patience) {
                _ = WORKER.try_with(|idle| idle.set(Some(worker)));
                return outcome.unwrap_or_else(|cause| panic::resume_unwind(cause));
            }
        }
    }

    fn start_worker(&self) -> Result<Worker> {
        while abandoned_count() >= MOST_ABANDONED {
            thread::sleep(self.patience()?.min(POLL));
        }
        let (jobs, queue) = mpsc::channel::<Job>();
        let given_up = Canceller::new();
        let own = given_up.clone();
        let started = thread::Builder::new().name("llpc-compile".into()).spawn(move || {
            GIVEN_UP.with(|cell| _ = cell.set(own));
            queue.into_iter().for_each(|job| job());
        });
        started.map_err(|cause| Error::System(format!("cannot start a thread: {cause}")))?;
        Ok(Worker { process: process::id(), jobs, given_up })
    }
}

type Job = Box<dyn FnOnce() + Send>;

/// A thread that compiles for one other. It ends once this is dropped and its job is over.
struct Worker {
    /// A fork leaves threads behind.
    process: u32,
    jobs: mpsc::Sender<Job>,
    given_up: Canceller,
}

impl Worker {
    fn abandon(&self) {
        self.given_up.cancel();
        let mut all = ABANDONED.lock().unwrap_or_else(PoisonError::into_inner);
        all.push((self.process, Arc::downgrade(&self.given_up.0)));
    }
}

thread_local! {
    /// Kept between compilations, since a new thread's cold heap slows a small one.
    static WORKER: Cell<Option<Worker>> = const { Cell::new(None) };
    /// On a worker's thread, whether its caller has left.
    static GIVEN_UP: OnceCell<Canceller> = const { OnceCell::new() };
}

/// Fails if nobody waits for this thread's compilation any more.
pub fn check() -> Result<()> {
    match GIVEN_UP.try_with(|cell| cell.get().is_some_and(Canceller::is_cancelled)) {
        Ok(true) => Err(Error::Cancelled),
        _ => Ok(()),
    }
}

/// The process of each worker that was given up on, and its switch, which lives as long as it does.
static ABANDONED: Mutex<Vec<(u32, Weak<AtomicBool>)>> = Mutex::new(Vec::new());

fn abandoned_count() -> usize {
    let mut all = ABANDONED.lock().unwrap_or_else(PoisonError::into_inner);
    all.retain(|(owner, switch)| *owner == process::id() && switch.strong_count() > 0);
    all.len()
}

/// Has `exit` wait for abandoned threads, before it frees what LLVM has built until now.
pub fn wait_at_exit() {
    extern "C" fn wait() {
        while abandoned_count() > 0 {
            thread::sleep(POLL);
        }
    }
    // SAFETY: the C library runs it before this code is unloaded.
    #[allow(unsafe_code, reason = "the LLVM boundary")]
    unsafe {
        libc::atexit(wait)
    };
}
