//! Each part of the library uses only the parts below it, as `docs/architecture.md` lists them.

use crate::support::in_project;
use std::path::Path;

/// From the top down. The parts of one row do not use each other.
const ROWS: &[&[&str]] = &[
    &["pipeline"],
    &["backend/mod"],
    &["backend/amdgpu", "backend/nvptx", "backend/cpu", "backend/spirv"],
    &["backend/common"],
    &["reader", "lower"],
    &["abi"],
    &["model"],
    &["ir"],
    &["features", "limits", "stack", "stop"],
    &["error", "Error", "Result"],
];

fn part_of(path: &str) -> (usize, &'static str) {
    let mut parts =
        ROWS.iter().enumerate().flat_map(|(row, parts)| parts.iter().map(move |&p| (row, p)));
    let is_item = |name: &str| name.starts_with(char::is_uppercase);
    let is_within = |part| {
        Path::new(path).starts_with(part)
            || (part == "backend/mod" && path.strip_prefix("backend/").is_some_and(is_item))
    };
    parts.find(|&(_, part)| is_within(part)).unwrap_or_else(|| panic!("`{path}` is in no layer"))
}

/// The paths that follow each `crate::` in code, with `/` between their names.
fn imports(source: &str) -> Vec<String> {
    let code =
        source.lines().filter(|line| !line.trim_start().starts_with("//")).collect::<String>();
    let is_name = |c: char| c.is_alphanumeric() || c == '_' || c == ':';
    let paths = code.split("crate::").skip(1).flat_map(|rest| {
        let (stem, rest) = rest.split_at(rest.find(|c| !is_name(c)).unwrap_or(rest.len()));
        let group = rest.strip_prefix('{').filter(|_| stem.is_empty() || stem.ends_with(':'));
        let members = group.and_then(|group| group.split('}').next()).unwrap_or_default();
        let members = members.trim().trim_end_matches(',').split(',');
        members.map(move |member| format!("{stem}{}", member.trim()).replace("::", "/"))
    });
    paths.collect()
}

#[test]
fn no_import_runs_against_the_layers() {
    let (root, mut checked) = (in_project("src"), 0);
    for file in walkdir::WalkDir::new(&root).into_iter().map(|entry| entry.unwrap().into_path()) {
        let name = file.strip_prefix(&root).unwrap().with_extension("").display().to_string();
        if file.is_dir() || name == "lib" {
            continue;
        }
        let (row, part) = part_of(&name);
        for import in imports(&std::fs::read_to_string(&file).unwrap()) {
            let (used_row, used) = part_of(&import);
            assert!(used == part || used_row > row || part == "error", "{name} uses {import}");
            checked += 1;
        }
    }
    assert!(checked > 500, "only {checked} imports were found");
}
