//! A defined program with its results, and the Amber script that checks them.

mod draw;

use super::program::{Class, Contents, Memory, Path, Program, Route};
use super::{emit, reference};
use crate::shaders::encode_hex;
use anyhow::Result;
use spirv::Dim;
use std::collections::BTreeSet;

/// What the types, layouts and atomics of any program may need.
const FEATURES: &str = "shaderInt64 shaderInt16 Float16Int8Features.shaderInt8 \
    Storage8BitFeatures.uniformAndStorageBuffer8BitAccess \
    Storage16BitFeatures.uniformAndStorageBuffer16BitAccess";

/// What floats of each width need.
const FLOAT_FEATURES: [(u32, &str); 2] =
    [(16, "Float16Int8Features.shaderFloat16"), (64, "shaderFloat64")];

const SAMPLER: &str = "SAMPLER nearest MAG_FILTER nearest MIN_FILTER nearest \
    ADDRESS_MODE_U repeat ADDRESS_MODE_V repeat ADDRESS_MODE_W repeat";

const WORDS_PER_LINE: usize = 16;

pub struct Case {
    pub program: Program,
    pub shader: emit::Shader,
    results: reference::Results,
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
        let texts = self.modules().map(encode_hex);
        self.script_around("", "SPIRV-HEX", texts.collect())
    }

    /// The script for people to read and keep.
    pub fn readable_script(&self, comment: &str) -> Result<String> {
        let readable = |spirv| {
            let assembly = llpc_source::disassemble(spirv)?;
            let lines = assembly.lines().map(str::trim).filter(|line| !line.starts_with(';'));
            Ok(lines.collect::<Vec<_>>().join("\n"))
        };
        let texts = self.modules().map(readable).collect::<Result<_>>()?;
        let comment: String = comment.lines().map(|line| format!("# {line}\n")).collect();
        Ok(self.script_around(&comment, "SPIRV-ASM TARGET_ENV spv1.5", texts))
    }

    /// The generated shader, and then any vertex shader.
    fn modules(&self) -> impl Iterator<Item = &[u8]> {
        [&self.shader.spirv].into_iter().chain(&self.shader.vertex_spirv).map(Vec::as_slice)
    }

    fn script_around(&self, comment: &str, language: &str, shaders: Vec<String>) -> String {
        let Program { groups: [x, y, z], subgroup_size, ref memories, ref fragment, .. } =
            self.program;
        let mut lines = vec![format!("#!amber\n{comment}")];
        lines.extend(self.requirements());
        let first = if fragment.is_some() { "fragment shader" } else { "compute shader" };
        for (name, text) in [first, "vertex vertex_shader"].iter().zip(shaders) {
            lines.push(format!("\nSHADER {name} {language}\n{text}\nEND\n"));
        }
        let paths = self.shader.resources.iter().copied().chain(self.program.addressed());
        let paths: Vec<_> =
            paths.filter(|path| memories[path.memory].class.is_external()).collect();
        let buffers: BTreeSet<_> = paths.iter().map(|path| path.memory).collect();
        lines.extend(buffers.iter().map(|&index| self.declaration(index)));
        lines.extend(buffers.iter().filter_map(|&index| self.image_declaration(index)));
        let samples = paths.iter().any(|&path| self.program.view(path).route == Route::Sample);
        lines.extend(samples.then(|| SAMPLER.into()));
        lines.extend(fragment.iter().flat_map(draw::declarations));
        match fragment {
            Some(fragment) => lines.extend(self.graphics_pipeline(fragment)),
            None => lines.push("\nPIPELINE compute pipeline\n  ATTACH shader".into()),
        }
        lines.extend(
            subgroup_size.map(|size| format!("  SUBGROUP shader\n    REQUIRED_SIZE {size}\n  END")),
        );
        lines.extend(paths.iter().map(|&path| self.binding(path)));
        lines.push("END\n".into());
        // Texels are given and checked as words, in a buffer beside the image.
        let images = buffers.iter().filter(|&&index| memories[index].image.is_some());
        lines.extend(images.clone().map(|index| format!("COPY buffer{index} TO image{index}")));
        lines.push(match fragment {
            Some(_) => "RUN pipeline DRAW_ARRAY AS TRIANGLE_LIST START_IDX 0 COUNT 3".into(),
            None => format!("RUN pipeline {x} {y} {z}"),
        });
        lines.extend(images.map(|index| format!("COPY image{index} TO buffer{index}")));
        lines.extend(buffers.iter().flat_map(|&index| self.expectations(index)));
        lines.extend(fragment.iter().flat_map(|fragment| self.colour_expectations(fragment)));
        lines.join("\n") + "\n"
    }

    fn requirements(&self) -> Vec<String> {
        let (program, widths) = (&self.program, &self.shader.float_widths);
        let floats = FLOAT_FEATURES.iter().filter(|(bits, _)| widths.contains(bits));
        let features = (FEATURES.split(' ').chain(floats.map(|&(_, feature)| feature)))
            .chain(program.subgroup_size.map(|_| "SubgroupSizeControl.subgroupSizeControl"))
            .chain(program.fragment.as_ref().map(|_| "fragmentStoresAndAtomics"))
            .chain(program.robust.then_some("robustBufferAccess2"))
            .chain(
                program
                    .addressed()
                    .next()
                    .map(|_| "BufferDeviceAddressFeatures.bufferDeviceAddress"),
            );
        let rounding = |bits| {
            format!("DEVICE_PROPERTY FloatControlsProperties.shaderRoundingModeRTEFloat{bits}")
        };
        let reconvergence = "DEVICE_EXTENSION VK_KHR_shader_maximal_reconvergence";
        (features.map(|feature| format!("DEVICE_FEATURE {feature}")))
            .chain(widths.iter().map(rounding))
            .chain(program.uses_subgroups.then(|| reconvergence.into()))
            .collect()
    }

    fn declaration(&self, index: usize) -> String {
        let size = self.results.memories[index].len() / 4;
        let contents = match &self.program.memories[index].contents {
            Contents::Listed(words) => format!("DATA {} END", listed(&words[..size])),
            Contents::Series { first, step } => {
                format!("SIZE {size} SERIES_FROM {first} INC_BY {step}")
            }
        };
        format!("BUFFER buffer{index} DATA_TYPE uint32 {contents}")
    }

    fn image_declaration(&self, index: usize) -> Option<String> {
        let Memory { image, length, .. } = self.program.memories[index];
        let (format, extent) = (image?.format.name, image?.extent(length));
        if image?.dimensions == Dim::DimBuffer {
            return Some(format!("BUFFER image{index} FORMAT {format} SIZE {length}"));
        }
        let axes = ["WIDTH", "HEIGHT", "DEPTH"].iter().zip(&extent);
        let axes: String = axes.map(|(axis, size)| format!(" {axis} {size}")).collect();
        Some(format!("IMAGE image{index} FORMAT {format} DIM_{}D{axes}", extent.len()))
    }

    fn binding(&self, path: Path) -> String {
        let Memory { class, image, .. } = self.program.memories[path.memory];
        let name = if image.is_some() { "image" } else { "buffer" };
        let start = format!("  BIND BUFFER {name}{} AS", path.memory);
        let is_buffer = image.is_none_or(|image| image.dimensions == Dim::DimBuffer);
        let kind = match self.program.view(path).route {
            Route::Pointer | Route::Address => return format!("{start} device_address"),
            Route::Variable if class == Class::PushConstants => {
                return format!("{start} push_constant");
            }
            Route::Variable if class == Class::Uniform => "uniform",
            Route::Variable => "storage",
            Route::Texels if is_buffer => "storage_texel_buffer",
            Route::Texels => "storage_image",
            Route::Fetch if is_buffer => "uniform_texel_buffer",
            Route::Fetch => "sampled_image",
            Route::Sample => "combined_image_sampler SAMPLER nearest",
        };
        format!("{start} {kind} DESCRIPTOR_SET 0 BINDING {}", path.binding())
    }

    /// Checks the padding too: only members are stored, so it must not change.
    fn expectations(&self, index: usize) -> Vec<String> {
        let is_output = matches!(self.program.memories[index].class, Class::Output { .. });
        let words: Vec<u32> = bytemuck::pod_collect_to_vec(if is_output {
            &self.results.memories[index][..]
        } else {
            &[]
        });
        (words.chunks(WORDS_PER_LINE).zip((0..).step_by(4 * WORDS_PER_LINE)))
            .map(|(words, offset)| {
                format!("EXPECT buffer{index} IDX {offset} EQ {}", listed(words))
            })
            .collect()
    }
}
