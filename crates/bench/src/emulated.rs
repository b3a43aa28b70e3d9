//! Checks the kernels' AMD code: the emulator must give what the CPU driver gives.

use crate::bindings::{describe, pipeline_and_buffers};
use crate::kernel::Kernel;
use crate::launch::Launch;
use anyhow::{Context, Result};
use llpc_run::executor::{Job, Place, Settings};
use llpc_run::script::{Dispatch, Pipeline, Resource, Step};
use std::path::Path;

/// The most workgroups along each axis. A kernel takes the first size at which it writes anything.
const SIZES: [[u32; 3]; 2] = [[2, 2, 2], [64, 1, 1]];

/// The bytes of all outputs after a dispatch.
fn run(
    kernel: &Kernel,
    launch: &Launch,
    (pipeline, inputs): &(Pipeline, Vec<Resource>),
    place: Place,
    subgroup_size: Option<u32>,
) -> Result<Vec<u8>> {
    let mut resources = inputs.to_vec();
    place.open(&Settings { subgroup_size, ..Default::default() })?.run(&mut Job {
        requirements: &Default::default(),
        resources: &mut resources,
        kernels: vec![describe(&kernel.spirv, pipeline, &launch.push_constants)],
        steps: vec![Step::Dispatch(Dispatch { pipeline: 0, groups: launch.groups })],
    })?;
    let outputs = resources.into_iter().zip(&launch.buffers).filter(|(_, buffer)| buffer.is_output);
    Ok(outputs.map(|(resource, _)| resource.bytes).collect::<Vec<_>>().concat())
}

fn check(kernel: &Kernel) -> Result<()> {
    let mut launch = kernel.launch()?;
    let inputs = pipeline_and_buffers(kernel, &launch);
    let (full, mut expected) = (launch.groups, Vec::new());
    for size in SIZES {
        launch.groups = [0, 1, 2].map(|axis| full[axis].min(size[axis]));
        expected = run(kernel, &launch, &inputs, Place::Cpu, None)?;
        if expected.iter().any(|&byte| byte != 0) {
            break;
        }
    }
    [32, 64].into_iter().try_for_each(|wave| {
        let actual = run(kernel, &launch, &inputs, Place::AmdEmulator, Some(wave));
        actual
            .and_then(|actual| launch.check(&actual, &expected))
            .with_context(|| format!("wave{wave}"))
    })
}

#[test]
fn every_kernel_agrees_with_the_cpu_in_both_wave_sizes() -> Result<()> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../shaders/bench");
    for path in crate::kernel::shaders_in(&folder)? {
        let kernel = Kernel::load(path)?;
        check(&kernel).with_context(|| kernel.name())?;
    }
    Ok(())
}
