//! A device's one queue: a thread that hands submitted steps to its [`Executor`], in order.

use crate::command::Recording;
use crate::device::Executor;
use crate::error::{Error, Result};
use crate::instance::LoaderData;
use crate::sync::{Fence, Monitor, Semaphore, lock};
use crate::threads;
use ash::vk;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::SeqCst};
use std::sync::{Arc, Mutex};
use std::thread::JoinHandle;
use std::time::Duration;

/// A part of a submission.
pub enum Step {
    /// What follows starts after the semaphore has the value. A binary one is signalled by an
    /// earlier step, so it orders what follows after that.
    Wait(Arc<Semaphore>, u64),
    Run(Arc<Recording>),
    Signal(Signal),
}

/// What tells the host that all earlier steps are over.
pub enum Signal {
    Semaphore(Arc<Semaphore>, u64),
    Fence(Arc<Fence>),
    /// The end of the submission with this number.
    Submission(u64),
}

/// How far a device has come. Its executor writes it, from any thread, and the host waits on it.
#[derive(Default)]
pub struct Progress {
    /// Is told of every change here, and of every change to a fence, semaphore, event or query.
    pub monitor: Monitor,
    completed: AtomicU64,
    closed: AtomicBool,
    lost: AtomicBool,
}

impl Progress {
    pub fn new(spin: Option<Duration>) -> Self {
        Self { monitor: Monitor::new(spin), ..Self::default() }
    }

    pub fn raise(&self, signal: &Signal) {
        crate::profile::flush();
        match signal {
            Signal::Semaphore(semaphore, value) => semaphore.signal(*value, &self.monitor),
            Signal::Fence(fence) => fence.flag.set(&self.monitor),
            Signal::Submission(number) => {
                self.completed.store(*number, SeqCst);
                self.monitor.notify();
            }
        }
    }

    pub fn lose(&self, error: &Error) {
        log::error!("the device is lost: {error}");
        self.lost.store(true, SeqCst);
        self.monitor.notify();
    }

    pub fn is_lost(&self) -> bool {
        self.lost.load(SeqCst)
    }

    /// Whether the device is being destroyed, so that no more work need start.
    pub fn is_closed(&self) -> bool {
        self.closed.load(SeqCst)
    }

    /// Has an executor wait for the host, unless that gives up and destroys the device.
    pub fn wait_for_host(&self, ready: impl Fn() -> bool) {
        self.monitor.wait(|| ready() || self.is_closed());
    }

    /// Has the host wait for the device or for another thread, and returns whether `ready` holds.
    pub fn wait_for(&self, timeout: Duration, ready: impl Fn() -> bool) -> Result<bool> {
        let came = self.monitor.wait_for(timeout, || ready() || self.is_lost());
        self.check().map(|()| came)
    }

    /// Fails if the device is lost.
    pub fn check(&self) -> Result {
        if self.is_lost() {
            return Err(Error::new(vk::Result::ERROR_DEVICE_LOST, "a command failed"));
        }
        Ok(())
    }
}

#[repr(C)]
pub struct Queue {
    loader: LoaderData,
    inbox: Arc<Inbox>,
    thread: Option<JoinHandle<()>>,
}

/// The steps that the queue's thread has yet to take.
struct Inbox {
    executor: Mutex<Box<dyn Executor>>,
    steps: Mutex<Vec<Step>>,
    submitted: AtomicU64,
    arrived: Monitor,
    progress: Arc<Progress>,
}

impl Queue {
    pub fn start(
        executor: Box<dyn Executor>,
        progress: Arc<Progress>,
        spin: Option<Duration>,
    ) -> Result<Self> {
        let (executor, arrived) = (Mutex::new(executor), Monitor::new(spin));
        let (steps, submitted) = Default::default();
        let inbox = Arc::new(Inbox { executor, steps, submitted, arrived, progress });
        let served = inbox.clone();
        let thread = threads::spawn("llpc-queue", move || served.serve()).map_err(Error::host)?;
        Ok(Self { loader: LoaderData::default(), inbox, thread: Some(thread) })
    }

    pub fn submit(&self, steps: Vec<Step>) -> Result {
        self.inbox.progress.check()?;
        if self.inbox.finish_at_once(&steps)? {
            return Ok(());
        }
        let mut waiting = lock(&self.inbox.steps);
        let number = self.inbox.submitted.load(SeqCst) + 1;
        waiting.extend(steps);
        waiting.push(Step::Signal(Signal::Submission(number)));
        self.inbox.submitted.store(number, SeqCst);
        drop(waiting);
        self.inbox.arrived.notify();
        Ok(())
    }

    pub fn wait_idle(&self) -> Result {
        let (progress, submitted) = (&self.inbox.progress, self.inbox.submitted.load(SeqCst));
        progress.wait_for(Duration::MAX, || progress.completed.load(SeqCst) >= submitted).map(drop)
    }
}

impl Drop for Queue {
    fn drop(&mut self) {
        self.inbox.progress.closed.store(true, SeqCst);
        self.inbox.arrived.notify();
        self.inbox.progress.monitor.notify();
        self.thread.take().map(JoinHandle::join);
    }
}

impl Inbox {
    /// Offers an idle executor a submission that is one recording and its signals.
    fn finish_at_once(&self, steps: &[Step]) -> Result<bool> {
        let [Step::Run(recording), rest @ ..] = steps else { return Ok(false) };
        let signals =
            || rest.iter().filter_map(|it| if let Step::Signal(it) = it { Some(it) } else { None });
        let is_idle = self.progress.completed.load(SeqCst) == self.submitted.load(SeqCst);
        let is_plain = is_idle && signals().count() == rest.len();
        let Some(Ok(mut executor)) = is_plain.then(|| self.executor.try_lock()) else {
            return Ok(false);
        };
        let outcome = executor.finish_at_once(recording).inspect_err(|it| self.progress.lose(it));
        if matches!(outcome, Ok(true)) {
            signals().for_each(|signal| self.progress.raise(signal));
        }
        self.progress.check().and(outcome)
    }

    fn serve(&self) {
        let served = catch_unwind(AssertUnwindSafe(|| self.hand_over()));
        if let Err(error) = served.unwrap_or_else(|_| Err(Error::panicked())) {
            self.progress.lose(&error);
        }
    }

    fn hand_over(&self) -> Result {
        let mut steps = Vec::new();
        while !self.progress.is_closed() {
            let seen = self.submitted.load(SeqCst);
            std::mem::swap(&mut steps, &mut lock(&self.steps));
            let mut executor = lock(&self.executor);
            steps.drain(..).try_for_each(|step| executor.start(step))?;
            drop(executor);
            self.arrived.wait(|| self.submitted.load(SeqCst) > seen || self.progress.is_closed());
        }
        Ok(())
    }
}
