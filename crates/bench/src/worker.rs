//! Measurements in a process of their own, with one driver's environment.
//!
//! The request and the reply are files of JSON, since drivers print to both standard streams.

use crate::kernel::Kernel;
use crate::{growth, vulkan};
use anyhow::{Context, Result, ensure};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::str::FromStr;

/// What a worker is to measure.
#[derive(Serialize, Deserialize)]
pub enum Task {
    /// Whole dispatches. The outputs go to this file.
    Dispatch(PathBuf),
    SmallDispatches,
    /// Creating the pipeline, and running one workgroup.
    FirstUse,
    /// Creating the pipeline alone.
    Create,
    /// The same with subgroups of this size, and the statistics of its code.
    Inspect(u32, Vec<llpc::Reflection>),
    /// Compiling with our library.
    Compile(growth::BackEnd),
}

#[derive(Serialize, Deserialize)]
struct Request {
    task: Task,
    kernel: Kernel,
    runs: u32,
}

/// A Vulkan driver with its settings.
#[derive(Clone, Default)]
pub struct Driver {
    pub name: String,
    environment: Vec<(String, OsString)>,
}

/// The drivers named on the command line.
#[derive(clap::Args)]
pub struct Contenders {
    /// The driver under test
    #[arg(long, default_value = "target/release/llpc_icd.json,name=llpc-rs")]
    driver: Driver,
    /// A driver to compare with. The first gives a kernel's expected results
    #[arg(long = "peer", value_name = "DRIVER", required = true)]
    peers: Vec<Driver>,
}

impl Contenders {
    /// Ours comes first.
    pub fn all(&self) -> Vec<&Driver> {
        std::iter::once(&self.driver).chain(&self.peers).collect()
    }
}

impl FromStr for Driver {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> Result<Self> {
        let (manifest, settings) = text.split_once(',').unwrap_or((text, ""));
        let name = Path::new(manifest).file_stem().unwrap_or_default().to_string_lossy().into();
        let path = Path::new(manifest).canonicalize().with_context(|| format!("no {manifest}"))?;
        let mut driver = Self { name, environment: Vec::new() }
            .with("VK_DRIVER_FILES", &path)
            .with("VK_ICD_FILENAMES", &path)
            .with("LLPC_SHADER_CACHE", "0")
            .with("MESA_SHADER_CACHE_DISABLE", "true");
        for setting in settings.split_terminator(',') {
            match setting.split_once('=').with_context(|| format!("no `=` in `{setting}`"))? {
                ("name", name) => driver.name = name.to_owned(),
                (variable, value) => driver = driver.with(variable, value),
            }
        }
        Ok(driver)
    }
}

impl Driver {
    /// The same with one more environment variable.
    pub fn with(mut self, variable: &str, value: impl Into<OsString>) -> Self {
        self.environment.push((variable.to_owned(), value.into()));
        self
    }

    /// Runs a program on this driver, to its successful end.
    pub fn run(&self, program: &mut Command) -> Result<()> {
        let output = program.envs(self.environment.iter().cloned()).output()?;
        let complaint = String::from_utf8_lossy(&output.stderr);
        let last_words = complaint.trim_end().lines().next_back().unwrap_or_default();
        ensure!(output.status.success(), "{}: {last_words}", output.status);
        Ok(())
    }

    /// Has a new worker do `task`.
    pub fn ask<T: DeserializeOwned>(&self, task: Task, kernel: &Kernel, runs: u32) -> Result<T> {
        let file = tempfile::NamedTempFile::new()?;
        std::fs::write(
            &file,
            serde_json::to_vec(&Request { task, kernel: kernel.clone(), runs })?,
        )?;
        self.run(Command::new(std::env::current_exe()?).arg("worker").arg(file.path()))?;
        Ok(serde_json::from_slice(&std::fs::read(file)?)?)
    }
}

/// Answers the request in `file`, in its place.
pub fn serve(file: &Path) -> Result<()> {
    use serde_json::to_vec as reply;
    let Request { task, kernel, runs } = serde_json::from_slice(&std::fs::read(file)?)?;
    let reply = match task {
        Task::Dispatch(outputs) => reply(&vulkan::dispatch(&kernel, runs, &outputs)?),
        Task::SmallDispatches => reply(&vulkan::small_dispatches(&kernel, runs)?),
        Task::FirstUse => reply(&vulkan::create(&kernel, runs, true)?),
        Task::Create => reply(&vulkan::create(&kernel, runs, false)?),
        Task::Inspect(size, stages) => reply(&vulkan::inspect(&kernel, runs, size, &stages)?),
        Task::Compile(back_end) => reply(&growth::compile(&kernel, runs, back_end)?),
    };
    Ok(std::fs::write(file, reply?)?)
}
