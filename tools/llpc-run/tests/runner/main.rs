//! The runner, as its users start it, and the project's own scripts run through it.

mod commands;
mod generator;
mod graphics;
mod scripts;
mod shaders;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use tempfile::TempDir;

/// What a run of `llpc-run` printed, and whether it succeeded.
#[derive(Debug)]
struct Run {
    success: bool,
    stdout: String,
    stderr: String,
}

impl Run {
    fn of(command: &mut Command) -> Self {
        let output = command.output().unwrap();
        let [stdout, stderr] =
            [output.stdout, output.stderr].map(|text| String::from_utf8(text).unwrap());
        Self { success: output.status.success(), stdout, stderr }
    }

    fn summary(&self) -> &str {
        self.stdout.lines().last().unwrap_or_default()
    }

    #[track_caller]
    fn assert_prints(&self, text: &str) {
        assert!(self.stdout.contains(text), "`{text}` is missing from {self:#?}");
    }
}

/// Runs `llpc-run` in `folder` with the words of `arguments`.
fn llpc_run(folder: &Path, arguments: &str) -> Run {
    let mut command = Command::new(env!("CARGO_BIN_EXE_llpc-run"));
    Run::of(command.current_dir(folder).args(arguments.split_whitespace()))
}

fn folder_of(files: &[(&str, &str)]) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    for (name, text) in files {
        let path = folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }
    folder
}

fn project_shaders() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../shaders")
}

/// A script that runs `body` once on the buffer `v`, which holds 1 to 4, and then expects `values`.
fn script(body: &str, values: &str) -> String {
    format!(
        "#!amber
SHADER compute shader GLSL
#version 450
layout(binding = 0) coherent buffer Values {{ uint v[]; }};
void main() {{ {body} }}
END
BUFFER v DATA_TYPE uint32 DATA 1 2 3 4 END
PIPELINE compute pipeline
  ATTACH shader
  BIND BUFFER v AS storage DESCRIPTOR_SET 0 BINDING 0
END
RUN pipeline 1 1 1
EXPECT v IDX 0 EQ {values}
"
    )
}
