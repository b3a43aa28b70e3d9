//! How much a pipeline may run before it needs optimised code.
//!
//! Quick code gives the same bits, compiles in a third of the time and runs several times slower.
//! So it serves a pipeline only for as long as its dispatches are few, small and short.

use llpc::Optimization;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Duration;

/// The invocations that quick code may run, of which a dispatch counts as at least so many.
const INVOCATIONS: u64 = 2048;
const LEAST_DISPATCH: u64 = 256;

/// A dispatch that takes longer is the last one of quick code.
const LONGEST_DISPATCH: Duration = Duration::from_millis(2);

/// Which code a device's pipelines get.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Optimize {
    /// Quick code for all dispatches, which tests it.
    Never,
    WhenUsed,
    Always,
}

impl std::str::FromStr for Optimize {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        let values =
            [("never", Self::Never), ("when-used", Self::WhenUsed), ("always", Self::Always)];
        crate::config::one_of(name, &values)
    }
}

/// Some dispatches, as an [`Allowance`] counts them.
#[derive(Clone, Copy, Default)]
pub struct Work(u64);

impl Work {
    pub fn and_dispatch(self, invocations: u64) -> Self {
        Self(self.0.saturating_add(invocations.max(LEAST_DISPATCH)))
    }
}

pub struct Allowance {
    optimize: Optimize,
    left: AtomicU64,
}

impl Allowance {
    pub fn new(optimize: Optimize) -> Self {
        Self { optimize, left: INVOCATIONS.into() }
    }

    /// The code that `work` would get.
    pub fn level_for(&self, work: Work) -> Optimization {
        match self.optimize {
            Optimize::Never => Optimization::Quick,
            Optimize::WhenUsed if work.0 <= self.left.load(Relaxed) => Optimization::Quick,
            _ => Optimization::Full,
        }
    }

    /// Counts a dispatch, and gives the code that it gets.
    pub fn spend(&self, invocations: u64) -> Optimization {
        let work = Work::default().and_dispatch(invocations);
        let level = self.level_for(work);
        // Two queues that race only make it last a little longer.
        if let left @ 1.. = self.left.load(Relaxed) {
            self.left.store(left.saturating_sub(work.0), Relaxed);
        }
        level
    }

    /// Takes note of how long a dispatch of quick code has taken.
    pub fn took(&self, time: Duration) {
        if time > LONGEST_DISPATCH {
            self.left.store(0, Relaxed);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn many_large_or_long_dispatches_end_it_for_good() {
        let quick_ones = |allowance: &Allowance| {
            (0..20).filter(|_| allowance.spend(1) == Optimization::Quick).count()
        };
        let [many, large, long] = [(); 3].map(|()| Allowance::new(Optimize::WhenUsed));
        many.took(LONGEST_DISPATCH);
        assert_eq!(large.spend(INVOCATIONS + 1), Optimization::Full);
        long.took(2 * LONGEST_DISPATCH);
        assert_eq!([&many, &large, &long].map(quick_ones), [8, 0, 0]);
        assert_eq!(
            [Optimize::Never, Optimize::Always].map(Allowance::new).each_ref().map(quick_ones),
            [20, 0]
        );
    }
}
