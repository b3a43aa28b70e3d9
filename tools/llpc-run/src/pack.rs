//! Packs the runner and a suite for a machine that has a Vulkan driver and nothing else.
//!
//! The shaders are compiled here into a cache that the packed runner finds beside itself.
//! What else it needs goes where it looks for [`shipped`] files.

use crate::executor::vulkan::loader;
use crate::shaders::{PACKED_CACHE, ShaderOptions};
use crate::suite::{self, Entry, MANIFEST};
use crate::{files, script};
use anyhow::{Context, Result, ensure};
use llpc_source::{PACKED_FOLDER, SHIPPED_PROGRAMS, shipped};
use std::fs;
use std::io::{Write, stdout};
use std::path::{Component, Path, PathBuf};
use std::process::Command;

/// The folder that the archive unpacks to.
const ROOT: &str = "llpc-suite";

/// In a release, the runner is a small program that calls this library.
const LIBRARY: &str = "libllpc.so.0";

/// `--on spirv` validates each module. A generated shader that fails is kept as assembly.
const SPIRV_TOOLS: [&str; 3] = ["spirv-val", "spirv-dis", "spirv-as"];

/// What those load from `../lib`, unless they are a system's own.
const SPIRV_TOOLS_LIBRARIES: [&str; 3] = ["libSPIRV-Tools.so", "libstdc++.so.6", "libgcc_s.so.1"];

/// Pack this program and a suite into an archive for a machine with no toolchain
#[derive(Debug, clap::Args)]
pub struct Pack {
    /// Scripts, and folders of them
    #[arg(required = true)]
    paths: Vec<PathBuf>,
    /// The archive. Its suffix chooses the compression
    #[arg(short, long, value_name = "FILE", default_value = "llpc-suite.tar.gz")]
    output: PathBuf,
    #[command(flatten)]
    shaders: ShaderOptions,
}

impl Pack {
    /// Writes the archive.
    pub fn run(&self) -> Result<()> {
        let name = self.output.file_name().unwrap_or_default();
        ensure!(name.to_string_lossy().contains(".tar"), "name the archive *.tar, *.tar.gz or so");
        let entries = suite::find(&self.paths, &self.shaders)?;
        let stage = tempfile::tempdir()?;
        let root = stage.path().join(ROOT);
        let mut manifest = String::from("path\tspirv_env\n");
        for entry in &entries {
            let path = add(entry, &root).with_context(|| entry.path.display().to_string())?;
            if let Some(environment) = &entry.shaders.spirv_env {
                manifest += &format!("{}\t{environment}\n", path.display());
            }
        }
        files::write_whole(&root.join("suite").join(MANIFEST), manifest)?;
        add_runner(&root)?;

        let archive = stage.path().join(name);
        let mut tar = Command::new("tar");
        tar.arg("-caf").arg(&archive).arg("-C").arg(stage.path()).arg(ROOT);
        ensure!(tar.status().context("cannot run tar")?.success(), "tar failed");
        files::create_whole(&self.output, |draft| Ok(fs::copy(&archive, draft).map(drop)?))?;
        let (count, output) = (entries.len(), self.output.display());
        writeln!(stdout(), "Packed {count} scripts into {output}. Unpack it, then:")?;
        writeln!(stdout(), "  {ROOT}/llpc-run --on spirv {ROOT}/suite")?;
        Ok(())
    }
}

/// Adds this program and the files that it runs on.
fn add_runner(root: &Path) -> Result<()> {
    copy(&std::env::current_exe()?, &root.join("llpc-run"))?;
    let support = root.join(PACKED_FOLDER);
    for name in [LIBRARY, loader::SHIPPED] {
        if let Some(file) = shipped(name) {
            copy(&file, &support.join(name))?;
        }
    }
    let programs = support.join(SHIPPED_PROGRAMS);
    for name in SPIRV_TOOLS {
        let program = llpc_source::find_spirv_tool(name)?.canonicalize()?;
        copy(&program, &programs.join(name))?;
        for library in SPIRV_TOOLS_LIBRARIES.map(|name| Path::new("../lib").join(name)) {
            let (from, to) = (program.with_file_name(&library), programs.join(&library));
            if from.is_file() && !to.exists() {
                copy(&from, &to)?;
            }
        }
    }
    Ok(())
}

fn copy(from: &Path, to: &Path) -> Result<()> {
    let copied = to.parent().map_or(Ok(()), fs::create_dir_all).and_then(|()| fs::copy(from, to));
    copied.map(drop).with_context(|| format!("cannot copy {}", from.display()))
}

/// Adds a script and its compiled shaders, and gives its path within the suite.
fn add(entry: &Entry, root: &Path) -> Result<PathBuf> {
    let text = llpc_source::read_text(&entry.path)?;
    let options =
        ShaderOptions { spirv_cache: Some(root.join(PACKED_CACHE)), ..entry.shaders.clone() };
    for shader in &script::parse(&text)?.shaders {
        options.compile(shader)?;
    }
    let names = entry.path.components().filter(|part| matches!(part, Component::Normal(_)));
    let inner: PathBuf = names.collect();
    let copy = root.join("suite").join(&inner);
    ensure!(!copy.exists(), "another script has the same path in the archive");
    files::write_whole(&copy, text)?;
    Ok(inner)
}
