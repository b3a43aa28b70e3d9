//! Makes a script for a shader that has none: its buffers come from reflection and a seed.

use crate::script::{
    Binding, Command, DataType, Descriptor, Dispatch, Language, Number, Pipeline, Resource, Scalar,
    Script, Shader, Step,
};
use crate::shaders::{ShaderOptions, encode_hex};
use anyhow::{Result, bail};
use ash::vk;
use llpc::ResourceKind;
use serde::{Deserialize, Serialize};
use std::path::PathBuf;

/// A shader's file, and how to run it.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct BareShader {
    /// A `.spv`, `.spvasm`, GLSL or HLSL file.
    pub path: PathBuf,
    /// What to run it on.
    pub inputs: Inputs,
}

/// The inputs of a shader that has no script.
#[derive(Debug, Clone, clap::Args, Serialize, Deserialize)]
#[command(next_help_heading = "For a shader with no script")]
pub struct Inputs {
    /// The seed that fills the buffers: floats from -1 to 1, integers from 0 to 127
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// The type of the buffers' values
    #[arg(long = "type", value_name = "TYPE", default_value = "float", value_parser = scalar_named)]
    scalar: Scalar,
    /// Values in each buffer, beyond its fixed members
    #[arg(long, value_name = "N", default_value_t = 4096)]
    #[arg(value_parser = clap::value_parser!(u32).range(1..=1 << 24))]
    values: u32,
    /// Workgroups along x, y and z
    #[arg(long, value_name = "X,Y,Z", value_delimiter = ',', default_value = "1")]
    groups: Vec<u32>,
    /// The words of the push constants, as 7 or 0.5 [default: zeros]
    #[arg(long, value_name = "WORDS", value_delimiter = ',', value_parser = word_of)]
    #[arg(allow_hyphen_values = true)]
    push: Vec<u32>,
}

fn scalar_named(name: &str) -> Result<Scalar, &'static str> {
    Scalar::parse(name).ok_or("expected a type such as float, double, int32 or uint8")
}

fn word_of(text: &str) -> Result<u32, &'static str> {
    let bits = Number::parse(text).and_then(|number| match number {
        Number::Integer(_) => Scalar::Unsigned(4).encode(number),
        Number::Float(_) => Scalar::Float(4).encode(number),
    });
    bits.map(|bits| bits as u32).ok_or("expected a 32-bit number")
}

impl BareShader {
    /// A script that runs the shader once. Access is robust, since the inputs are arbitrary.
    pub fn script(&self, options: &ShaderOptions) -> Result<Script> {
        let environment = options.spirv_env.as_deref().map(str::parse).transpose()?;
        let options = llpc_source::Options { environment, ..Default::default() };
        let spirv = llpc_source::load(&self.path, &options)?.spirv;
        let target = llpc::Target::Cpu(llpc::cpu::Settings::host());
        let reflection = llpc::compile(&llpc::ComputePipeline::new(&spirv, target))?.reflection;

        let mut script = Script::default();
        script.requirements.features.push("robustBufferAccess2".into());
        let (name, text) = (reflection.entry_point, encode_hex(&spirv));
        let mut pipeline = Pipeline::compute(&name, &name);
        let (stage, language) = (vk::ShaderStageFlags::COMPUTE, Language::Hex);
        script.shaders.push(Shader { name, stage, language, environment: None, text });
        let mut random = fastrand::Rng::with_seed(self.inputs.seed);
        for variable in &reflection.resources {
            pipeline.bind(self.inputs.binding(variable, &mut random, &mut script.resources)?);
        }
        if let Some(block) = reflection.push_constants {
            let mut bytes = bytemuck::pod_collect_to_vec(&self.inputs.push);
            bytes.resize(block.size as usize, 0);
            pipeline.push_constants = Some(script.resources.len());
            script.resources.push(self.inputs.buffer("push constants".into(), bytes));
        }
        script.pipelines.push(pipeline);
        let groups = std::array::from_fn(|axis| self.inputs.groups.get(axis).copied().unwrap_or(1));
        script.commands.push(Command::Run(Step::Dispatch(Dispatch { pipeline: 0, groups })));
        Ok(script)
    }
}

impl Inputs {
    fn buffer(&self, name: String, bytes: Vec<u8>) -> Resource {
        Resource { name, data_type: DataType::new(self.scalar, 1, 1), bytes, image: None }
    }

    /// Adds a buffer for each descriptor of `variable` to `resources`.
    fn binding(
        &self,
        variable: &llpc::Resource,
        random: &mut fastrand::Rng,
        resources: &mut Vec<Resource>,
    ) -> Result<Binding> {
        let &llpc::Resource { set, binding, .. } = variable;
        let fixed = variable.block.as_ref().map_or(0, |block| block.size as usize);
        let fixed = fixed.div_ceil(self.scalar.size());
        let (kind, values) = match variable.kind {
            ResourceKind::UniformBuffer => (vk::DescriptorType::UNIFORM_BUFFER, fixed.max(1)),
            ResourceKind::StorageBuffer => {
                (vk::DescriptorType::STORAGE_BUFFER, fixed + self.values as usize)
            }
            other => bail!("{set}:{binding} is a {other:?}: write a script to supply it"),
        };
        let descriptors = (0..variable.count.unwrap_or(1)).map(|_| {
            let values = (0..values).map(|_| match self.scalar {
                Scalar::Float(_) => Number::Float(2.0 * random.f64() - 1.0),
                _ => Number::Integer(random.i128(0..128)),
            });
            let bits = values.map(|value| self.scalar.encode(value).unwrap_or_default());
            let bytes = DataType::new(self.scalar, 1, 1).pack(bits);
            let (resource, range) = (Some(resources.len()), 0..bytes.len());
            resources.push(self.buffer(format!("{set}:{binding}"), bytes));
            Descriptor { resource, range, ..Descriptor::default() }
        });
        Ok(Binding { set, binding, kind, descriptors: descriptors.collect() })
    }
}
