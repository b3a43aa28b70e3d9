//! Runs a Vulkan program on our driver.

mod profile;

use anyhow::{Context, Result};
use std::ffi::OsString;
use std::io::{Write, stderr};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::PathBuf;
use std::process::{Command, ExitCode};

/// From the runner's folder: in a build, and in an installation.
const MANIFESTS: [&str; 2] = ["llpc_icd.json", "../share/vulkan/icd.d/llpc_icd.json"];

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
    let mut places = MANIFESTS.iter().map(|place| runner.with_file_name(place));
    places.find(|path| path.is_file()).with_context(|| {
        format!("the driver's llpc_icd.json is not beside {}: run `make`", runner.display())
    })
}
