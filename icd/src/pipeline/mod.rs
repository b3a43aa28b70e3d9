//! Compute pipelines: found in a cache or compiled, then loaded.

mod cache;

pub use cache::{PipelineCache, cache_uuid};

use crate::config::Config;
use crate::error::{Error, Result};
use crate::workers::Cost;
use ash::vk;
use llpc::cache::{DiskCache, Key};
use llpc::cpu::Kernel;
use llpc::{Compiled, ComputePipeline, Reflection, Statistics};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};
use std::thread;
use std::time::Instant;

pub struct ShaderModule(pub Vec<u8>);

pub struct Pipeline {
    /// Its first digits name the pipeline in the log.
    pub key: Key,
    pub kernel: Kernel,
    pub reflection: Reflection,
    pub statistics: Statistics,
    /// The time of one workgroup.
    pub cost: Cost,
    /// The compiler's listings by name, if the application asked to keep them.
    pub listings: Vec<(&'static str, String)>,
    /// Whether it came from the application's [`PipelineCache`].
    pub was_cached: bool,
}

/// A pipeline to create.
pub struct Request<'a> {
    pub description: ComputePipeline<'a>,
    pub flags: vk::PipelineCreateFlags,
}

impl Request<'_> {
    pub fn create(&self, config: &Config, cache: Option<&PipelineCache>) -> Result<Arc<Pipeline>> {
        let key = Key::new(&self.description);
        match config.dump_folder.as_ref().map(|folder| self.description.dump(folder)) {
            Some(Ok(path)) => log::info!("pipeline {key:.8}: written to {}", path.display()),
            Some(Err(error)) => log::warn!("pipeline {key:.8}: {error}"),
            None => {}
        }
        let cached = cache.and_then(|cache| cache.load(&key));
        let was_cached = cached.is_some();
        let compiled =
            cached.map_or_else(|| self.load_or_compile(&key, config.disk_cache.as_ref()), Ok)?;
        let kernel = Kernel::load(&compiled)?;
        if let Some(cache) = cache.filter(|_| !was_cached) {
            cache.store(key, &compiled);
        }
        let Compiled { reflection, statistics, .. } = compiled;
        let (cost, listings) = (Cost::default(), self.listings()?);
        Ok(Arc::new(Pipeline { key, kernel, reflection, statistics, cost, listings, was_cached }))
    }

    fn load_or_compile(&self, key: &Key, disk: Option<&DiskCache>) -> Result<Compiled> {
        if let Some(compiled) = disk.and_then(|disk| disk.load(key)) {
            return Ok(compiled);
        }
        if self.flags.contains(vk::PipelineCreateFlags::FAIL_ON_PIPELINE_COMPILE_REQUIRED) {
            return Err(Error::new(vk::Result::PIPELINE_COMPILE_REQUIRED, "no cache has the code"));
        }
        let start = Instant::now();
        let compiled = llpc::compile(&self.description)?;
        log::info!("pipeline {key:.8}: compiled in {} us", start.elapsed().as_micros());
        compiled.remarks.iter().for_each(|remark| log::info!("pipeline {key:.8}: {remark}"));
        if let Some(disk) = disk {
            disk.store(key, &compiled);
        }
        Ok(compiled)
    }

    fn listings(&self) -> Result<Vec<(&'static str, String)>> {
        if !self.flags.contains(vk::PipelineCreateFlags::CAPTURE_INTERNAL_REPRESENTATIONS_KHR) {
            return Ok(Vec::new());
        }
        let list = |(name, emit)| {
            let mut description = self.description.clone();
            description.options.emit = emit;
            Ok((name, String::from_utf8_lossy(&llpc::compile(&description)?.code).into_owned()))
        };
        let forms = [("LLVM IR", llpc::Emit::LlvmIr), ("Assembly", llpc::Emit::Assembly)];
        forms.into_iter().map(list).collect()
    }
}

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
