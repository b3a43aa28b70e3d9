//! A pipeline's machine code, which is either loaded at once, generated when first asked for, or
//! made of [`Variants`].

use super::{Variants, Work};
use crate::command::Grid;
use crate::device::{Device, Program};
use crate::error::Result;
use crate::instance::LogicalDevice;
use llpc::cache::Key;
use llpc::{Bound, Compiled, ComputePipeline, Optimization, Reflection, Statistics};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, LazyLock};
use std::time::Instant;

pub struct Loaded {
    pub program: Box<dyn Program>,
    pub statistics: Statistics,
}

/// Deferred code comes with its cache entry, which a pipeline cache may be waiting for.
type Outcome = Result<(Arc<Loaded>, Option<Vec<u8>>)>;

pub struct Code {
    /// Its first digits name the pipeline in the log.
    pub key: Key,
    pub reflection: Reflection,
    /// [`loaded`](Self::loaded) suits any dispatch, and is slower than these.
    pub variants: Arc<Variants>,
    /// What deferred code is known to cost before it is generated, which leaves out its size.
    pub early_statistics: Option<Statistics>,
    is_pending: AtomicBool,
    outcome: LazyLock<Outcome, Box<dyn FnOnce() -> Outcome + Send>>,
}

impl Loaded {
    pub(super) fn new(key: Key, compiled: &Compiled, device: &dyn Device) -> Result<Self> {
        let start = Instant::now();
        let program = device.load(compiled)?;
        crate::profile::loaded(key, compiled, start.elapsed());
        Ok(Self { program, statistics: compiled.statistics.clone() })
    }
}

impl Code {
    pub fn load(
        key: Key,
        description: &ComputePipeline<'_>,
        compiled: &Compiled,
        device: &LogicalDevice,
    ) -> Result<Self> {
        let (reflection, is_pending) = (compiled.reflection.clone(), false.into());
        if compiled.awaited.is_empty() {
            let loaded = Arc::new(Loaded::new(key, compiled, &*device.device)?);
            let outcome = LazyLock::new(Box::new(|| Ok((loaded, None))) as _);
            let variants = Variants::for_repeats(key, description, device);
            return Ok(Self {
                key,
                reflection,
                variants,
                early_statistics: None,
                is_pending,
                outcome,
            });
        }
        let all = Arc::new(Variants::new(key, description, compiled.awaited.clone(), device));
        let variants = all.clone();
        let outcome = LazyLock::new(Box::new(move || Ok((all.get(&Bound::default())?, None))) as _);
        Ok(Self { key, reflection, variants, early_statistics: None, is_pending, outcome })
    }

    /// The code that `started` will be finished to.
    pub fn deferred(
        key: Key,
        description: &ComputePipeline<'_>,
        started: Compiled,
        device: &LogicalDevice,
    ) -> Self {
        let variants = Variants::for_repeats(key, description, device);
        let (disk, device) = (device.config.disk_cache.clone(), device.device.clone());
        let reflection = started.reflection.clone();
        let all = variants.clone();
        let early_statistics = Some(started.statistics.clone());
        let finish = move || {
            let rest = all.description(&Bound::default());
            let compiled =
                super::compile(key, &key, disk.as_ref(), || llpc::finish(&rest, &started))?;
            let loaded = Loaded::new(key, &compiled, &*device)?;
            let entry = key.seal(loaded.program.assembled().unwrap_or(&compiled));
            Ok((Arc::new(loaded), Some(entry)))
        };
        let outcome = LazyLock::new(Box::new(finish) as _);
        Self { key, reflection, variants, early_statistics, is_pending: true.into(), outcome }
    }

    /// The bytes of its push constants.
    pub fn push_bytes(&self) -> usize {
        self.reflection.push_constants.as_ref().map_or(0, |block| block.size as usize)
    }

    /// The invocations of a dispatch with so many workgroups along each axis.
    pub fn invocations(&self, workgroups: [u32; 3]) -> u64 {
        Grid::total(workgroups).saturating_mul(self.reflection.invocations().into())
    }

    /// The variants, if the code depends on the formats and samplers that are bound.
    pub fn awaiting(&self) -> Option<&Variants> {
        (!self.variants.awaited.is_empty()).then_some(&self.variants)
    }

    /// Whether the code was deferred and has not been [finished](Self::finish).
    pub fn is_pending(&self) -> bool {
        self.is_pending.load(Relaxed)
    }

    /// Generates the code if it is pending, and says whether it can be run.
    pub fn finish(&self) -> Result {
        self.loaded()?;
        self.is_pending.store(false, Relaxed);
        Ok(())
    }

    /// Generates the code that `work` will run with.
    pub fn prepare(&self, work: Work) -> Result {
        match self.variants.allowance.level_for(work) {
            Optimization::Quick => self.variants.quick(&Bound::default()).map(drop),
            Optimization::Full => self.finish(),
        }
    }

    /// Counts a dispatch, and gives quick code if that is to run it.
    pub fn quick_for(&self, invocations: u64, bound: &Bound) -> Result<Option<Arc<Loaded>>> {
        let may_lack_code = self.is_pending() || self.awaiting().is_some();
        let is_quick =
            may_lack_code && self.variants.allowance.spend(invocations) == Optimization::Quick;
        is_quick.then(|| self.variants.quick(bound)).transpose()
    }

    pub fn loaded(&self) -> Result<&Loaded> {
        self.outcome
            .as_ref()
            .map(|(loaded, _)| &**loaded)
            .map_err(|error| error.clone().in_pipeline(self.key))
    }

    /// Frees the working memory of code that has run.
    pub fn release_scratch(&self) {
        self.variants.release_scratch();
        let has_own = self.awaiting().is_none() && !self.is_pending();
        if let Some(Ok(loaded)) = has_own.then(|| self.loaded()) {
            loaded.program.release_scratch();
        }
    }

    /// The cache entry of deferred code.
    pub fn entry(&self) -> Option<&[u8]> {
        self.outcome.as_ref().ok()?.1.as_deref()
    }
}
