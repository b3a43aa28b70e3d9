//! Scripts run in worker processes, so that a crash, a hang or a lost device costs one script.
//!
//! A worker is this program again. It opens one executor and then serves many tasks, each a line of
//! JSON on a socket that is its standard input. What it or a driver prints goes to a file.

use crate::bare::BareShader;
use crate::executor::{Executor, Place, Settings, Unsupported};
use crate::play::{PlayOptions, play};
use crate::script::{self, Resource, Scalar};
use crate::shaders::ShaderOptions;
use anyhow::{Context, Result, anyhow};
use ash::vk;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::path::PathBuf;
use std::process::{Child, Command};
use std::time::{Duration, Instant};

/// The hidden subcommand that makes this program a worker.
pub const SUBCOMMAND: &str = "worker";

/// A GPU that was idle or has just been reset takes a while to open.
const OPENING_TIME_LIMIT: Duration = Duration::from_secs(120);

/// Where a worker runs its tasks.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Station {
    /// The kind of executor.
    pub place: Place,
    /// Its settings.
    pub settings: Settings,
    /// The time limit of a task.
    pub timeout: Duration,
}

/// The options that every command has for its workers.
#[derive(Debug, Clone, clap::Args)]
pub struct StationOptions {
    #[command(flatten)]
    settings: Settings,
    /// The time limit of one script
    #[arg(long, value_name = "SECONDS", default_value_t = 60)]
    #[arg(value_parser = clap::value_parser!(u64).range(1..))]
    timeout: u64,
}

impl StationOptions {
    /// The station for `place`.
    pub fn at(&self, place: Place) -> Station {
        let timeout = Duration::from_secs(self.timeout);
        Station { place, settings: self.settings.clone(), timeout }
    }
}

/// Something to run.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub enum Source {
    /// A script's file.
    File(PathBuf),
    /// A script's text.
    Text(String),
    /// A shader with no script.
    Bare(BareShader),
}

/// One request to a worker.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Task {
    /// What to run.
    pub source: Source,
    /// How to compile its shaders.
    pub shaders: ShaderOptions,
    /// Asks for [`Outcome::buffers`] instead of a check of the script's expectations.
    pub keep_buffers: bool,
    /// See [`PlayOptions::strict_colours`].
    pub strict_colours: bool,
    /// See [`PlayOptions::pictures`].
    pub pictures: Option<PathBuf>,
}

impl Task {
    /// Runs `source`, and checks its expectations.
    pub fn new(source: Source, shaders: ShaderOptions) -> Self {
        Self { source, shaders, keep_buffers: false, strict_colours: false, pictures: None }
    }
}

/// How a task ended.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    /// It ran, and met every expectation.
    #[default]
    Pass,
    /// It was refused, or gave a wrong value.
    Fail,
    /// The device lacks what it needs.
    Skip,
    /// It ended the worker, lost the device or ran out of time.
    Crash,
}

impl Status {
    /// Whether it counts as a failure.
    pub fn is_failure(self) -> bool {
        matches!(self, Self::Fail | Self::Crash)
    }
}

impl std::fmt::Display for Status {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        out.write_str(&format!("{self:?}").to_uppercase())
    }
}

/// The result of a task.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Outcome {
    /// How it ended.
    pub status: Status,
    /// Why it did not pass, on one line.
    pub reason: String,
    /// What the driver and the shader printed.
    pub output: String,
    /// The time that it took.
    pub seconds: f64,
    /// The name, component type and final contents of each resource, if the task asked for them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub buffers: Vec<(String, Scalar, Vec<u8>)>,
}

impl Outcome {
    fn new(status: Status, reason: &str) -> Self {
        let reason = reason.split_whitespace().collect::<Vec<_>>().join(" ");
        Self { status, reason, ..Self::default() }
    }
}

/// Lines of JSON on a socket.
struct Channel(BufReader<UnixStream>);

impl Channel {
    fn send(&mut self, message: &impl Serialize) -> io::Result<()> {
        self.0.get_mut().write_all((serde_json::to_string(message)? + "\n").as_bytes())
    }

    fn receive<T: DeserializeOwned>(&mut self) -> io::Result<T> {
        let mut line = String::new();
        self.0.read_line(&mut line)?;
        Ok(serde_json::from_str(&line)?)
    }
}

/// The parent's end of a worker. The process starts when needed, and again after it is lost.
pub struct Worker {
    station: Station,
    process: Option<Process>,
}

impl Worker {
    /// A worker that has not started yet.
    pub fn new(station: Station) -> Self {
        Self { station, process: None }
    }

    /// Runs a task. An error means that no task can run at this station.
    pub fn run(&mut self, task: &Task) -> Result<Outcome> {
        let mut process = match self.process.take() {
            Some(process) => process,
            None => Process::start(&self.station)?,
        };
        let start = Instant::now();
        let mut outcome = process.ask(task).unwrap_or_else(|why| Outcome::new(Status::Crash, &why));
        outcome.seconds = start.elapsed().as_secs_f64();
        outcome.output = process.take_output();
        self.process = (outcome.status != Status::Crash).then_some(process);
        Ok(outcome)
    }
}

struct Process {
    child: Child,
    channel: Channel,
    output: File,
}

impl Process {
    fn start(station: &Station) -> Result<Self> {
        let (ours, theirs) = UnixStream::pair()?;
        ours.set_read_timeout(Some(OPENING_TIME_LIMIT))?;
        let log = tempfile::NamedTempFile::new()?;
        let child = Command::new(std::env::current_exe()?)
            .arg(SUBCOMMAND)
            // A regression run is there to test the compiler, not what it made earlier.
            .env("LLPC_SHADER_CACHE", "0")
            .stdin(OwnedFd::from(theirs))
            .stdout(log.as_file().try_clone()?)
            .stderr(log.as_file().try_clone()?)
            .spawn()
            .context("cannot start a worker")?;
        let mut process =
            Self { child, channel: Channel(BufReader::new(ours)), output: log.reopen()? };
        let opened = process.ask::<Result<(), String>>(station).and_then(|opened| opened);
        opened.map_err(|reason| anyhow!("{reason}\n{}", process.take_output()))?;
        process.channel.0.get_ref().set_read_timeout(Some(station.timeout))?;
        Ok(process)
    }

    /// Sends a request and gives the reply, or says how the process was lost.
    fn ask<T: DeserializeOwned>(&mut self, request: &impl Serialize) -> Result<T, String> {
        let reply = self.channel.send(request).and_then(|()| self.channel.receive());
        reply.map_err(|error| match error.kind() {
            io::ErrorKind::WouldBlock => "the time limit ran out".into(),
            _ => match self.child.kill().and_then(|()| self.child.wait()) {
                Ok(status) => format!("the process ended with {status}"),
                Err(error) => error.to_string(),
            },
        })
    }

    fn take_output(&mut self) -> String {
        let mut bytes = Vec::new();
        self.output.read_to_end(&mut bytes).ok();
        String::from_utf8_lossy(&bytes).into_owned()
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.child.kill().and_then(|()| self.child.wait()).ok();
    }
}

/// Serves tasks until the parent goes away.
pub fn serve() -> Result<()> {
    let socket = UnixStream::from(io::stdin().as_fd().try_clone_to_owned()?);
    let mut channel = Channel(BufReader::new(socket));
    let station: Station = channel.receive()?;
    let executor = station.place.open(&station.settings);
    channel.send(&executor.as_ref().map(drop).map_err(|error| format!("{error:#}")))?;
    let Ok(mut executor) = executor else { return Ok(()) };
    while let Ok(task) = channel.receive() {
        let outcome = attempt(task, executor.as_mut(), &station.settings).unwrap_or_else(|error| {
            let status = match error.downcast_ref() {
                Some(&vk::Result::ERROR_DEVICE_LOST) => Status::Crash,
                _ if error.is::<Unsupported>() => Status::Skip,
                _ => Status::Fail,
            };
            Outcome::new(status, &format!("{error:#}"))
        });
        io::stdout().flush()?;
        channel.send(&outcome)?;
    }
    Ok(())
}

fn attempt(task: Task, executor: &mut dyn Executor, settings: &Settings) -> Result<Outcome> {
    let script = match task.source {
        Source::File(path) => script::parse(&llpc_source::read_text(&path)?)?,
        Source::Text(text) => script::parse(&text)?,
        Source::Bare(shader) => shader.script(&task.shaders)?,
    };
    anyhow::ensure!(!script.commands.is_empty(), "the script runs and expects nothing");
    let options = PlayOptions {
        shaders: task.shaders,
        subgroup_size: settings.subgroup_size,
        ignore_expectations: task.keep_buffers,
        strict_colours: task.strict_colours,
        pictures: task.pictures,
    };
    let resources = play(script, executor, &options)?.into_iter();
    // Vulkan cannot read a multisampled image back.
    let buffers = resources
        .filter(|resource| {
            task.keep_buffers && resource.image.is_none_or(|image| image.samples == 1)
        })
        .map(|Resource { name, data_type, bytes, .. }| (name, data_type.scalar, bytes));
    Ok(Outcome { buffers: buffers.collect(), ..Outcome::default() })
}
