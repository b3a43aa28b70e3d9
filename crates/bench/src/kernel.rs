//! The shaders that are measured.

use crate::launch::Launch;
use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};
use std::path::{Path, PathBuf};

/// The files and folders named on the command line.
#[derive(clap::Args)]
pub struct Selection {
    /// Shaders, or folders of them (without their subfolders)
    #[arg(default_value = "shaders/bench")]
    paths: Vec<PathBuf>,
}

/// A shader, compiled to SPIR-V.
#[derive(Clone, Serialize, Deserialize)]
pub struct Kernel {
    pub path: PathBuf,
    pub spirv: Vec<u8>,
}

impl Selection {
    /// Loads the GLSL and SPIR-V files, those of a folder in the order of their names.
    pub fn load(&self) -> Result<Vec<Kernel>> {
        let mut files = Vec::new();
        for path in &self.paths {
            files.extend(if path.is_dir() { shaders_in(path)? } else { vec![path.clone()] });
        }
        ensure!(!files.is_empty(), "no .comp or .spv file found");
        files.into_iter().map(Kernel::load).collect()
    }
}

pub fn shaders_in(folder: &Path) -> Result<Vec<PathBuf>> {
    let entries = folder.read_dir()?.map(|entry| Ok(entry?.path()));
    let mut files = entries.collect::<Result<Vec<_>>>()?;
    files.retain(|file| file.extension().is_some_and(|end| end == "comp" || end == "spv"));
    files.sort();
    Ok(files)
}

impl Kernel {
    pub fn load(path: PathBuf) -> Result<Self> {
        let environment = Some("vulkan1.1".parse()?);
        let options = llpc_source::Options { environment, ..Default::default() };
        let shader = llpc_source::load(&path, &options);
        Ok(Self { spirv: shader.with_context(|| path.display().to_string())?.spirv, path })
    }

    pub fn name(&self) -> String {
        self.path.file_stem().unwrap_or_default().to_string_lossy().into_owned()
    }

    /// Reads the launch header, which only a GLSL kernel has.
    pub fn launch(&self) -> Result<Launch> {
        let launch = || Launch::parse(&llpc_source::read_text(&self.path)?);
        launch().with_context(|| self.path.display().to_string())
    }

    /// The same module with a higher id bound. It means the same, but no cache knows it.
    pub fn variant(&self, number: u32) -> Vec<u8> {
        const BOUND: usize = 3;
        let mut words: Vec<u32> = bytemuck::pod_collect_to_vec(&self.spirv);
        words.iter_mut().skip(BOUND).take(1).for_each(|bound| *bound += number);
        bytemuck::cast_slice(&words).to_vec()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_kernel_has_a_valid_header() {
        let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../shaders/bench");
        let files = ["", "held-out", "images", "images/held-out"]
            .map(|part| shaders_in(&folder.join(part)).unwrap());
        for path in files.concat() {
            let launch = Kernel { path, spirv: Vec::new() }.launch().unwrap();
            assert!(launch.buffers.iter().all(|buffer| buffer.size() > 0));
        }
        assert!(files.iter().all(|files| files.len() >= 7));
    }
}
