//! Source lines beside the assembly that came from them.

use crate::flags::TargetName;
use crate::module::Module;
use std::collections::HashMap;
use std::path::Path;

/// Puts the source line, as a comment, before each `.loc` directive that moves to a new one.
pub fn with_source_lines(assembly: &str, modules: &[Module], target: TargetName) -> String {
    let comment = match target {
        TargetName::Amdgpu | TargetName::Spirv => ";",
        TargetName::Nvptx => "//",
        TargetName::Cpu => "#",
    };
    let mut sources = HashMap::<String, String>::new();
    for (name, text) in modules.iter().flat_map(Module::sources) {
        let known = sources.entry(name).or_default();
        *known = overlaid(known, &text);
    }
    let files: HashMap<_, _> = assembly.lines().filter_map(|line| file(line, &sources)).collect();
    let mut listing = String::new();
    let mut shown = None;
    for line in assembly.lines() {
        if let Some((file, number)) = location(line).filter(|&place| shown != Some(place))
            && let Some(text) = files.get(&file).and_then(|lines| lines.get(number - 1))
        {
            listing.push_str(&format!("{comment} {number:>4} | {}\n", printable(text)));
            shown = Some((file, number));
        }
        listing.push_str(line);
        listing.push('\n');
    }
    listing
}

/// The shaders inside one `.pipe` file have one name, and each is blank where the other stands.
fn overlaid(one: &str, other: &str) -> String {
    let (mut one, mut other) = (one.lines(), other.lines());
    let longer = || one.next().into_iter().chain(other.next()).max_by_key(|line| line.len());
    std::iter::from_fn(longer).collect::<Vec<_>>().join("\n")
}

/// For `.file INDEX ["FOLDER"] "NAME"`, the index and the lines of that source.
fn file<'a>(line: &str, sources: &'a HashMap<String, String>) -> Option<(usize, Vec<&'a str>)> {
    let (index, names) = line.trim_start().strip_prefix(".file")?.split_once('"')?;
    let name = Path::new(names.rsplit('"').nth(1).unwrap_or(names.trim_end_matches('"')));
    let named =
        sources.iter().filter(|(path, _)| name.ends_with(path) || Path::new(path).ends_with(name));
    // The assembler escapes unusual names. With one source there is no doubt.
    let (_, text) = named.max().or(sources.iter().next().filter(|_| sources.len() == 1))?;
    Some((index.trim().parse().ok()?, text.lines().collect()))
}

/// For `.loc FILE LINE ...`, the file's index and the line, which is not 0.
fn location(line: &str) -> Option<(usize, usize)> {
    let mut numbers = line.trim_start().strip_prefix(".loc")?.split_whitespace().map(str::parse);
    Some((numbers.next()?.ok()?, numbers.next()?.ok().filter(|&number| number != 0)?))
}

/// A control character could end the comment, and PTX must be ASCII.
fn printable(text: &str) -> String {
    text.trim().replace('\t', " ").replace(|it: char| it != ' ' && !it.is_ascii_graphic(), "?")
}
