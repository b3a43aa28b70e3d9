//! Finding the files that come with the running program.

use std::path::{Path, PathBuf};

/// Where a packed suite keeps them, from the program's folder.
pub const PACKED_FOLDER: &str = "support";

/// In a packed suite, in an installation, and in `target`. `packaging/link` names the first two too.
const FOLDERS: [&str; 3] = [PACKED_FOLDER, "../libexec/llpc-rs", ".."];

/// The file `name`, such as `khronos/bin/spirv-val`, if it came with the running program.
pub fn shipped(name: impl AsRef<Path>) -> Option<PathBuf> {
    let program = std::env::current_exe().ok()?;
    let mut places = FOLDERS.iter().map(|folder| program.with_file_name(folder).join(&name));
    places.find(|path| path.is_file())
}
