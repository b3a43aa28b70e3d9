//! Giving up on a compilation.
//!
//! Nothing can interrupt LLVM within a pass. So a compilation that may be stopped runs on a thread
//! of its own, with a copy of its inputs, while the caller waits. A caller that gives up returns at
//! once, and the thread ends when it next [checks](check).

use crate::{Error, Result};
use std::cell::OnceCell;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, Mutex, PoisonError, Weak};
use std::time::{Duration, Instant};
use std::{panic, process, thread};

/// How often a waiting caller looks at its [`Canceller`].
const POLL: Duration = Duration::from_millis(2);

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

    /// Runs `work` on a new thread, and waits for it until it is time to give up.
    pub(crate) fn run<T: Send + 'static>(
        &self,
        work: impl FnOnce() -> Result<T> + Send + 'static,
    ) -> Result<T> {
        self.patience()?;
        while abandoned_count() >= MOST_ABANDONED {
            thread::sleep(self.patience()?.min(POLL));
        }
        let (sender, receiver) = mpsc::sync_channel(1);
        let given_up = Canceller::new();
        let own = given_up.clone();
        let worker = thread::Builder::new().name("llpc-compile".into()).spawn(move || {
            GIVEN_UP.with(|cell| _ = cell.set(own));
            _ = sender.send(work());
        });
        let worker =
            worker.map_err(|cause| Error::System(format!("cannot start a thread: {cause}")))?;
        loop {
            let patience = self.patience().inspect_err(|_| abandon(&given_up))?;
            let received = receiver.recv_timeout(patience);
            if !matches!(received, Err(RecvTimeoutError::Timeout)) {
                // As the thread ends, it leaves its code generators to the next.
                worker.join().unwrap_or_else(|cause| panic::resume_unwind(cause));
                return received.expect("a thread that does not panic sends its result");
            }
        }
    }
}

thread_local! {
    /// On a thread that [`Stop::run`] started, whether its caller has left.
    static GIVEN_UP: OnceCell<Canceller> = const { OnceCell::new() };
}

/// Fails if nobody waits for this thread's compilation any more.
pub fn check() -> Result<()> {
    match GIVEN_UP.with(|cell| cell.get().is_some_and(Canceller::is_cancelled)) {
        true => Err(Error::Cancelled),
        false => Ok(()),
    }
}

/// Each thread that was given up on: its process, since a fork leaves threads behind, and its
/// switch, which lives as long as it does.
static ABANDONED: Mutex<Vec<(u32, Weak<AtomicBool>)>> = Mutex::new(Vec::new());

fn abandon(given_up: &Canceller) {
    given_up.cancel();
    let mut all = ABANDONED.lock().unwrap_or_else(PoisonError::into_inner);
    all.push((process::id(), Arc::downgrade(&given_up.0)));
}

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
