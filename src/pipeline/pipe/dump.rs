//! Writes a pipeline as a `.pipe` file, from which `amdllpc-rs` compiles the same code.
//!
//! Every option is spelled out, so that a dump can be edited.

use super::options::{Draft, Owner};
use super::{NEWEST_VERSION, State, layout, specialization};
use crate::backend::Target;
use crate::backend::amdgpu::Abi;
use crate::pipeline::ComputePipeline;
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
            Target::Amdgpu(amd) if amd.abi == Abi::Hsa => {
                (format!("-gfxip={} -amd-abi=hsa", amd.gpu), amd.clone())
            }
            Target::Amdgpu(amd) => (format!("-gfxip={}", amd.gpu), amd.clone()),
            Target::Nvptx(nvidia) => (format!("-target=nvptx -sm={}", nvidia.sm), <_>::default()),
            Target::Cpu(cpu) => (format!("-target=cpu -isa={}", cpu.isa.name()), <_>::default()),
            Target::Spirv => ("-target=spirv".into(), <_>::default()),
        };
        let ComputePipeline { entry_point, specialization, layout, options, .. } = self.pipeline;
        let draft = Draft::of(State { options: options.clone(), amd, ..State::default() });
        writeln!(out, "{SIGNATURE} {flags}\n\n[Version]\nversion = {NEWEST_VERSION}\n")?;
        writeln!(out, "[CsSpvFile]\nfileName = {}\n\n[CsInfo]", self.shader_name)?;
        if let Some(name) = entry_point {
            writeln!(out, "entryPoint = {name}")?;
        }
        specialization::write(out, specialization)?;
        draft.write(out, Owner::Shader)?;
        if let Some(layout) = layout {
            writeln!(out, "\n[ResourceMapping]")?;
            layout::write(out, layout)?;
        }
        writeln!(out, "\n[ComputePipelineState]")?;
        draft.write(out, Owner::Pipeline)
    }
}
