//! Writes a pipeline as a `.pipe` file, from which `amdllpc-rs` compiles the same code.
//!
//! Every option is spelled out, so that a dump can be edited.

use super::options::{Draft, Owner};
use super::{GRAPHICS_STATE, NEWEST_VERSION, State, graphics, layout, specialization};
use crate::backend::Target;
use crate::backend::amdgpu::Abi;
use crate::model::GraphicsState;
use crate::pipeline::{ComputePipeline, GraphicsPipeline, GraphicsShader};
use crate::{Error, Result};
use std::fmt::{self, Display, Formatter};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::io::Write;
use std::path::{Path, PathBuf};

/// How our dumps begin. A key that one of an earlier release lacks has our default, not LLPC's.
pub const SIGNATURE: &str = "; Compile with: amdllpc-rs";

impl ComputePipeline<'_> {
    /// Writes `PipelineCs_0x<hash>.pipe` and `Shader_0x<hash>.spv` into `folder`, which is
    /// created if need be. Gives the path of the first.
    pub fn dump(&self, folder: &Path) -> Result<PathBuf> {
        PipeText { shaders: vec![("Cs", self.clone())], graphics: None }.save(folder)
    }
}

impl GraphicsPipeline<'_> {
    /// Writes `PipelineVsFs_0x<hash>.pipe` and a `Shader_0x<hash>.spv` for each stage into `folder`,
    /// which is created if need be. Gives the path of the first.
    pub fn dump(&self, folder: &Path) -> Result<PathBuf> {
        let described = [("Vs", &self.vertex), ("Fs", &self.fragment)].into_iter().filter_map(
            |(prefix, shader)| {
                let GraphicsShader { spirv, entry_point, specialization, target, options } =
                    shader.clone()?;
                let target = target.unwrap_or_else(|| self.target.clone());
                let (options, layout) =
                    (options.unwrap_or_else(|| self.options.clone()), self.layout.clone());
                Some((
                    prefix,
                    ComputePipeline { spirv, entry_point, specialization, layout, target, options },
                ))
            },
        );
        PipeText { shaders: described.collect(), graphics: Some(&self.state) }.save(folder)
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

fn shader_name(shader: &ComputePipeline<'_>) -> String {
    format!("Shader_{:#018X}.spv", hash(shader.spirv))
}

struct PipeText<'a> {
    /// Each as if it were alone, with the start of its sections' names.
    shaders: Vec<(&'static str, ComputePipeline<'a>)>,
    graphics: Option<&'a GraphicsState>,
}

impl PipeText<'_> {
    fn save(&self, folder: &Path) -> Result<PathBuf> {
        let shaders = || self.shaders.iter().map(|(_, shader)| shader);
        if shaders().any(|it| it.entry_point.is_some_and(|name| name.contains([';', '\n', '\r']))) {
            return Err(Error::Pipeline("a .pipe file cannot hold the entry point's name".into()));
        }
        let (text, kind) = (self.to_string(), if self.graphics.is_some() { "VsFs" } else { "Cs" });
        let path = folder.join(format!("Pipeline{kind}_{:#018X}.pipe", hash(text.as_bytes())));
        let save_module =
            |it: &ComputePipeline<'_>| write_whole(folder, &folder.join(shader_name(it)), it.spirv);
        std::fs::create_dir_all(folder)
            .and_then(|()| shaders().try_for_each(save_module))
            .and_then(|()| write_whole(folder, &path, text.as_bytes()))
            .map_err(|cause| Error::System(format!("cannot write {}: {cause}", path.display())))?;
        Ok(path)
    }
}

impl Display for PipeText<'_> {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        let Some((_, first)) = self.shaders.first() else { return Ok(()) };
        writeln!(
            out,
            "{SIGNATURE} {}\n\n[Version]\nversion = {NEWEST_VERSION}",
            flags(&first.target)
        )?;
        for (prefix, shader) in &self.shaders {
            writeln!(
                out,
                "\n[{prefix}SpvFile]\nfileName = {}\n\n[{prefix}Info]",
                shader_name(shader)
            )?;
            if let Some(name) = shader.entry_point {
                writeln!(out, "entryPoint = {name}")?;
            }
            specialization::write(out, &shader.specialization)?;
            draft(shader).write(out, Owner::Shader)?;
        }
        if let Some(layout) = &first.layout {
            writeln!(out, "\n[ResourceMapping]")?;
            layout::write(out, layout)?;
        }
        writeln!(out, "\n[{}]", self.graphics.map_or("ComputePipelineState", |_| GRAPHICS_STATE))?;
        draft(first).write(out, Owner::Pipeline)?;
        self.graphics.map_or(Ok(()), |state| graphics::write(out, state))
    }
}

fn flags(target: &Target) -> String {
    match target {
        Target::Amdgpu(amd) if amd.abi == Abi::Hsa => format!("-gfxip={} -amd-abi=hsa", amd.gpu),
        Target::Amdgpu(amd) => format!("-gfxip={}", amd.gpu),
        Target::Nvptx(nvidia) => format!("-target=nvptx -sm={}", nvidia.sm),
        Target::Cpu(cpu) => format!("-target=cpu -isa={}", cpu.isa.name()),
        Target::Spirv => "-target=spirv".into(),
    }
}

fn draft(shader: &ComputePipeline<'_>) -> Draft {
    let amd = if let Target::Amdgpu(amd) = &shader.target { amd.clone() } else { <_>::default() };
    Draft::of(State { options: shader.options.clone(), amd, ..State::default() })
}
