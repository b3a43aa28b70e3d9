//! Fences, events and semaphores.
//!
//! Each is an atomic value. Whoever changes one tells the device's [`Monitor`], and whoever needs
//! one waits there, so waiting for any or all of several takes no more code than waiting for one.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::SeqCst};
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

/// How long a thread watches for a change before it sleeps: about the cost of being woken.
const SPIN: Duration = Duration::from_micros(20);

/// The pauses between two looks at the clock. They leave a core to its other hardware thread.
const PAUSES: u32 = 64;

/// Two polls of a fence that come closer than this are a busy loop.
const BUSY_POLL: Duration = Duration::from_micros(100);

/// How long a busy loop is made to wait, so that it leaves its core to the workers.
const BUSY_POLL_WAIT: Duration = Duration::from_millis(1);

/// Locks `mutex`, even after a panic: that has been reported, and must not spread.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// A place to wait for conditions on atomic values.
#[derive(Default)]
pub struct Monitor {
    sleepers: Mutex<usize>,
    changed: Condvar,
    /// How long every wait watches first. `None` leaves the cores to a device that needs them.
    spin: Option<Duration>,
}

impl Monitor {
    pub fn new(spin: Option<Duration>) -> Self {
        Self { spin, ..Self::default() }
    }

    /// How many waiters are past their spinning.
    pub fn sleepers(&self) -> usize {
        *lock(&self.sleepers)
    }

    /// Has every waiter test its condition again. Makes no system call if none sleeps.
    pub fn notify(&self) {
        if *lock(&self.sleepers) > 0 {
            self.changed.notify_all();
        }
    }

    /// The same for at most `count` waiters.
    pub fn notify_some(&self, count: usize) {
        let sleepers = *lock(&self.sleepers);
        if count < sleepers {
            (0..count).for_each(|_| self.changed.notify_one());
        } else if sleepers > 0 {
            self.changed.notify_all();
        }
    }

    /// Waits until `ready` holds or `timeout` has passed, and returns whether it holds.
    pub fn wait_for(&self, timeout: Duration, ready: impl Fn() -> bool) -> bool {
        let spin = self.spin.map(|spin| spin.min(timeout));
        spin.is_some_and(|spin| watch(spin, &ready))
            || self.sleep(timeout - spin.unwrap_or_default(), ready)
    }

    fn sleep(&self, timeout: Duration, ready: impl Fn() -> bool) -> bool {
        let mut sleepers = lock(&self.sleepers);
        *sleepers += 1;
        let woken = self.changed.wait_timeout_while(sleepers, timeout, |_| !ready());
        let (mut sleepers, result) = woken.unwrap_or_else(PoisonError::into_inner);
        *sleepers -= 1;
        !result.timed_out()
    }

    /// Waits until `ready` holds, and spins first in case that is soon.
    pub fn wait(&self, ready: impl Fn() -> bool) {
        if !watch(self.spin.unwrap_or(SPIN), &ready) {
            self.sleep(Duration::MAX, ready);
        }
    }
}

/// Spins until `ready` holds or `limit` has passed, and returns whether it holds.
fn watch(limit: Duration, ready: impl Fn() -> bool) -> bool {
    let start = Instant::now();
    let pause = |_| {
        std::hint::spin_loop();
        ready()
    };
    while !ready() && !(0..PAUSES).any(pause) {
        match start.elapsed() {
            waited if waited > limit => return false,
            // With few cores, what is awaited may need this one.
            waited if waited > SPIN => std::thread::yield_now(),
            _ => {}
        }
    }
    true
}

/// A state that is set or not: an event, or the core of a fence.
#[derive(Default)]
pub struct Flag(AtomicBool);

impl Flag {
    pub fn is_set(&self) -> bool {
        self.0.load(SeqCst)
    }

    pub fn set(&self, monitor: &Monitor) {
        self.0.store(true, SeqCst);
        monitor.notify();
    }

    pub fn reset(&self) {
        self.0.store(false, SeqCst);
    }
}

pub type Event = Flag;

#[derive(Default)]
pub struct Fence {
    pub flag: Flag,
    last_poll: Mutex<Option<Instant>>,
}

impl Fence {
    /// Whether the fence is signalled. A caller that asks in a busy loop gets a short wait.
    pub fn poll(&self, monitor: &Monitor) -> bool {
        if self.flag.is_set() {
            return true;
        }
        let is_busy = lock(&self.last_poll).is_some_and(|last| last.elapsed() < BUSY_POLL);
        let signalled = is_busy && monitor.wait_for(BUSY_POLL_WAIT, || self.flag.is_set());
        *lock(&self.last_poll) = (!signalled).then(Instant::now);
        signalled
    }
}

pub enum Semaphore {
    /// It needs no state: its signal is submitted before its wait, to the device's one queue.
    Binary,
    Timeline(AtomicU64),
}

impl Semaphore {
    pub fn value(&self) -> u64 {
        match self {
            Self::Binary => u64::MAX,
            Self::Timeline(value) => value.load(SeqCst),
        }
    }

    pub fn signal(&self, value: u64, monitor: &Monitor) {
        if let Self::Timeline(current) = self {
            current.fetch_max(value, SeqCst);
            monitor.notify();
        }
    }
}
