//! A pipeline's machine code, which is either loaded at once or generated when first asked for.

use crate::device::{Device, Program};
use crate::error::Result;
use crate::instance::LogicalDevice;
use llpc::cache::Key;
use llpc::{Compiled, ComputePipeline, Reflection, Statistics};
use std::sync::LazyLock;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Instant;

pub struct Loaded {
    pub program: Box<dyn Program>,
    pub statistics: Statistics,
}

/// Deferred code comes with its cache entry, which a pipeline cache may be waiting for.
type Outcome = Result<(Loaded, Option<Vec<u8>>)>;

pub struct Code {
    /// Its first digits name the pipeline in the log.
    pub key: Key,
    pub reflection: Reflection,
    is_pending: AtomicBool,
    outcome: LazyLock<Outcome, Box<dyn FnOnce() -> Outcome + Send>>,
}

impl Loaded {
    fn new(key: Key, compiled: &Compiled, device: &dyn Device) -> Result<Self> {
        let start = Instant::now();
        let program = device.load(compiled)?;
        crate::profile::loaded(key, compiled, start.elapsed());
        Ok(Self { program, statistics: compiled.statistics.clone() })
    }
}

impl Code {
    pub fn load(key: Key, compiled: &Compiled, device: &dyn Device) -> Result<Self> {
        let (loaded, reflection) =
            (Loaded::new(key, compiled, device)?, compiled.reflection.clone());
        let outcome = LazyLock::new(Box::new(|| Ok((loaded, None))) as _);
        Ok(Self { key, reflection, is_pending: false.into(), outcome })
    }

    /// The code that the bitcode in `started` will give.
    pub fn deferred(
        key: Key,
        description: &ComputePipeline<'_>,
        started: Compiled,
        device: &LogicalDevice,
    ) -> Self {
        let (disk, device) = (device.config.disk_cache.clone(), device.device.clone());
        let reflection = started.reflection.clone();
        let options = description.options.clone();
        let rest =
            ComputePipeline { options, ..ComputePipeline::new(&[], description.target.clone()) };
        let finish = move || {
            let compiled =
                super::compile(key, &key, disk.as_ref(), || llpc::finish(&rest, &started))?;
            Ok((Loaded::new(key, &compiled, &*device)?, Some(key.seal(&compiled))))
        };
        Self { key, reflection, is_pending: true.into(), outcome: LazyLock::new(Box::new(finish)) }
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

    pub fn loaded(&self) -> Result<&Loaded> {
        self.outcome
            .as_ref()
            .map(|(loaded, _)| loaded)
            .map_err(|error| error.clone().in_pipeline(self.key))
    }

    /// Frees the working memory of code that has run.
    pub fn release_scratch(&self) {
        if let Some(Ok(loaded)) = (!self.is_pending()).then(|| self.loaded()) {
            loaded.program.release_scratch();
        }
    }

    /// The cache entry of deferred code.
    pub fn entry(&self) -> Option<&[u8]> {
        self.outcome.as_ref().ok()?.1.as_deref()
    }
}
