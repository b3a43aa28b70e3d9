//! A loaded kernel, and the working memory that it runs in.
#![allow(unsafe_code, reason = "calls compiled kernels")]

use super::workers::{Chunks, Cost};
use crate::device::{self, habits::Habits};
use crate::error::Result;
use crate::sync::lock;
use llpc::Compiled;
use llpc::cpu::{Dispatch, Kernel, Scratch};
use std::sync::{Arc, Mutex};

/// The most working memory that a thread keeps for whichever kernel comes next.
const KEPT_BYTES: usize = 4 << 20;

/// The blocks that a device's threads borrow for kernels that need more.
pub type LargeScratch = Mutex<Vec<Scratch>>;

pub struct Program {
    kernel: Kernel,
    /// The time of one workgroup.
    pub cost: Cost,
    /// The same on the clock, with however many threads the last dispatch had.
    pub pace: Cost,
    pub habits: Mutex<Habits>,
    /// `None` if a thread's own scratch will do.
    large_scratch: Option<Arc<LargeScratch>>,
}

impl Program {
    pub fn load(compiled: &Compiled, large_scratch: Arc<LargeScratch>) -> Result<Self> {
        let kernel = Kernel::load(compiled)?;
        let large_scratch = (kernel.scratch_bytes() > KEPT_BYTES).then_some(large_scratch);
        let (cost, pace, habits) = (Cost::default(), Cost::none(), Mutex::default());
        Ok(Self { kernel, cost, pace, habits, large_scratch })
    }

    /// Runs some workgroups on the thread that has `own`.
    ///
    /// # Safety
    /// As for [`Kernel::run`].
    pub unsafe fn run(&self, dispatch: &Dispatch, groups: Chunks<'_>, own: &mut Scratch) -> Result {
        // SAFETY: the caller's promise.
        let mut run =
            |scratch: &mut _| Ok(unsafe { self.kernel.run_all(dispatch, groups, scratch) }?);
        let Some(blocks) = &self.large_scratch else { return run(own) };
        let mut borrowed = lock(blocks).pop().unwrap_or_default();
        let outcome = run(&mut borrowed);
        lock(blocks).push(borrowed);
        outcome
    }
}

impl device::Program for Program {
    /// Other kernels that shared the blocks get new ones when they next run.
    fn release_scratch(&self) {
        self.large_scratch.iter().for_each(|blocks| lock(blocks).clear());
    }
}
