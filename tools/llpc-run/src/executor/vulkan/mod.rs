//! Runs jobs on a Vulkan 1.3 device: our own driver, or an installed one.
//!
//! An [`Adapter`] is a physical device, and a [`Device`] is one that is open. All that a job
//! creates belongs to a [`Scope`], which destroys it in one place.

#![allow(unsafe_code, reason = "this module is the runner's Vulkan boundary")]

mod adapter;
mod descriptors;
mod device;
mod features;
mod graphics;
pub mod loader;
mod matrices;
mod pipeline;
mod resources;
mod scope;
mod structures;

pub use adapter::Adapter;
pub use device::Device;
pub use pipeline::{BoundPipeline, unbound_pipeline};
pub use resources::{OnDevice, Resources};
pub use scope::{Buffer, Scope};

use super::{Executor, Job};
use crate::script::Step;
use anyhow::Result;

/// Hands SPIR-V to a Vulkan driver.
pub struct Vulkan {
    adapter: Adapter,
    /// Robustness is fixed when a device opens, so there may be one without and one with it.
    devices: [Option<Device>; 2],
}

impl Vulkan {
    /// Runs jobs on `adapter`.
    pub fn new(adapter: Adapter) -> Self {
        Self { adapter, devices: [None, None] }
    }

    /// The physical device.
    pub fn adapter(&self) -> &Adapter {
        &self.adapter
    }

    /// The open device, with or without robust access.
    pub fn device(&mut self, robust: bool) -> Result<&Device> {
        Ok(match &mut self.devices[usize::from(robust)] {
            Some(device) => device,
            closed => closed.insert(Device::open(&self.adapter, robust, &[])?),
        })
    }
}

impl Executor for Vulkan {
    fn run(&mut self, job: &mut Job<'_>) -> Result<()> {
        if !self.device(job.requirements.robust())?.can_draw {
            job.dispatches()?;
        }
        self.adapter.check(job.requirements)?;
        let scope = self.device(job.requirements.robust())?.scope();
        for graphics in job.kernels.iter().flat_map(|kernel| &kernel.pipeline.graphics) {
            graphics::check_support(&scope, graphics, job.resources)?;
        }
        let resources = Resources::new(&scope, job)?;
        let pipelines = (job.kernels.iter())
            .map(|kernel| BoundPipeline::new(&scope, kernel, &resources))
            .collect::<Result<Vec<_>>>()?;
        scope.submit(|commands| {
            resources.upload(commands);
            for step in &job.steps {
                let (pipeline, kernel) =
                    (&pipelines[step.pipeline()], &job.kernels[step.pipeline()]);
                match step {
                    Step::Dispatch(dispatch) => pipeline.dispatch(commands, dispatch.groups),
                    Step::Draw(draw) => pipeline.draw(commands, kernel, draw, &resources)?,
                }
                scope.barrier(commands);
            }
            resources.download(commands);
            Ok(())
        })?;
        resources.read_back(job.resources);
        Ok(())
    }
}
