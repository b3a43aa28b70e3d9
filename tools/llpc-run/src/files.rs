//! Writing files so that nobody sees half of one.

use anyhow::{Context, Result};
use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

/// Writes `path` whole or not at all, and makes its folder if need be.
pub fn write_whole(path: &Path, contents: impl AsRef<[u8]>) -> Result<()> {
    create_whole(path, |draft| Ok(fs::write(draft, contents)?))
}

/// Lets `fill` write a draft, which then becomes `path`.
pub fn create_whole(path: &Path, fill: impl FnOnce(&Path) -> Result<()>) -> Result<()> {
    let create = || {
        let path = std::path::absolute(path)?;
        let folder = path.parent().unwrap_or(&path);
        fs::create_dir_all(folder)?;
        let ordinary = Permissions::from_mode(0o666);
        let draft = tempfile::Builder::new().permissions(ordinary).tempfile_in(folder)?;
        fill(draft.path())?;
        draft.persist(&path)?;
        anyhow::Ok(())
    };
    create().with_context(|| format!("cannot write {}", path.display()))
}
