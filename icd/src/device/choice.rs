//! Which devices an instance lists.

use super::{Adapter, cpu, gpu};
use crate::config::{self, Config};
use crate::error::Result;
use llpc::cpu::Isa;
use std::cell::Cell;
use std::str::FromStr;
use std::sync::Arc;

/// A value of `LLPC_DEVICE`.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum DeviceKind {
    /// The host's own cores.
    #[default]
    Cpu,
    /// Every NVIDIA GPU that CUDA lists.
    Cuda,
    /// Every AMD GPU that HIP lists.
    Hip,
}

impl FromStr for DeviceKind {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        config::one_of(name, &[("cpu", Self::Cpu), ("cuda", Self::Cuda), ("hip", Self::Hip)])
    }
}

/// What a program that links the driver in may choose, so that it can run several devices side by
/// side.
#[derive(Debug, Clone, Copy, Default)]
pub struct Choices {
    /// Overrides `LLPC_DEVICE`.
    pub kind: Option<DeviceKind>,
    /// Overrides `LLPC_CPU`.
    pub isa: Option<Isa>,
    /// Runs small dispatches too with the kernels that are meant for a GPU's large ones.
    pub coarse: bool,
    /// Makes `always` the default of `LLPC_OPTIMIZE`, so that small tests run the code that matters.
    pub prefers_full_code: bool,
}

thread_local! {
    static CHOICES: Cell<Choices> = Cell::default();
}

/// Makes these choices for the instances that this thread creates from now on.
pub fn choose(choices: Choices) {
    CHOICES.set(choices);
}

pub fn discover(config: &Config) -> Result<Vec<Arc<dyn Adapter>>> {
    let choices = CHOICES.get();
    let kind =
        choices.kind.map_or_else(|| config::variable("LLPC_DEVICE"), |kind| Ok(Some(kind)))?;
    let gpus = match kind.unwrap_or_default() {
        DeviceKind::Cpu => return Ok(vec![Arc::new(cpu::Adapter::new(config, choices)?)]),
        DeviceKind::Cuda => gpu::cuda::discover()?,
        DeviceKind::Hip => gpu::hip::discover()?,
    };
    Ok(gpus.into_iter().map(|gpu| Arc::new(gpu::Adapter::new(gpu, config, choices)) as _).collect())
}
