//! Checks the kernels' AMD code: the emulator must give what the CPU driver gives.

use crate::kernel::Kernel;
use crate::launch::Launch;
use anyhow::{Context, Result};
use ash::vk;
use llpc_run::executor::{self, Job, Place, Settings};
use llpc_run::script::{Binding, DataType, Descriptor, Dispatch, Pipeline, Resource, Scalar};
use std::path::Path;

/// The most workgroups along each axis. A kernel takes the first size at which it writes anything.
const SIZES: [[u32; 3]; 2] = [[2, 2, 2], [64, 1, 1]];

/// The bytes of all outputs after a dispatch.
fn run(
    kernel: &Kernel,
    launch: &Launch,
    inputs: &[Resource],
    place: Place,
    subgroup_size: Option<u32>,
) -> Result<Vec<u8>> {
    let bind = |(index, buffer): (usize, &crate::launch::Buffer)| Binding {
        set: 0,
        binding: buffer.binding,
        kind: vk::DescriptorType::STORAGE_BUFFER,
        descriptors: vec![Descriptor {
            resource: Some(index),
            range: 0..buffer.size(),
            ..Default::default()
        }],
    };
    let bindings = launch.buffers.iter().enumerate().map(bind).collect();
    let pipeline = Pipeline { entry_point: "main".into(), bindings, ..Default::default() };
    let (spirv, push_constants) = (&kernel.spirv[..], launch.push_constants.clone());
    let mut resources = inputs.to_vec();
    place.open(&Settings { subgroup_size, ..Default::default() })?.run(&mut Job {
        requirements: &Default::default(),
        resources: &mut resources,
        kernels: vec![executor::Kernel {
            spirv,
            pipeline: &pipeline,
            push_constants,
            robust: false,
        }],
        dispatches: vec![Dispatch { pipeline: 0, groups: launch.groups }],
    })?;
    let outputs = resources.into_iter().zip(&launch.buffers).filter(|(_, buffer)| buffer.is_output);
    Ok(outputs.map(|(resource, _)| resource.bytes).collect::<Vec<_>>().concat())
}

fn check(kernel: &Kernel) -> Result<()> {
    let mut launch = kernel.launch()?;
    let data_type = DataType::new(Scalar::Unsigned(4), 1, 1);
    let resource = |bytes| Resource { name: String::new(), data_type, bytes, image: None };
    let inputs: Vec<_> =
        launch.buffers.iter().map(|buffer| resource(buffer.initial_bytes())).collect();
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
