//! A defined program with its results, and the Amber script that checks them.

use super::program::{Class, Contents, Program};
use super::{emit, reference};
use crate::shaders::encode_hex;
use anyhow::Result;

/// What the types, layouts and atomics of any program may need.
const FEATURES: &str = "shaderInt64 shaderInt16 Float16Int8Features.shaderInt8 \
    Storage8BitFeatures.uniformAndStorageBuffer8BitAccess \
    Storage16BitFeatures.uniformAndStorageBuffer16BitAccess";

const WORDS_PER_LINE: usize = 16;

pub struct Case {
    pub program: Program,
    pub shader: emit::Shader,
    /// The final bytes of each memory.
    results: Vec<Vec<u8>>,
}

fn listed(words: &[u32]) -> String {
    words.iter().map(u32::to_string).collect::<Vec<_>>().join(" ")
}

impl Case {
    /// Keeps the part of `program` that is defined.
    pub fn new(mut program: Program) -> Self {
        let results = reference::settle(&mut program);
        Self { shader: emit::shader(&program), program, results }
    }

    /// The script, in a form that needs no assembler.
    pub fn script(&self) -> String {
        self.script_around("", "SPIRV-HEX", &encode_hex(&self.shader.spirv))
    }

    /// The script for people to read and keep.
    pub fn readable_script(&self, comment: &str) -> Result<String> {
        let assembly = llpc_source::disassemble(&self.shader.spirv)?;
        let lines = assembly.lines().map(str::trim).filter(|line| !line.starts_with(';'));
        let comment: String = comment.lines().map(|line| format!("# {line}\n")).collect();
        Ok(self.script_around(
            &comment,
            "SPIRV-ASM TARGET_ENV spv1.5",
            &lines.collect::<Vec<_>>().join("\n"),
        ))
    }

    fn script_around(&self, comment: &str, language: &str, shader: &str) -> String {
        let Program { groups: [x, y, z], subgroup_size, robust, .. } = self.program;
        let features = (FEATURES.split(' '))
            .chain(subgroup_size.map(|_| "SubgroupSizeControl.subgroupSizeControl"))
            .chain(robust.then_some("robustBufferAccess2"));
        let mut lines = vec![format!("#!amber\n{comment}")];
        lines.extend(features.map(|feature| format!("DEVICE_FEATURE {feature}")));
        if self.program.uses_subgroups {
            lines.push("DEVICE_EXTENSION VK_KHR_shader_maximal_reconvergence".into());
        }
        lines.push(format!("\nSHADER compute shader {language}\n{shader}\nEND\n"));
        let buffers = self.shader.memories.iter().copied();
        let buffers = buffers.filter(|&index| self.program.memories[index].class.is_external());
        lines.extend(buffers.clone().map(|index| self.declaration(index)));
        lines.push("\nPIPELINE compute pipeline\n  ATTACH shader".into());
        lines.extend(
            subgroup_size.map(|size| format!("  SUBGROUP shader\n    REQUIRED_SIZE {size}\n  END")),
        );
        lines.extend(buffers.clone().map(|index| self.binding(index)));
        lines.push(format!("END\n\nRUN pipeline {x} {y} {z}"));
        lines.extend(buffers.flat_map(|index| self.expectations(index)));
        lines.join("\n") + "\n"
    }

    fn declaration(&self, index: usize) -> String {
        let contents = match &self.program.memories[index].contents {
            Contents::Listed(words) => format!("DATA {} END", listed(words)),
            Contents::Series { first, step } => {
                format!("SIZE {} SERIES_FROM {first} INC_BY {step}", self.results[index].len() / 4)
            }
        };
        format!("BUFFER buffer{index} DATA_TYPE uint32 {contents}")
    }

    fn binding(&self, index: usize) -> String {
        let kind = match self.program.memories[index].class {
            Class::PushConstants => return format!("  BIND BUFFER buffer{index} AS push_constant"),
            Class::Uniform => "uniform",
            _ => "storage",
        };
        format!("  BIND BUFFER buffer{index} AS {kind} DESCRIPTOR_SET 0 BINDING {index}")
    }

    /// Checks the padding too: only members are stored, so it must not change.
    fn expectations(&self, index: usize) -> Vec<String> {
        let is_output = matches!(self.program.memories[index].class, Class::Output { .. });
        let words: Vec<u32> =
            bytemuck::pod_collect_to_vec(if is_output { &self.results[index][..] } else { &[] });
        (words.chunks(WORDS_PER_LINE).zip((0..).step_by(4 * WORDS_PER_LINE)))
            .map(|(words, offset)| {
                format!("EXPECT buffer{index} IDX {offset} EQ {}", listed(words))
            })
            .collect()
    }
}
