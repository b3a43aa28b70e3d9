//! Finds scripts, and the SPIR-V version that a manifest gives each.

use crate::shaders::ShaderOptions;
use anyhow::{Context, Result, ensure};
use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use walkdir::WalkDir;

/// A table in a script's folder or above it, with the columns `path` and `spirv_env`.
pub const MANIFEST: &str = "manifest.tsv";

/// A script to run.
#[derive(Debug, Clone)]
pub struct Entry {
    /// Its file.
    pub path: PathBuf,
    /// How to compile its shaders.
    pub shaders: ShaderOptions,
}

/// Whether a file's suffix is that of a script.
pub fn is_script(path: &Path) -> bool {
    let suffix = path.extension().unwrap_or_default();
    suffix.eq_ignore_ascii_case("amber") || suffix.eq_ignore_ascii_case("vkscript")
}

/// The files among `paths`, and the scripts under the folders among them, in order.
pub fn find(paths: &[PathBuf], shaders: &ShaderOptions) -> Result<Vec<Entry>> {
    let mut manifests = Manifests::default();
    let mut entries = Vec::new();
    let walk = |root| WalkDir::new(root).follow_links(true).sort_by_file_name();
    for found in paths.iter().flat_map(walk) {
        let found = found.map_err(|error| anyhow::anyhow!("{error}"))?;
        if !found.file_type().is_dir() && (found.depth() == 0 || is_script(found.path())) {
            let mut shaders = shaders.clone();
            if shaders.spirv_env.is_none() {
                shaders.spirv_env = manifests.environment(found.path())?;
            }
            entries.push(Entry { path: found.into_path(), shaders });
        }
    }
    ensure!(!entries.is_empty(), "found no .amber or .vkscript file");
    Ok(entries)
}

#[derive(Default)]
struct Manifests {
    searched: HashSet<PathBuf>,
    environments: HashMap<PathBuf, String>,
}

impl Manifests {
    fn environment(&mut self, script: &Path) -> Result<Option<String>> {
        let script = std::path::absolute(script)?;
        for folder in script.ancestors().skip(1) {
            let manifest = folder.join(MANIFEST);
            if self.searched.insert(folder.into()) && manifest.is_file() {
                let text = llpc_source::read_text(&manifest);
                self.add(folder, &text.with_context(|| manifest.display().to_string())?);
            }
        }
        Ok(self.environments.get(&script).cloned())
    }

    /// A table without the two columns is about something else.
    fn add(&mut self, folder: &Path, table: &str) -> Option<()> {
        let mut rows =
            table.lines().map(|line| line.split('\t').map(str::trim).collect::<Vec<_>>());
        let header = rows.next()?;
        let column = |name| header.iter().position(|title| *title == name);
        let (path, environment) = (column("path")?, column("spirv_env")?);
        self.environments.extend(rows.filter_map(|row| {
            Some((folder.join(row.get(path)?), row.get(environment)?.to_string()))
        }));
        Some(())
    }
}
