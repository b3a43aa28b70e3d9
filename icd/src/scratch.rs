//! Working memory that is too large for a thread to keep.

use crate::sync::lock;
use llpc::cpu::{Kernel, Scratch};
use std::sync::Mutex;

/// The most working memory that a thread keeps for whichever kernel comes next.
const KEPT_BYTES: usize = 4 << 20;

/// The blocks that a device's threads borrow for kernels that need more.
#[derive(Default)]
pub struct LargeScratch(Mutex<Vec<Scratch>>);

impl LargeScratch {
    /// Calls `run` with working memory for `kernel`, which is the thread's `own` if that will do.
    pub fn lend<R>(
        &self,
        kernel: &Kernel,
        own: &mut Scratch,
        run: impl FnOnce(&mut Scratch) -> R,
    ) -> R {
        if kernel.scratch_bytes() <= KEPT_BYTES {
            return run(own);
        }
        let mut borrowed = lock(&self.0).pop().unwrap_or_default();
        let result = run(&mut borrowed);
        lock(&self.0).push(borrowed);
        result
    }

    /// Frees what `kernel` has used. Other kernels that shared it get new blocks when they next run.
    pub fn release(&self, kernel: &Kernel) {
        if kernel.scratch_bytes() > KEPT_BYTES {
            lock(&self.0).clear();
        }
    }
}
