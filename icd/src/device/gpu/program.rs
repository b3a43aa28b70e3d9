//! One of a pipeline's kernels, loaded on a GPU.

use super::Context;
use super::runtime::Kernel;
use crate::device::{self, habits::Habits};
use crate::error::{Error, Result};
use crate::pipeline::Pending;
use llpc::cache::Key;
use llpc::{Compiled, ComputePipeline, KernelShape, Launch};
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Instant;

pub struct Program {
    pub launch: Launch,
    pub shape: KernelShape,
    pub kernel: Arc<dyn Kernel>,
    pub habits: Mutex<Habits>,
    /// The code for each of the launch's kernels, once a dispatch has asked for it. Coarse kernels
    /// take most of a compilation, and serve only large dispatches.
    pub others: Vec<OnceLock<Pending>>,
    compiled: Compiled,
}

impl Program {
    pub fn load(compiled: &Compiled, context: &Context) -> Result<Self> {
        let launch = compiled.launch.clone();
        let launch = launch.ok_or_else(|| Error::usage("the code is not for a GPU"))?;
        let (shape, mut compiled) =
            (launch.kernels[launch.only_kernel.unwrap_or(0)], compiled.clone());
        if let Some(assembler) = &context.facts.assembler
            && compiled.assembled.as_ref().is_none_or(|(maker, _)| maker != assembler)
        {
            compiled.assembled =
                Some((assembler.clone(), assemble(&compiled, assembler, context)?));
        }
        let machine_code = compiled.assembled.as_ref().map_or(&compiled.code, |(_, code)| code);
        let kernel =
            context.runtime.load(machine_code, &shape.name(), launch.added_workgroup_bytes)?;
        let others = launch.kernels.iter().map(|_| OnceLock::new()).collect();
        Ok(Self { launch, shape, kernel, habits: Mutex::default(), others, compiled })
    }
}

/// The disk cache keeps machine code as an entry of its own.
fn assemble(
    compiled: &Compiled,
    assembler: &str,
    Context { runtime, facts, disk_cache, .. }: &Context,
) -> Result<Vec<u8>> {
    let source = [&compiled.code[..], assembler.as_bytes()].concat();
    let key = Key::new(&ComputePipeline::new(&source, facts.target.clone()));
    if let Some(stored) = disk_cache.as_ref().and_then(|disk| disk.load(&key)) {
        return Ok(stored.code);
    }
    let (mut entry, start) = (compiled.clone(), Instant::now());
    (entry.code, entry.assembled) = (runtime.assemble(&compiled.code)?, None);
    log::debug!("a kernel was assembled in {} us", start.elapsed().as_micros());
    disk_cache.iter().for_each(|disk| disk.store(&key, &entry));
    Ok(entry.code)
}

impl device::Program for Program {
    /// The runtime keeps private memory for the whole GPU, and none for a kernel.
    fn release_scratch(&self) {}

    fn assembled(&self) -> Option<&Compiled> {
        Some(&self.compiled)
    }
}
