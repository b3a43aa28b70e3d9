//! The file that `LLPC_PROFILE` names: a line for each compile, remark and dispatch.
//!
//! A line is a pipeline's id, a word and a value, with tabs between. Lines are appended whole, so
//! several processes can share a file, and at the end of each submission, as few programs destroy
//! their device.

use crate::config::refuse;
use crate::error::Result;
use crate::sync::lock;
use llpc::Compiled;
use llpc::cache::Key;
use std::fmt::{Display, Write as _};
use std::fs::File;
use std::io::Write as _;
use std::path::Path;
use std::sync::{Mutex, OnceLock};
use std::time::Duration;

/// The file, and the lines that it lacks yet.
static PROFILE: OnceLock<Mutex<(File, String)>> = OnceLock::new();

pub fn start(path: &Path) -> Result {
    let file = File::options().append(true).create(true).open(path);
    let file =
        file.map_err(|error| refuse("LLPC_PROFILE", format!("{}: {error}", path.display())))?;
    PROFILE.get_or_init(|| Mutex::new((file, String::new())));
    Ok(())
}

pub fn is_on() -> bool {
    PROFILE.get().is_some()
}

pub fn compiled(key: Key, time: Duration) {
    add(key, "compiled", time.as_nanos());
}

/// Notes code that is ready to run, be it from a cache.
pub fn loaded(key: Key, compiled: &Compiled, time: Duration) {
    let [x, y, z] = compiled.reflection.workgroup_size;
    add(key, "size", format_args!("{x}x{y}x{z}"));
    compiled.remarks.iter().for_each(|remark| add(key, "remark", remark.replace('\n', " ")));
    add(key, "compiled", time.as_nanos());
    flush();
}

pub fn ran(key: Key, time: Duration) {
    add(key, "ran", time.as_nanos());
}

fn add(key: Key, word: &str, value: impl Display) {
    if let Some(profile) = PROFILE.get() {
        _ = writeln!(lock(profile).1, "{key:.8}\t{word}\t{value}");
    }
}

pub fn flush() {
    if let Some(profile) = PROFILE.get() {
        let (file, lines) = &mut *lock(profile);
        if let Err(error) = file.write_all(std::mem::take(lines).as_bytes()) {
            log::warn!("LLPC_PROFILE: {error}");
        }
    }
}
