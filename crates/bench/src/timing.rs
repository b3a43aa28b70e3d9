//! Clocks and averages.

use anyhow::Result;
use cpu_time::ProcessTime;
use serde::{Deserialize, Serialize};
use std::time::{Duration, Instant};

/// Linux adds a running thread's time to its process only at a tick, or when the thread sleeps. So
/// the CPU clock is read once a driver's workers have had this long to stop spinning.
const SETTLING: Duration = Duration::from_millis(2);

/// What something took, in milliseconds.
#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
pub struct Time {
    /// On all threads of the process together.
    pub cpu: f64,
    pub wall: f64,
}

impl Time {
    pub fn of<T>(action: impl FnOnce() -> Result<T>) -> Result<(Self, T)> {
        let (cpu, wall) = (ProcessTime::now(), Instant::now());
        let value = action()?;
        let wall = wall.elapsed();
        std::thread::sleep(SETTLING);
        let [cpu, wall] = [cpu.elapsed(), wall].map(|time| time.as_secs_f64() * 1e3);
        Ok((Self { cpu, wall }, value))
    }

    /// The same for the programs that `action` runs and waits for.
    pub fn of_children(action: impl FnOnce() -> Result<()>) -> Result<Self> {
        let before = children_cpu_time();
        let (Self { wall, .. }, ()) = Self::of(action)?;
        Ok(Self { cpu: children_cpu_time() - before, wall })
    }

    /// The medians of `runs` measurements, after one that warms up. Each gets its number.
    pub fn median(runs: u32, mut measure: impl FnMut(u32) -> Result<Self>) -> Result<Self> {
        measure(0)?;
        let times = (1..=runs).map(measure).collect::<Result<Vec<_>>>()?;
        let of = |clock: fn(&Self) -> f64| median(times.iter().map(clock).collect());
        Ok(Self { cpu: of(|time| time.cpu), wall: of(|time| time.wall) })
    }
}

#[allow(unsafe_code, reason = "the C boundary")]
fn children_cpu_time() -> f64 {
    // SAFETY: zeros are a valid `rusage`, and the call only fills it in.
    let usage = unsafe {
        let mut usage: libc::rusage = std::mem::zeroed();
        libc::getrusage(libc::RUSAGE_CHILDREN, &mut usage);
        usage
    };
    let milliseconds = |time: libc::timeval| time.tv_sec as f64 * 1e3 + time.tv_usec as f64 / 1e3;
    milliseconds(usage.ru_utime) + milliseconds(usage.ru_stime)
}

/// The middle of one or more values.
pub fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    values[values.len() / 2].midpoint(values[(values.len() - 1) / 2])
}

/// `None` if a value is missing, so that a failure cannot improve the mean.
pub fn geometric_mean(values: impl ExactSizeIterator<Item = Option<f64>>) -> Option<f64> {
    let count = values.len() as f64;
    let sum: Option<f64> = values.map(|value| Some(value?.ln())).sum();
    Some((sum? / count).exp()).filter(|mean| mean.is_finite())
}
