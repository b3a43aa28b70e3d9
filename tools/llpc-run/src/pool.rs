//! Spreads work over threads, with a progress bar.

use anyhow::Result;
use indicatif::{ProgressBar, ProgressStyle};
use rayon::prelude::*;
use std::num::NonZeroUsize;
use std::sync::{Mutex, PoisonError};

/// Does items `0..count` on up to `threads` threads, or one for each core. Each thread gets its own
/// function from `start`. Results go to `report` as they arrive, and the first error ends it all.
pub fn run<T, Work: FnMut(usize) -> Result<T>>(
    count: usize,
    threads: Option<NonZeroUsize>,
    start: impl Fn() -> Work + Send + Sync,
    report: impl FnMut(T) -> Result<()> + Send,
) -> Result<()> {
    let threads = threads.map_or_else(std::thread::available_parallelism, Ok)?;
    let pool = rayon::ThreadPoolBuilder::new().num_threads(threads.get().min(count)).build()?;
    let style = ProgressStyle::with_template("{wide_bar} {pos}/{len}, {eta} left")?;
    let (bar, report) = (ProgressBar::new(count as u64).with_style(style), Mutex::new(report));
    // A bridge hands items out in order and calls `start` once a thread. A split range does neither.
    let ended = pool.install(|| {
        (0..count).par_bridge().try_for_each_init(start, |work, item| {
            let result = work(item)?;
            let mut report = report.lock().unwrap_or_else(PoisonError::into_inner);
            bar.inc(1);
            bar.suspend(|| report(result))
        })
    });
    bar.finish_and_clear();
    ended
}
