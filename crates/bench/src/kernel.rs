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
    /// The fragment shader, where that one is a vertex shader.
    pub fragment: Option<Vec<u8>>,
}

impl Selection {
    /// Loads the compute shaders, those of a folder in the order of their names.
    pub fn load(&self) -> Result<Vec<Kernel>> {
        self.load_where(|file| partner_of(file).is_none())
    }

    /// The same with each pair of `NAME.vert` and `NAME.frag`, or of `NAME.vert.spv` and so on.
    pub fn load_with_pairs(&self) -> Result<Vec<Kernel>> {
        self.load_where(|_| true)
    }

    fn load_where(&self, is_wanted: fn(&PathBuf) -> bool) -> Result<Vec<Kernel>> {
        let mut files = Vec::new();
        for path in &self.paths {
            files.extend(if path.is_dir() { shaders_in(path)? } else { vec![path.clone()] });
        }
        files.retain(is_wanted);
        ensure!(!files.is_empty(), "no .comp or .spv file found");
        files.into_iter().map(Kernel::load).collect()
    }
}

/// The compute and vertex shaders.
pub fn shaders_in(folder: &Path) -> Result<Vec<PathBuf>> {
    let entries = folder.read_dir()?.map(|entry| Ok(entry?.path()));
    let mut files = entries.collect::<Result<Vec<_>>>()?;
    let has_end = |file: &PathBuf, end: &str| file.to_string_lossy().ends_with(end);
    files.retain(|file| {
        [".comp", ".vert", ".spv"].iter().any(|end| has_end(file, end))
            && !has_end(file, ".frag.spv")
    });
    files.sort();
    Ok(files)
}

/// The fragment shader that goes with a vertex shader.
fn partner_of(file: &Path) -> Option<PathBuf> {
    let (stem, end) = file.to_str()?.rsplit_once(".vert")?;
    ["", ".spv"].contains(&end).then(|| format!("{stem}.frag{end}").into())
}

impl Kernel {
    pub fn load(path: PathBuf) -> Result<Self> {
        let environment = Some("vulkan1.1".parse()?);
        let options = llpc_source::Options { environment, ..Default::default() };
        let load = |path: &PathBuf| {
            let shader = llpc_source::load(path, &options);
            anyhow::Ok(shader.with_context(|| path.display().to_string())?.spirv)
        };
        let fragment = partner_of(&path).as_ref().map(load).transpose()?;
        Ok(Self { spirv: load(&path)?, fragment, path })
    }

    pub fn name(&self) -> String {
        self.path.file_stem().unwrap_or_default().to_string_lossy().into_owned()
    }

    /// Reads the launch header, which only a GLSL kernel has.
    pub fn launch(&self) -> Result<Launch> {
        let launch = || Launch::parse(&llpc_source::read_text(&self.path)?);
        launch().with_context(|| self.path.display().to_string())
    }

    /// The same modules with a higher id bound. They mean the same, but no cache knows them.
    pub fn variant(&self, number: u32) -> Self {
        const BOUND: usize = 3;
        let vary = |spirv: &Vec<u8>| {
            let mut words: Vec<u32> = bytemuck::pod_collect_to_vec(spirv);
            words.iter_mut().skip(BOUND).take(1).for_each(|bound| *bound += number);
            bytemuck::cast_slice(&words).to_vec()
        };
        let (spirv, fragment) = (vary(&self.spirv), self.fragment.as_ref().map(vary));
        Self { path: self.path.clone(), spirv, fragment }
    }

    pub fn modules(&self) -> Vec<&[u8]> {
        std::iter::once(&self.spirv).chain(&self.fragment).map(Vec::as_slice).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_vertex_shader_names_its_fragment_shader() {
        let partner = |file| partner_of(Path::new(file));
        assert_eq!(partner("a.vert/sky.vert"), Some("a.vert/sky.frag".into()));
        assert_eq!(partner("sky.vert.spv"), Some("sky.frag.spv".into()));
        assert_eq!([partner("a.vert/sum.comp"), partner("sum.vertical.spv")], [None, None]);
    }

    #[test]
    fn every_kernel_has_a_valid_header() {
        let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../shaders/bench");
        let files = ["", "held-out", "images", "images/held-out"]
            .map(|part| shaders_in(&folder.join(part)).unwrap());
        for path in files.concat() {
            let launch = Kernel { path, spirv: Vec::new(), fragment: None }.launch().unwrap();
            assert!(launch.buffers.iter().all(|buffer| buffer.size() > 0));
        }
        assert!(files.iter().all(|files| files.len() >= 7));
    }
}
