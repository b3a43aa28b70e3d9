//! A pipeline's kernels, loaded on a GPU.

use super::Context;
use super::runtime::Kernel;
use crate::device::{self, habits::Habits};
use crate::error::{Error, Result};
use llpc::cache::Key;
use llpc::{Compiled, ComputePipeline, KernelShape, Launch};
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Instant;

/// Coarse kernels take most of the assembler's time and serve only large dispatches, so each is
/// loaded when it is first needed.
pub struct Program {
    pub launch: Launch,
    pub habits: Mutex<Habits>,
    compiled: Compiled,
    /// In the order of `launch`.
    kernels: Vec<OnceLock<Result<Arc<dyn Kernel>>>>,
}

impl Program {
    pub fn load(compiled: &Compiled, context: &Context) -> Result<Self> {
        let launch = compiled.launch.clone();
        let launch = launch.ok_or_else(|| Error::usage("the code is not for a GPU"))?;
        let kernels = launch.kernels.iter().map(|_| OnceLock::new()).collect();
        let mut program =
            Self { launch, habits: Mutex::default(), compiled: compiled.clone(), kernels };
        if let Some(assembler) = &context.facts.assembler
            && program.launch.workgroups.is_none()
        {
            let first = program.machine_code(0, context)?;
            program.compiled.assembled = Some((assembler.clone(), first));
        }
        program.kernel(program.launch.workgroups, context)?;
        Ok(program)
    }

    /// The best kernel for so many workgroups, or else the one that suits any dispatch.
    pub fn kernel(&self, workgroups: Option<[u32; 3]>, context: &Context) -> Result<Chosen<'_>> {
        let (facts, launch) = (&context.facts, &self.launch);
        let index = workgroups
            .map_or(0, |it| (facts.choose_kernel)(launch, it, facts.multiprocessors.count));
        let (shape, runtime) = (launch.kernels[index], &context.runtime);
        let load = || {
            runtime.load(
                &self.machine_code(index, context)?,
                &shape.name(),
                launch.added_workgroup_bytes,
            )
        };
        let kernel = self.kernels[index].get_or_init(load);
        // The first workgroup counts in blocks.
        let fewest_blocks = workgroups.map_or(u64::MAX, |_| facts.fewest_packed_blocks);
        Ok(Chosen { launch, shape, fewest_blocks, kernel: kernel.as_ref().map_err(Clone::clone)? })
    }

    /// One kernel as the runtime assembles it, which the disk cache keeps as an entry of its own.
    fn machine_code(
        &self,
        index: usize,
        Context { runtime, facts, disk_cache, .. }: &Context,
    ) -> Result<Vec<u8>> {
        let Some(assembler) = &facts.assembler else { return Ok(self.compiled.code.clone()) };
        if let (0, Some((maker, code))) = (index, &self.compiled.assembled)
            && maker == assembler
        {
            return Ok(code.clone());
        }
        let name = &self.launch.kernels[index].name();
        let source = [&self.compiled.code[..], name.as_bytes(), assembler.as_bytes()].concat();
        let key = Key::new(&ComputePipeline::new(&source, facts.target.clone()));
        if let Some(stored) = disk_cache.as_ref().and_then(|disk| disk.load(&key)) {
            return Ok(stored.code);
        }
        let (mut entry, start) = (self.compiled.clone(), Instant::now());
        (entry.code, entry.assembled) = (runtime.assemble(&self.compiled.code, name)?, None);
        log::debug!("{name}: assembled in {} us", start.elapsed().as_micros());
        disk_cache.iter().for_each(|disk| disk.store(&key, &entry));
        Ok(entry.code)
    }
}

/// One of a program's kernels.
#[derive(Clone, Copy)]
pub struct Chosen<'a> {
    pub launch: &'a Launch,
    pub shape: KernelShape,
    /// For [`KernelShape::grid`].
    pub fewest_blocks: u64,
    pub kernel: &'a Arc<dyn Kernel>,
}

impl device::Program for Program {
    /// The runtime keeps private memory for the whole GPU, and none for a kernel.
    fn release_scratch(&self) {}

    fn assembled(&self) -> Option<&Compiled> {
        Some(&self.compiled)
    }
}
