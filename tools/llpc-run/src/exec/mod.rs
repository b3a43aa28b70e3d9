//! Runs a Vulkan program on our driver.

mod profile;

use crate::executor::vulkan::loader;
use anyhow::{Context, Result};
use std::ffi::OsString;
use std::io::{Write, stderr};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

const MANIFEST: &str = "llpc_icd.json";

/// From the runner's folder: in a build, and in an installation.
const MANIFEST_FOLDERS: [&str; 2] = [".", "../share/vulkan/icd.d"];

const LIBRARY_PATH: &str = "LD_LIBRARY_PATH";

/// What a shell adds to the number of the signal that ended a program.
const SIGNALLED: i32 = 128;

/// Run a Vulkan program on our driver, with every variable that it needs set
#[derive(clap::Args)]
pub struct Exec {
    /// The driver's device
    #[arg(long, value_name = "DEVICE", default_value = "cpu", value_parser = ["cpu", "cuda", "hip"])]
    on: String,
    /// End with a table of the pipelines that took the time
    #[arg(long)]
    profile: bool,
    /// The program and its arguments
    #[arg(required = true, trailing_var_arg = true, value_name = "PROGRAM")]
    command: Vec<OsString>,
}

impl Exec {
    /// Gives the program's own exit status.
    pub fn run(&self) -> Result<ExitCode> {
        let (manifest, mut command) = (manifest()?, Command::new(&self.command[0]));
        command.args(&self.command[1..]).env("LLPC_DEVICE", &self.on);
        // Loaders before 1.3.207 know only the second name.
        command.env("VK_DRIVER_FILES", &manifest).env("VK_ICD_FILENAMES", &manifest);
        let for_cpu = (self.on == "cpu").then_some(("GGML_VK_VISIBLE_DEVICES", "0"));
        let defaults = [("LLPC_COMPAT", "1")].into_iter().chain(for_cpu);
        command.envs(defaults.filter(|(name, _)| std::env::var_os(name).is_none()));
        if let Some(loader) = loader::substitute() {
            command.env(LIBRARY_PATH, library_path_with(&loader)?);
        }
        let failure = || format!("cannot run {}", self.command[0].display());
        if !self.profile {
            return Err(command.exec()).with_context(failure);
        }
        let file = tempfile::NamedTempFile::new().context("cannot make a file for the profile")?;
        let status = command.env("LLPC_PROFILE", file.path()).status().with_context(failure)?;
        write!(stderr(), "{}", profile::table(&std::fs::read_to_string(file.path())?))?;
        let code = status.code().or(status.signal().map(|signal| SIGNALLED + signal));
        Ok(code.map_or(ExitCode::FAILURE, |code| ExitCode::from(code as u8)))
    }
}

fn manifest() -> Result<PathBuf> {
    let runner = std::env::current_exe()?;
    let mut places = MANIFEST_FOLDERS.iter().map(|it| runner.with_file_name(it).join(MANIFEST));
    llpc_source::shipped(MANIFEST).or_else(|| places.find(|path| path.is_file())).with_context(
        || {
            let runner = runner.display();
            format!("the driver did not come with {runner}: use the wheel, the archive or `make`")
        },
    )
}

/// The search path for libraries, with the folder of `library` in front.
fn library_path_with(library: &Path) -> Result<OsString> {
    // An empty entry would mean the working folder.
    let rest = std::env::var_os(LIBRARY_PATH).filter(|path| !path.is_empty());
    let folders = library.parent().map(Path::to_owned).into_iter();
    std::env::join_paths(folders.chain(rest.iter().flat_map(std::env::split_paths)))
        .with_context(|| format!("cannot put {} on {LIBRARY_PATH}", library.display()))
}
