//! What the host learns when work on the GPU is over: a thread waits for each mark in turn.

use super::clock::Reading;
use super::runtime::Mark;
use crate::error::{Error, Result};
use crate::query::QueryPool;
use crate::queue::{Progress, Signal};
use crate::sync::{Event, Monitor, lock};
use crate::threads;
use llpc::cache::Key;
use std::collections::VecDeque;
use std::ops::Range;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Mutex};
use std::thread::JoinHandle;
use std::time::Duration;

pub enum Effect {
    Raise(Signal),
    SetEvent(Arc<Event>),
    ResetEvent(Arc<Event>),
    ResetQueries(Arc<QueryPool>, Range<u32>),
    Count(Arc<QueryPool>, u32, u64),
    Time(Arc<QueryPool>, u32, Reading),
    /// A dispatch of this pipeline ran between the two times.
    Profile(Key, Reading, Reading),
}

impl Effect {
    fn apply(self, progress: &Progress) {
        let monitor = &progress.monitor;
        match self {
            Self::Raise(signal) => progress.raise(&signal),
            Self::SetEvent(event) => event.set(monitor),
            Self::ResetEvent(event) => event.reset(),
            Self::ResetQueries(pool, queries) => pool.reset(queries),
            Self::Count(pool, query, count) => pool.finish(query, count, monitor),
            Self::Time(pool, query, reading) => pool.finish(query, reading.nanoseconds(), monitor),
            Self::Profile(key, start, end) => {
                let time = end.nanoseconds().saturating_sub(start.nanoseconds());
                crate::profile::ran(key, Duration::from_nanos(time));
            }
        }
    }
}

/// Effects, and the mark that they wait for. Without one they only keep their turn.
type Pending = (Option<Box<dyn Mark>>, Vec<Effect>);

pub struct Completion {
    line: Arc<Line>,
    thread: Option<JoinHandle<()>>,
}

struct Line {
    waiting: Mutex<VecDeque<Pending>>,
    /// Counts the one that the thread has taken too.
    unfinished: AtomicUsize,
    is_closed: AtomicBool,
    changed: Monitor,
    progress: Arc<Progress>,
}

impl Completion {
    pub fn start(progress: Arc<Progress>, spin: Duration) -> Result<Self> {
        let (waiting, unfinished, is_closed) = Default::default();
        let changed = Monitor::new(Some(spin));
        let line = Arc::new(Line { waiting, unfinished, is_closed, changed, progress });
        let served = line.clone();
        let thread = threads::spawn("llpc-completion", move || served.serve());
        Ok(Self { line, thread: Some(thread.map_err(Error::host)?) })
    }

    pub fn after(&self, mark: Option<Box<dyn Mark>>, effects: Vec<Effect>) {
        lock(&self.line.waiting).push_back((mark, effects));
        self.line.unfinished.fetch_add(1, SeqCst);
        self.line.changed.notify();
    }

    pub fn is_idle(&self) -> bool {
        self.line.unfinished.load(SeqCst) == 0
    }

    /// Waits until every effect has taken place.
    pub fn drain(&self) -> Result {
        self.line.changed.wait(|| self.is_idle());
        self.line.progress.check()
    }
}

impl Drop for Completion {
    fn drop(&mut self) {
        self.line.is_closed.store(true, SeqCst);
        self.line.changed.notify();
        self.thread.take().map(JoinHandle::join);
    }
}

impl Line {
    fn serve(&self) {
        let has_work = || self.unfinished.load(SeqCst) > 0;
        loop {
            self.changed.wait(|| has_work() || self.is_closed.load(SeqCst));
            let Some((mark, effects)) = lock(&self.waiting).pop_front() else { return };
            if !self.progress.is_lost() {
                match mark.as_ref().map_or(Ok(()), |mark| mark.wait()) {
                    Ok(()) => effects.into_iter().for_each(|effect| effect.apply(&self.progress)),
                    Err(error) => self.progress.lose(&error),
                }
            }
            self.unfinished.fetch_sub(1, SeqCst);
            self.changed.notify();
        }
    }
}
