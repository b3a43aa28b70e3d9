//! The names under which scripts save their pictures.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

/// For each of `scripts`, which were found under `roots`, a relative path that no other has.
pub fn distinct<'a>(
    roots: &[PathBuf],
    scripts: impl Iterator<Item = &'a Path>,
) -> HashMap<PathBuf, PathBuf> {
    let choices: Vec<_> = scripts.map(|script| (script, choices(roots, script))).collect();
    let mut claims = HashMap::<_, HashSet<_>>::new();
    for (_, names @ [.., whole]) in &choices {
        for name in names {
            claims.entry(name).or_default().insert(whole);
        }
    }
    let choose = |(script, names @ [.., whole]): &(&Path, [PathBuf; 3])| {
        let own = names.iter().find(|name| claims[name].len() == 1);
        (script.to_path_buf(), own.unwrap_or(whole).clone())
    };
    choices.iter().map(choose).collect()
}

/// The path within the folder that the script was found in, without its suffix and with it, and then
/// the whole path.
fn choices(roots: &[PathBuf], script: &Path) -> [PathBuf; 3] {
    let mut folders = roots.iter().filter(|root| *root != script);
    let inner = folders.find_map(|folder| script.strip_prefix(folder).ok());
    let inner = inner.unwrap_or(script.file_name().unwrap_or_default().as_ref());
    let real = script.canonicalize().unwrap_or_else(|_| inner.to_owned());
    [inner.with_extension(""), inner.to_owned(), real.strip_prefix("/").unwrap_or(&real).to_owned()]
}
