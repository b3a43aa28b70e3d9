//! Writes a pipeline as a `.pipe` file, from which `amdllpc-rs` compiles the same code.
//!
//! Every option is spelled out, so that a dump can be edited. The library never reads one.

use super::{ComputePipeline, Denormals, LayoutNode, NodeContent, NodeKind, Optimization};
use crate::{Error, Result, Target, amdgpu};
use std::fmt::{self, Display, Formatter};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::io::Write;
use std::path::{Path, PathBuf};

impl ComputePipeline<'_> {
    /// Writes `PipelineCs_0x<hash>.pipe` and `Shader_0x<hash>.spv` into `folder`, which is
    /// created if need be. Gives the path of the first.
    pub fn dump(&self, folder: &Path) -> Result<PathBuf> {
        if self.entry_point.is_some_and(|name| name.contains([';', '\n', '\r'])) {
            return Err(Error::Pipeline("a .pipe file cannot hold the entry point's name".into()));
        }
        let shader_name = format!("Shader_{:#018X}.spv", hash(self.spirv));
        let text = PipeText { pipeline: self, shader_name: &shader_name }.to_string();
        let path = folder.join(format!("PipelineCs_{:#018X}.pipe", hash(text.as_bytes())));
        std::fs::create_dir_all(folder)
            .and_then(|()| write_whole(folder, &folder.join(&shader_name), self.spirv))
            .and_then(|()| write_whole(folder, &path, text.as_bytes()))
            .map_err(|cause| Error::System(format!("cannot write {}: {cause}", path.display())))?;
        Ok(path)
    }
}

fn hash(bytes: &[u8]) -> u64 {
    BuildHasherDefault::<DefaultHasher>::default().hash_one(bytes)
}

fn write_whole(folder: &Path, path: &Path, bytes: &[u8]) -> std::io::Result<()> {
    let mut file = tempfile::NamedTempFile::new_in(folder)?;
    file.write_all(bytes)?;
    file.persist(path)?;
    Ok(())
}

struct PipeText<'a> {
    pipeline: &'a ComputePipeline<'a>,
    shader_name: &'a str,
}

impl Display for PipeText<'_> {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        let (flags, amd) = match &self.pipeline.target {
            Target::Amdgpu(amd) => (format!("-gfxip={}", amd.gpu), amd.clone()),
            Target::Nvptx(nvidia) => (format!("-target=nvptx -sm={}", nvidia.sm), <_>::default()),
            Target::Cpu(cpu) => (format!("-target=cpu -isa={}", cpu.isa.name()), <_>::default()),
            Target::Spirv => ("-target=spirv".into(), <_>::default()),
        };
        writeln!(out, "; Compile with: amdllpc-rs {flags}\n\n[Version]\nversion = 76\n")?;
        writeln!(out, "[CsSpvFile]\nfileName = {}\n\n[CsInfo]", self.shader_name)?;
        self.entry_and_specialization(out)?;
        self.shader_options(out, &amd)?;
        if let Some(layout) = &self.pipeline.layout {
            writeln!(out, "\n[ResourceMapping]")?;
            nodes(out, "userDataNode", &layout.root, &mut 0)?;
        }
        writeln!(out, "\n[ComputePipelineState]")?;
        self.pipeline_options(out, &amd)
    }
}

impl PipeText<'_> {
    fn entry_and_specialization(&self, out: &mut Formatter<'_>) -> fmt::Result {
        if let Some(name) = self.pipeline.entry_point {
            writeln!(out, "entryPoint = {name}")?;
        }
        let mut words = Vec::new();
        for (index, (id, &bits)) in self.pipeline.specialization.iter().enumerate() {
            let halves = [bits as u32, (bits >> 32) as u32];
            let value = if halves[1] == 0 { &halves[..1] } else { &halves[..] };
            writeln!(out, "specConst.mapEntry[{index}].constantID = {id}")?;
            writeln!(out, "specConst.mapEntry[{index}].offset = {}", words.len() * 4)?;
            writeln!(out, "specConst.mapEntry[{index}].size = {}", value.len() * 4)?;
            words.extend_from_slice(value);
        }
        if !words.is_empty() {
            writeln!(out, "specConst.uintData = {}", list(&words))?;
        }
        Ok(())
    }

    fn shader_options(&self, out: &mut Formatter<'_>, amd: &amdgpu::Settings) -> fmt::Result {
        let options = &self.pipeline.options;
        let [x, y, z] = options.workgroup_size.unwrap_or_default();
        let numbers = [
            ("waveSize", amd.wave_size),
            ("subgroupSize", options.subgroup_size),
            ("wgpMode", Some(amd.wgp_mode.into())),
            ("vgprLimit", amd.vgpr_limit),
            ("sgprLimit", amd.sgpr_limit),
            ("wavesPerEu", amd.waves_per_eu),
            ("overrideShaderThreadGroupSizeX", Some(x)),
            ("overrideShaderThreadGroupSizeY", Some(y)),
            ("overrideShaderThreadGroupSizeZ", Some(z)),
        ];
        for (key, value) in numbers {
            writeln!(out, "options.{key} = {}", value.unwrap_or(0))?;
        }
        let denormals = match amd.f32_denormals {
            None => "Auto",
            Some(Denormals::FlushToZero) => "FlushToZero",
            Some(Denormals::Preserve) => "Preserve",
        };
        writeln!(out, "options.fp32DenormalMode = {denormals}")
    }

    fn pipeline_options(&self, out: &mut Formatter<'_>, amd: &amdgpu::Settings) -> fmt::Result {
        let options = &self.pipeline.options;
        let switches = [
            ("extendedRobustness.robustBufferAccess", options.robust_buffer_access),
            ("extendedRobustness.robustImageAccess", options.robust_image_access),
            ("includeIr", amd.include_ir),
            ("lineTables", options.line_tables),
        ];
        for (key, value) in switches {
            writeln!(out, "options.{key} = {}", u8::from(value))?;
        }
        let level = if options.optimization == Optimization::Quick { 1 } else { 2 };
        writeln!(out, "options.optimizationLevel = {level}")
    }
}

/// Writes `all` as the array `name`. `ranges` counts the lists of immutable samplers so far.
fn nodes(out: &mut Formatter<'_>, name: &str, all: &[LayoutNode], ranges: &mut u32) -> fmt::Result {
    for (index, node) in all.iter().enumerate() {
        let key = format!("{name}[{index}]");
        let kind = type_name(&node.content);
        writeln!(out, "{key}.type = {kind}")?;
        writeln!(out, "{key}.offsetInDwords = {}", node.offset)?;
        writeln!(out, "{key}.sizeInDwords = {}", node.size)?;
        match &node.content {
            NodeContent::Table(children) => nodes(out, &format!("{key}.next"), children, ranges)?,
            NodeContent::Binding { set, binding, stride, immutable_samplers: samplers, .. } => {
                writeln!(out, "{key}.set = {set}\n{key}.binding = {binding}")?;
                writeln!(out, "{key}.strideInDwords = {stride}")?;
                if !samplers.is_empty() {
                    let key = format!("descriptorRangeValue[{ranges}]");
                    writeln!(out, "{key}.type = {kind}\n{key}.arraySize = {}", samplers.len())?;
                    writeln!(out, "{key}.set = {set}\n{key}.binding = {binding}")?;
                    writeln!(out, "{key}.uintData = {}", list(samplers.as_flattened()))?;
                    *ranges += 1;
                }
            }
            NodeContent::PushConstants | NodeContent::Reserved => {}
        }
    }
    Ok(())
}

fn type_name(content: &NodeContent) -> &'static str {
    match content {
        NodeContent::Table(_) => "DescriptorTableVaPtr",
        NodeContent::PushConstants => "PushConst",
        NodeContent::Reserved => "StreamOutTableVaPtr",
        NodeContent::Binding { kind, .. } => match kind {
            NodeKind::Buffer => "DescriptorBuffer",
            NodeKind::CompactBuffer => "DescriptorBufferCompact",
            NodeKind::InlineBuffer => "InlineBuffer",
            NodeKind::Image => "DescriptorImage",
            NodeKind::TexelBuffer => "DescriptorTexelBuffer",
            NodeKind::Sampler => "DescriptorSampler",
            NodeKind::CombinedImageSampler => "DescriptorCombinedTexture",
            NodeKind::Mutable => "DescriptorMutable",
        },
    }
}

fn list(words: &[u32]) -> String {
    words.iter().map(u32::to_string).collect::<Vec<_>>().join(", ")
}
