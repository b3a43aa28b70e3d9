//! Finding and running one Khronos program.

use crate::{Error, Result, shipped};
use std::env;
use std::io::{Seek, Write};
use std::path::{Path, PathBuf};
use std::process::Command;

/// The folder of Khronos's programs, among the [`shipped`] files.
pub const SHIPPED_PROGRAMS: &str = "khronos/bin";

/// A program, and the Debian package to name when it is missing.
#[derive(Clone, Copy)]
pub struct Program {
    pub name: &'static str,
    pub package: &'static str,
}

impl Program {
    /// Runs the program on `input` and gives its standard output.
    pub fn run(self, input: &[u8], arguments: impl FnOnce(&mut Command)) -> Result<Vec<u8>> {
        let mut command = Command::new(self.find()?);
        arguments(&mut command);
        log::debug!("running {command:?}");
        let output = file_holding(input)
            .and_then(|file| command.stdin(file).output())
            .map_err(Error::io(format_args!("run {}", self.name)))?;
        if output.status.success() {
            return Ok(output.stdout);
        }
        let report = [output.stdout, output.stderr].concat();
        Err(Error::Rejected(
            match (String::from_utf8_lossy(&report).trim(), output.status.code()) {
                ("", _) | (_, None) => format!("{} failed with {}", self.name, output.status),
                (report, Some(_)) => report.to_owned(),
            },
        ))
    }

    pub fn find(self) -> Result<PathBuf> {
        let inside = |folder: PathBuf| folder.join(self.name);
        let chosen = env::var_os("LLPC_KHRONOS_DIR").map(PathBuf::from).map(inside);
        let own = shipped(Path::new(SHIPPED_PROGRAMS).join(self.name));
        let path = env::var_os("PATH").unwrap_or_default();
        (chosen.into_iter().chain(own).chain(env::split_paths(&path).map(inside)))
            .find(|program| program.is_absolute() && program.is_file())
            .ok_or(Error::MissingProgram { program: self.name, package: self.package })
    }
}

/// Unlike a pipe, a file cannot fill up while the program is still writing its own output.
fn file_holding(bytes: &[u8]) -> std::io::Result<std::fs::File> {
    let mut file = tempfile::tempfile()?;
    file.write_all(bytes)?;
    file.rewind()?;
    Ok(file)
}
