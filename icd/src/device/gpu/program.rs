//! A pipeline's kernels, loaded on a GPU.

use super::runtime::{Kernel, Runtime};
use crate::device;
use crate::error::{Error, Result};
use llpc::{Compiled, KernelShape, Launch};
use std::sync::{Arc, OnceLock};

/// Coarse kernels take most of the assembler's time and serve only large dispatches, so each is
/// loaded when it is first needed.
pub struct Program {
    pub launch: Launch,
    code: Vec<u8>,
    /// In the order of `launch`.
    kernels: Vec<OnceLock<Result<Arc<dyn Kernel>>>>,
}

impl Program {
    pub fn load(compiled: &Compiled, runtime: &dyn Runtime) -> Result<Self> {
        let launch = compiled.launch.clone();
        let launch = launch.ok_or_else(|| Error::usage("the code is not for a GPU"))?;
        let kernels = launch.kernels.iter().map(|_| OnceLock::new()).collect();
        let program = Self { launch, code: compiled.code.clone(), kernels };
        program.kernel(0, runtime)?;
        Ok(program)
    }

    pub fn kernel(&self, index: usize, runtime: &dyn Runtime) -> Result<Chosen<'_>> {
        let shape = self.launch.kernels[index];
        let kernel = self.kernels[index].get_or_init(|| runtime.load(&self.code, &shape.name()));
        Ok(Chosen { launch: &self.launch, shape, kernel: kernel.as_ref().map_err(Clone::clone)? })
    }
}

/// One of a program's kernels.
#[derive(Clone, Copy)]
pub struct Chosen<'a> {
    pub launch: &'a Launch,
    pub shape: KernelShape,
    pub kernel: &'a Arc<dyn Kernel>,
}

impl device::Program for Program {
    /// The runtime keeps private memory for the whole GPU, and none for a kernel.
    fn release_scratch(&self) {}
}
