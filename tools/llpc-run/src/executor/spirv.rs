//! Runs our lowered IR, written back as SPIR-V, on a Vulkan device.
//!
//! The new module keeps the shader's bindings, so the job runs as it would with the original.

use super::vulkan::Vulkan;
use super::{Executor, Job, Kernel};
use crate::script::{Pipeline, Requirements, Resource};
use anyhow::{Context, Result};

const ENVIRONMENT: &str = "vulkan1.2";

/// Extensions that the new module may use, each with the feature that a device needs for it.
const FEATURES: &[(&str, &str)] = &[
    ("SPV_KHR_fragment_shader_barycentric", "fragmentShaderBarycentric"),
    ("SPV_KHR_quad_control", "shaderQuadControl"),
    ("SPV_KHR_maximal_reconvergence", "shaderMaximalReconvergence"),
    ("SPV_KHR_workgroup_memory_explicit_layout", "workgroupMemoryExplicitLayout"),
    ("SPV_EXT_shader_atomic_float_min_max", "shaderBufferFloat32AtomicMinMax"),
];

fn names(spirv: &[u8], extension: &str) -> bool {
    spirv.windows(extension.len()).any(|bytes| bytes == extension.as_bytes())
}

/// What a module needs. A driver may hang on an instruction that it lacks.
fn requirements(spirv: &[u8]) -> Requirements {
    let used = FEATURES.iter().filter(|(extension, _)| names(spirv, extension));
    Requirements {
        features: used.map(|&(_, feature)| feature.into()).collect(),
        extensions: Vec::new(),
    }
}

/// Compiles each kernel to SPIR-V, validates that, and hands it to a driver.
pub struct Spirv(pub Vulkan);

impl Spirv {
    /// The new modules, and their pipeline, in which nothing is left to specialize.
    fn rewrite(
        &self,
        kernel: &Kernel<'_>,
        resources: &[Resource],
    ) -> Result<(Vec<Vec<u8>>, Pipeline)> {
        let (target, sizes) = (llpc::Target::Spirv, self.0.adapter().subgroup_sizes.clone());
        let mut pipeline = kernel.pipeline.clone();
        let modules = if pipeline.graphics.is_some() {
            let compiled =
                llpc::compile_graphics(&kernel.describe_graphics(target, sizes, resources)?)?;
            compiled.stages().take(pipeline.stages.len()).map(|stage| stage.code.clone()).collect()
        } else {
            vec![llpc::compile(&kernel.describe(target, sizes)?)?.code]
        };
        for (spirv, stage) in modules.iter().zip(&mut pipeline.stages) {
            stage.specialization.clear();
            llpc_source::validate(spirv, ENVIRONMENT.parse()?, &[])
                .context("the SPIR-V that we wrote is invalid")?;
            self.0.adapter().check(&requirements(spirv))?;
            if names(spirv, "SPV_KHR_cooperative_matrix") {
                self.0.adapter().check_matrices(spirv)?;
                pipeline.full_subgroups = true;
            }
        }
        Ok((modules, pipeline))
    }
}

impl Executor for Spirv {
    fn run(&mut self, job: &mut Job<'_>) -> Result<()> {
        self.0.adapter().check(job.requirements)?;
        let rewritten = job
            .kernels
            .iter()
            .map(|kernel| self.rewrite(kernel, job.resources))
            .collect::<Result<Vec<_>>>()?;
        let kernels =
            job.kernels.iter().zip(&rewritten).map(|(kernel, (modules, pipeline))| Kernel {
                modules: modules.iter().map(Vec::as_slice).collect(),
                pipeline,
                push_constants: kernel.push_constants.clone(),
                robust: kernel.robust,
            });
        self.0.run(&mut Job {
            requirements: job.requirements,
            resources: job.resources,
            kernels: kernels.collect(),
            steps: job.steps.clone(),
        })
    }
}
