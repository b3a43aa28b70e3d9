//! The device's one queue: a thread that takes submitted steps in order.

use crate::command::{Executor, Recording};
use crate::device::LoaderData;
use crate::error::{Error, Result};
use crate::sync::{Fence, Monitor, Semaphore, lock};
use crate::workers::{self, Workers};
use ash::vk;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::SeqCst};
use std::sync::{Arc, Mutex};
use std::thread::JoinHandle;
use std::time::Duration;

/// A part of a submission.
pub enum Step {
    Wait(Arc<Semaphore>, u64),
    Run(Arc<Recording>),
    Signal(Arc<Semaphore>, u64),
    Fence(Arc<Fence>),
}

#[repr(C)]
pub struct Queue {
    loader: LoaderData,
    state: Arc<State>,
    thread: Option<JoinHandle<()>>,
}

#[derive(Default)]
struct State {
    steps: Mutex<Vec<Step>>,
    submitted: AtomicU64,
    completed: AtomicU64,
    arrived: Monitor,
    closed: AtomicBool,
    lost: AtomicBool,
    device: Arc<Monitor>,
}

impl Queue {
    pub fn start(device: Arc<Monitor>, threads: usize) -> Result<Self> {
        let state = Arc::new(State { device, ..State::default() });
        let served = state.clone();
        let thread = workers::spawn("llpc-queue", move || served.serve(threads));
        Ok(Self {
            loader: LoaderData::default(),
            state,
            thread: Some(thread.map_err(Error::host)?),
        })
    }

    pub fn submit(&self, mut steps: Vec<Step>) -> Result {
        self.check()?;
        lock(&self.state.steps).append(&mut steps);
        self.state.submitted.fetch_add(1, SeqCst);
        self.state.arrived.notify();
        Ok(())
    }

    pub fn wait_idle(&self) -> Result {
        let submitted = self.state.submitted.load(SeqCst);
        self.wait_for(Duration::MAX, || self.state.completed.load(SeqCst) >= submitted).map(drop)
    }

    /// Waits for something that the queue or another thread does, and returns whether it came.
    pub fn wait_for(&self, timeout: Duration, ready: impl Fn() -> bool) -> Result<bool> {
        let came = self.state.device.wait_for(timeout, || ready() || self.state.lost.load(SeqCst));
        self.check().map(|()| came)
    }

    /// Fails if the device is lost.
    pub fn check(&self) -> Result {
        if self.state.lost.load(SeqCst) {
            return Err(Error::new(vk::Result::ERROR_DEVICE_LOST, "a command failed"));
        }
        Ok(())
    }
}

impl Drop for Queue {
    fn drop(&mut self) {
        self.state.closed.store(true, SeqCst);
        self.state.arrived.notify();
        self.state.device.notify();
        self.thread.take().map(JoinHandle::join);
    }
}

impl State {
    fn serve(&self, threads: usize) {
        let served = catch_unwind(AssertUnwindSafe(|| self.take_steps(threads)));
        if let Err(error) = served.unwrap_or_else(|_| Err(Error::panicked())) {
            log::error!("the device is lost: {error}");
            self.lost.store(true, SeqCst);
            self.device.notify();
        }
    }

    fn take_steps(&self, threads: usize) -> Result {
        let mut executor = Executor::new(Workers::new(threads), &self.device, &self.closed);
        let mut steps = Vec::new();
        while !self.closed.load(SeqCst) {
            let submitted = self.submitted.load(SeqCst);
            std::mem::swap(&mut steps, &mut lock(&self.steps));
            for step in steps.drain(..) {
                match step {
                    Step::Wait(semaphore, value) => executor.wait(|| semaphore.value() >= value),
                    Step::Run(recording) => executor.run(&recording)?,
                    Step::Signal(semaphore, value) => semaphore.signal(value, &self.device),
                    Step::Fence(fence) => fence.flag.set(&self.device),
                }
            }
            self.completed.store(submitted, SeqCst);
            self.device.notify();
            self.arrived
                .wait(|| self.submitted.load(SeqCst) > submitted || self.closed.load(SeqCst));
        }
        Ok(())
    }
}
