//! Spreads work over threads, with a progress bar.

use anyhow::Result;
use indicatif::{ProgressBar, ProgressStyle};
use std::num::NonZeroUsize;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc;

/// Does items `0..count` on up to `threads` threads, or one for each core. Each thread gets its own
/// function from `start`. Results go to `report` as they arrive, and the first error ends it all.
pub fn run<T: Send, Work: FnMut(usize) -> Result<T>>(
    count: usize,
    threads: Option<NonZeroUsize>,
    start: impl Fn() -> Work + Sync,
    mut report: impl FnMut(T) -> Result<()>,
) -> Result<()> {
    let threads = threads.map_or_else(std::thread::available_parallelism, Ok)?;
    let style = ProgressStyle::with_template("{wide_bar} {pos}/{len}, {eta} left")?;
    let bar = ProgressBar::new(count as u64).with_style(style);
    let (next, start) = (&AtomicUsize::new(0), &start);
    let ended = std::thread::scope(|scope| {
        let (sender, results) = mpsc::channel();
        for sender in std::iter::repeat_n(sender, count.min(threads.get())) {
            scope.spawn(move || {
                let mut work = start();
                let items = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
                items.take_while(|&item| item < count).all(|item| sender.send(work(item)).is_ok())
            });
        }
        results.into_iter().try_for_each(|result| {
            bar.inc(1);
            bar.suspend(|| report(result?))
        })
    });
    bar.finish_and_clear();
    ended
}
