//! Compiling several pipelines at once.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::thread;

/// Applies `action` to each item, on up to `threads` threads of which the caller is one.
pub fn map_in_parallel<T: Sync, R: Send + Sync>(
    items: &[T],
    threads: usize,
    action: impl Fn(&T) -> R + Sync,
) -> Vec<R> {
    let results: Vec<OnceLock<R>> = items.iter().map(|_| OnceLock::new()).collect();
    let next = AtomicUsize::new(0);
    let work = || {
        let indices = std::iter::repeat_with(|| next.fetch_add(1, Relaxed));
        for index in indices.take_while(|&index| index < items.len()) {
            results[index].get_or_init(|| action(&items[index]));
        }
    };
    thread::scope(|scope| {
        for _ in 1..threads.min(items.len()) {
            // The others do the share of a thread that cannot start.
            thread::Builder::new().name("llpc-compile".into()).spawn_scoped(scope, work).ok();
        }
        work();
    });
    results.into_iter().filter_map(OnceLock::into_inner).collect()
}
