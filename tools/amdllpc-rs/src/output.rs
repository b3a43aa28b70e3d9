//! Output files, which are written whole or not at all, and never over an input.

use crate::failure::Failure;
use std::fs::{self, Permissions};
use std::io::{self, Write};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use tempfile::NamedTempFile;

pub enum Destination {
    Stdout,
    /// Something like `/dev/null` or a named pipe, which must not be replaced.
    Device(PathBuf),
    File(PathBuf),
}

impl Destination {
    pub fn file(&self) -> Option<&Path> {
        match self {
            Self::File(path) => Some(path),
            Self::Stdout | Self::Device(_) => None,
        }
    }
}

/// `/dev/stdout` counts as one even while it leads to a plain file.
pub fn is_device(path: &Path) -> bool {
    let is_special = fs::metadata(path).is_ok_and(|found| !found.is_file() && !found.is_dir());
    is_special || path == Path::new("/dev/stdout") || path.starts_with("/dev/fd")
}

/// Refuses a path whose real path `is_input`.
pub fn check_not_input(path: &Path, is_input: impl Fn(&Path) -> bool) -> Result<(), Failure> {
    match path.canonicalize() {
        Ok(real) if is_input(&real) => Err(Failure::cannot("write", path, "it is an input")),
        _ => Ok(()),
    }
}

pub fn write_stream(
    path: &Path,
    stream: io::Result<impl Write>,
    bytes: &[u8],
) -> Result<(), Failure> {
    let written =
        stream.and_then(|mut stream| stream.write_all(bytes).and_then(|()| stream.flush()));
    written.map_err(|cause| Failure::cannot("write", path, cause))
}

/// Writes all the files under temporary names, and only then gives them their own.
pub fn write_files(files: &[(PathBuf, Vec<u8>)]) -> Result<(), Failure> {
    let mut staged = Vec::new();
    for (path, bytes) in files {
        // A link is written through, not replaced.
        let real = path.canonicalize().unwrap_or_else(|_| path.clone());
        let file = stage(&real, bytes).map_err(|cause| Failure::cannot("write", path, cause))?;
        staged.push((file, real));
    }
    for (file, path) in staged {
        file.persist(&path).map_err(|failed| Failure::cannot("write", &path, failed.error))?;
    }
    Ok(())
}

fn stage(path: &Path, bytes: &[u8]) -> io::Result<NamedTempFile> {
    let folder = path.parent().unwrap_or(Path::new(""));
    fs::create_dir_all(folder)?;
    let as_the_umask_allows = Permissions::from_mode(0o666);
    let mut file = tempfile::Builder::new().permissions(as_the_umask_allows).tempfile_in(folder)?;
    file.write_all(bytes)?;
    Ok(file)
}

/// The rule `output: inputs`, as Make and Ninja read it.
pub fn depfile(outputs: &[PathBuf], inputs: &[PathBuf]) -> Result<Vec<u8>, Failure> {
    let outputs: Result<Vec<_>, _> = outputs.iter().map(|output| escaped(output)).collect();
    let mut rule = outputs?.join(&b' ');
    rule.push(b':');
    for input in inputs {
        rule.push(b' ');
        rule.extend(escaped(input)?);
    }
    rule.push(b'\n');
    Ok(rule)
}

fn escaped(path: &Path) -> Result<Vec<u8>, Failure> {
    let mut word = Vec::new();
    for &byte in path.as_os_str().as_bytes() {
        match byte {
            b'\n' => return Err(Failure::cannot("list", path, "a depfile cannot hold its name")),
            b' ' | b'\t' | b'#' | b':' => word.push(b'\\'),
            b'$' => word.push(b'$'),
            _ => {}
        }
        word.push(byte);
    }
    Ok(word)
}
