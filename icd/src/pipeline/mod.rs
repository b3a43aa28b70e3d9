//! Compute pipelines: found in a cache or compiled, then loaded.
//!
//! Some programs create far more pipelines than they run. While a device has a backlog of unused
//! ones, a new pipeline is only [started](llpc::start), which finds every fault of its shader.
//! Its machine code is generated when a command buffer that uses it ends. Beside a GPU the host
//! is idle, so every pipeline is compiled that way, and the rest starts in the background at once.
//!
//! A device may also run a pipeline's first small dispatches with quick code: see [`allowance`]. Each
//! pipeline that is created alone is then only started, since only its dispatches say which it needs.
//!
//! A pipeline whose code depends on the formats and samplers that are bound is only checked, if its
//! device asks for that. The device then takes one of its [`Variants`] for each dispatch.

mod allowance;
mod background;
mod cache;
mod code;
mod exit;
mod parallel;
mod variants;

pub use allowance::{Optimize, Work};
pub use background::Background;
pub use cache::{PipelineCache, cache_uuid};
pub use code::{Code, Loaded};
pub use parallel::map_in_parallel;
pub use variants::{Pending, Variants};

use crate::error::{Error, Result};
use crate::instance::LogicalDevice;
use ash::vk::{self, PipelineCreateFlags as Flags};
use llpc::cache::{DiskCache, Key};
use llpc::{Compiled, ComputePipeline, Emit};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::time::Instant;

/// How many pipelines that were created one by one may lie unused before new ones are deferred.
const BACKLOG: usize = 4;

pub struct ShaderModule(pub Vec<u8>);

/// Is aligned so that its reference count, which each dispatch changes, has a cache line of its own.
#[repr(align(64))]
pub struct Pipeline {
    pub code: Arc<Code>,
    /// The compiler's listings by name, if the application asked to keep them.
    pub listings: Vec<(&'static str, String)>,
    /// Whether it came from the application's [`PipelineCache`].
    pub was_cached: bool,
    /// The number of the set that has all of its resources, if one does.
    pub only_set: Option<u32>,
    is_in_backlog: AtomicBool,
    backlog: Arc<AtomicUsize>,
}

impl Pipeline {
    /// Notes that the pipeline is used, or never will be.
    pub fn leave_backlog(&self) {
        if self.is_in_backlog.load(Relaxed) && self.is_in_backlog.swap(false, Relaxed) {
            self.backlog.fetch_sub(1, Relaxed);
        }
    }
}

impl Drop for Pipeline {
    fn drop(&mut self) {
        self.leave_backlog();
    }
}

/// A pipeline to create.
pub struct Request<'a> {
    pub description: ComputePipeline<'a>,
    pub flags: Flags,
    /// Whether it is one of several in a call, which asks for them to be compiled together now.
    pub is_batched: bool,
}

impl Request<'_> {
    pub fn create(
        &self,
        device: &LogicalDevice,
        cache: Option<&PipelineCache>,
    ) -> Result<Arc<Pipeline>> {
        let key = Key::new(&self.description);
        self.create_as(key, device, cache).map_err(|error| error.in_pipeline(key))
    }

    fn create_as(
        &self,
        key: Key,
        device: &LogicalDevice,
        cache: Option<&PipelineCache>,
    ) -> Result<Arc<Pipeline>> {
        match device.config.dump_folder.as_ref().map(|folder| self.description.dump(folder)) {
            Some(Ok(path)) => log::info!("pipeline {key:.8}: written to {}", path.display()),
            Some(Err(error)) => log::warn!("pipeline {key:.8}: {error}"),
            None => {}
        }
        let load = |compiled: &_| Code::load(key, &self.description, compiled, device);
        let cached = cache.and_then(|cache| cache.load(key, load));
        let was_cached = cached.is_some();
        let code = cached.map_or_else(|| self.load_or_compile(key, device, cache), Ok)?;
        let listings = self.listings()?;
        let backlog = device.unused_pipelines.clone();
        backlog.fetch_add(1, Relaxed);
        let mut sets = code.reflection.resources.iter().map(|resource| resource.set);
        let only_set = sets.next().filter(|&first| sets.all(|set| set == first));
        let is_in_backlog = true.into();
        Ok(Arc::new(Pipeline { code, listings, was_cached, only_set, is_in_backlog, backlog }))
    }

    fn load_or_compile(
        &self,
        key: Key,
        device: &LogicalDevice,
        cache: Option<&PipelineCache>,
    ) -> Result<Arc<Code>> {
        let disk = device.config.disk_cache.as_ref();
        let compiled = match disk.and_then(|disk| disk.load(&key)) {
            Some(compiled) => compiled,
            None if self.flags.contains(Flags::FAIL_ON_PIPELINE_COMPILE_REQUIRED) => {
                return Err(Error::new(
                    vk::Result::PIPELINE_COMPILE_REQUIRED,
                    "no cache has the code",
                ));
            }
            None if self.may_wait(device) => {
                let started =
                    load_or_compile_as(key, &self.emitting(Emit::LlvmBitcode), disk, llpc::start)?;
                if started.awaited.is_empty() {
                    let code = Arc::new(Code::deferred(key, &self.description, started, device));
                    cache.inspect(|cache| cache.store_deferred(code.clone()));
                    if device.device.has_idle_host() {
                        let code = Arc::downgrade(&code);
                        device.background.run(move || _ = code.upgrade().map(|code| code.finish()));
                    }
                    return Ok(code);
                }
                started
            }
            None => compile(key, &key, disk, || llpc::compile(&self.description))?,
        };
        let code = Code::load(key, &self.description, &compiled, device)?;
        let loaded = code.awaiting().is_none().then(|| code.loaded()).transpose()?;
        let assembled = loaded.and_then(|loaded| loaded.program.assembled());
        cache.inspect(|cache| cache.store(key, assembled.unwrap_or(&compiled)));
        Ok(Arc::new(code))
    }

    fn may_wait(&self, device: &LogicalDevice) -> bool {
        let has_backlog = device.unused_pipelines.load(Relaxed) >= BACKLOG;
        let may_be_quick = device.device.optimize() != Optimize::Always;
        ((has_backlog || may_be_quick) && !self.is_batched) || device.device.has_idle_host()
    }

    fn listings(&self) -> Result<Vec<(&'static str, String)>> {
        if !self.flags.contains(Flags::CAPTURE_INTERNAL_REPRESENTATIONS_KHR) {
            return Ok(Vec::new());
        }
        let list = |(name, emit)| {
            let mut description = self.emitting(emit);
            description.options.await_bound = false;
            let text = llpc::compile(&description)?.code;
            Ok((name, String::from_utf8_lossy(&text).into_owned()))
        };
        [("LLVM IR", Emit::LlvmIr), ("Assembly", Emit::Assembly)].into_iter().map(list).collect()
    }

    fn emitting(&self, emit: Emit) -> ComputePipeline<'_> {
        let mut description = self.description.clone();
        description.options.emit = emit;
        description
    }
}

/// The code of a pipeline that the driver itself needs.
pub fn load_or_compile(
    pipeline: &ComputePipeline<'_>,
    disk: Option<&DiskCache>,
) -> Result<Compiled> {
    load_or_compile_as(Key::new(pipeline), pipeline, disk, llpc::compile)
}

/// The same for a part or a variant of the pipeline `key`.
fn load_or_compile_as(
    key: Key,
    part: &ComputePipeline<'_>,
    disk: Option<&DiskCache>,
    run: fn(&ComputePipeline<'_>) -> llpc::Result<Compiled>,
) -> Result<Compiled> {
    let entry = Key::new(part);
    let stored = disk.and_then(|disk| disk.load(&entry));
    stored.map_or_else(|| compile(key, &entry, disk, || run(part)), Ok)
}

/// Runs the compiler, logs how that went, and keeps the result on disk under `entry`.
fn compile(
    key: Key,
    entry: &Key,
    disk: Option<&DiskCache>,
    run: impl FnOnce() -> llpc::Result<Compiled>,
) -> Result<Compiled> {
    let start = Instant::now();
    let compiled = run()?;
    crate::profile::compiled(key, start.elapsed());
    log::info!("pipeline {key:.8}: compiled in {} us", start.elapsed().as_micros());
    compiled.remarks.iter().for_each(|remark| log::info!("pipeline {key:.8}: {remark}"));
    // A mere check is as quick to repeat as to load.
    disk.filter(|_| !compiled.code.is_empty()).inspect(|disk| disk.store(entry, &compiled));
    Ok(compiled)
}

/// Checks a module that the driver holds against its GLSL. Versions of glslang may differ in all
/// but the code that it gives.
#[cfg(test)]
pub fn assert_is_compiled_from(spirv: &[u8], source: &str) {
    let options =
        llpc_source::Options { environment: "vulkan1.2".parse().ok(), ..Default::default() };
    let fresh = llpc_source::compile(llpc_source::Language::Glsl, source, &options).unwrap().spirv;
    let code = |spirv| {
        let target = llpc::Target::Nvptx(llpc::nvptx::Settings { sm: 90 });
        String::from_utf8(llpc::compile(&ComputePipeline::new(spirv, target)).unwrap().code)
    };
    assert_eq!(code(spirv), code(&fresh));
}
