//! What the environment and the machine decide. It is read once for each instance.

use crate::error::{Error, Result};
use ash::vk;
use llpc::cache::DiskCache;
use std::env;
use std::num::NonZero;
use std::path::PathBuf;

const DEFAULT_CACHE_MIB: u64 = 512;

#[derive(Debug, Clone)]
pub struct Config {
    /// Whether to make the claims about graphics that some programs insist on.
    pub compat: bool,
    /// The threads that share a job on the host, the one that starts it included.
    pub threads: usize,
    pub disk_cache: Option<DiskCache>,
    /// Where to write each pipeline as input for the offline compiler.
    pub dump_folder: Option<PathBuf>,
    pub specialize: Specialize,
}

/// When a device gets code that is made for one dispatch's arguments.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Specialize {
    Never,
    /// In the background, once they have come often.
    #[default]
    Repeated,
    /// Before each dispatch, which tests that code.
    Always,
}

impl std::str::FromStr for Specialize {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        one_of(
            name,
            &[("never", Self::Never), ("repeated", Self::Repeated), ("always", Self::Always)],
        )
    }
}

impl Config {
    pub fn from_environment() -> Result<Self> {
        // The standard library's count respects both the affinity mask and the cgroup's quota.
        let threads = variable("LLPC_THREADS")?.or(std::thread::available_parallelism().ok());
        let threads = threads.map_or(1, NonZero::get).min(crate::threads::affordable());
        path("LLPC_PROFILE").map(|path| crate::profile::start(&path)).transpose()?;
        let dump_folder = path("LLPC_PIPELINE_DUMP_DIR");
        let specialize = variable("LLPC_SPECIALIZE")?.unwrap_or_default();
        Ok(Self { compat: compat()?, threads, disk_cache: disk_cache()?, dump_folder, specialize })
    }
}

/// Whether `LLPC_COMPAT` is on. The loader asks for extensions before there is an instance.
pub fn compat() -> Result<bool> {
    switch("LLPC_COMPAT", false)
}

fn disk_cache() -> Result<Option<DiskCache>> {
    if !switch("LLPC_SHADER_CACHE", true)? {
        return Ok(None);
    }
    let mib = variable("LLPC_SHADER_CACHE_MIB")?.unwrap_or(DEFAULT_CACHE_MIB);
    let user_cache = || path("XDG_CACHE_HOME").or_else(|| Some(env::home_dir()?.join(".cache")));
    let folder = path("LLPC_SHADER_CACHE_DIR").or_else(|| Some(user_cache()?.join("llpc-rs")));
    Ok(folder.map(|folder| DiskCache::new(folder, mib.saturating_mul(1 << 20))))
}

fn switch(name: &str, default: bool) -> Result<bool> {
    let Some(value) = variable::<String>(name)? else { return Ok(default) };
    let on = ["1", "true", "on", "yes"].map(|name| (name, true));
    let off = ["0", "false", "off", "no"].map(|name| (name, false));
    one_of(&value, &[on, off].concat()).map_err(|reason| refuse(name, reason))
}

/// The value that has this name in either case, or else a complaint that lists the names.
pub fn one_of<T: Copy>(name: &str, values: &[(&str, T)]) -> Result<T, String> {
    let found = values.iter().find(|(own, _)| own.eq_ignore_ascii_case(name));
    found.map(|&(_, value)| value).ok_or_else(|| {
        let mut names: Vec<_> = values.iter().map(|&(own, _)| own).collect();
        let last = names.pop().unwrap_or_default();
        format!("`{name}` is not {} or {last}", names.join(", "))
    })
}

pub fn path(name: &str) -> Option<PathBuf> {
    env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from)
}

pub fn variable<T: std::str::FromStr<Err: ToString>>(name: &str) -> Result<Option<T>> {
    let value = env::var_os(name).filter(|value| !value.is_empty());
    let parsed = value.map(|value| value.to_string_lossy().parse::<T>());
    parsed.transpose().map_err(|error| refuse(name, error.to_string()))
}

pub fn refuse(name: &str, reason: String) -> Error {
    Error::new(vk::Result::ERROR_INITIALIZATION_FAILED, format!("{name}: {reason}"))
}
