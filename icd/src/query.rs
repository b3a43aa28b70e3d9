//! Timestamps, and the one pipeline statistic that compute has: invocations.

use crate::error::{Error, Result};
use crate::sync::Monitor;
use ash::vk::{self, QueryPipelineStatisticFlags as Statistics, QueryResultFlags as Flags};
use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering::SeqCst};

const UNAVAILABLE: u64 = u64::MAX;

pub struct QueryPool {
    values: Vec<AtomicU64>,
    /// For each number in a result, whether it is the value. Counts of graphics stages are zero.
    columns: Vec<bool>,
}

/// Which results to write, and how.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Results {
    pub queries: Range<u32>,
    pub stride: u64,
    pub flags: Flags,
}

impl QueryPool {
    pub fn new(kind: vk::QueryType, count: u32, statistics: Statistics) -> Result<Self> {
        let columns = match kind {
            vk::QueryType::PIPELINE_STATISTICS => (0..u32::BITS)
                .map(|bit| Statistics::from_raw(1 << bit))
                .filter(|&statistic| statistics.contains(statistic))
                .map(|statistic| statistic == Statistics::COMPUTE_SHADER_INVOCATIONS)
                .collect(),
            _ => vec![kind == vk::QueryType::TIMESTAMP],
        };
        let mut values = Vec::new();
        values.try_reserve_exact(count as usize).map_err(Error::host)?;
        values.resize_with(count as usize, || AtomicU64::new(UNAVAILABLE));
        Ok(Self { values, columns })
    }

    pub fn reset(&self, queries: Range<u32>) {
        self.range(&queries).iter().for_each(|value| value.store(UNAVAILABLE, SeqCst));
    }

    pub fn finish(&self, query: u32, value: u64, monitor: &Monitor) {
        self.values[query as usize].store(value, SeqCst);
        monitor.notify();
    }

    pub fn are_available(&self, queries: &Range<u32>) -> bool {
        self.range(queries).iter().all(|value| value.load(SeqCst) != UNAVAILABLE)
    }

    /// Gives `store` the offset and the bytes of each number in the results as they stand, and
    /// returns whether all were available.
    pub fn write(&self, results: &Results, mut store: impl FnMut(u64, &[u8])) -> bool {
        let width = if results.flags.contains(Flags::TYPE_64) { 8 } else { 4 };
        let mut all_available = true;
        for (row, value) in (0..).zip(self.range(&results.queries)) {
            let mut put = |column: usize, number: u64| {
                store(
                    row * results.stride + (column * width) as u64,
                    &number.to_le_bytes()[..width],
                );
            };
            let value = Some(value.load(SeqCst)).filter(|&value| value != UNAVAILABLE);
            if value.is_some() || results.flags.contains(Flags::PARTIAL) {
                for (column, &is_value) in self.columns.iter().enumerate() {
                    put(column, value.filter(|_| is_value).unwrap_or(0));
                }
            }
            if results.flags.contains(Flags::WITH_AVAILABILITY) {
                put(self.columns.len(), value.is_some().into());
            }
            all_available &= value.is_some();
        }
        all_available
    }

    fn range(&self, queries: &Range<u32>) -> &[AtomicU64] {
        &self.values[queries.start as usize..queries.end as usize]
    }
}
