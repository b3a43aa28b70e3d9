//! Finds the line that an error is about, and quotes it.

use crate::failure::Failure;
use crate::load::Loaded;
use crate::module::Module;
use llpc_source::at_line;
use std::path::{Path, PathBuf};

/// What glslang calls text that has no file.
const UNNAMED_SOURCES: [&str; 2] = ["stdin", ""];

struct Place {
    file: PathBuf,
    number: usize,
    text: Option<String>,
}

impl Place {
    fn report(&self, message: &str) -> String {
        let quote =
            self.text.as_ref().map(|text| format!("\n{:>5} | {}", self.number, text.trim()));
        at_line(&self.file, self.number, message) + &quote.unwrap_or_default()
    }
}

/// The compiler's error, at its line of assembly text or else of source. Without the first, the
/// instruction is quoted too.
pub fn error(error: llpc::Error, loaded: &Loaded) -> Failure {
    let module = Module::new(&loaded.spirv);
    let word = if let llpc::Error::Invalid { word, .. } = error { Some(word) } else { None };
    let index = module.instructions().position(|it| Some(it.word) == word);
    if let Some(place) = index.and_then(|index| assembly_line(loaded, &module, index)) {
        return Failure::from(error).reworded(|message| place.report(message));
    }
    let place =
        error.source_line().map(|(file, number)| source_line(loaded, &module, file, number));
    let instruction =
        word.and_then(|word| llpc_source::disassemble_at(&loaded.spirv, word).ok()?);
    let quote = instruction.map(|text| format!("\n      | {text}")).unwrap_or_default();
    Failure::from(error)
        .reworded(|message| place.map_or(message.into(), |place| place.report(message)) + &quote)
}

/// The validator's report, whose `line N` counts instructions from 1.
pub fn refusal(report: &str, loaded: &Loaded) -> Failure {
    let placed = || {
        let (count, message) = report.strip_prefix("error: line ")?.split_once(": ")?;
        let index = count.parse::<usize>().ok()?.checked_sub(1)?;
        let place = assembly_line(loaded, &Module::new(&loaded.spirv), index)?;
        Some(place.report(&format!("Failed to validate SPIR-V: {message}")))
    };
    Failure::Invalid(placed().unwrap_or_else(|| format!("Failed to validate SPIR-V:\n{report}")))
}

fn source_line(loaded: &Loaded, module: &Module, file: &str, number: u32) -> Place {
    let (sources, number) = (module.sources(), number as usize);
    let text = sources.get(file).and_then(|text| text.lines().nth(number.checked_sub(1)?));
    let file = if UNNAMED_SOURCES.contains(&file) { &loaded.source } else { Path::new(file) };
    Place { file: file.to_owned(), number, text: text.map(str::to_owned) }
}

/// Takes instruction N to be on the Nth line that has an opcode, if the opcodes agree.
fn assembly_line(loaded: &Loaded, module: &Module, index: usize) -> Option<Place> {
    let mut lines = loaded.assembly.as_ref()?.lines().zip(1..).filter_map(|(line, number)| {
        let mut tokens = line.split(';').next()?.split_whitespace().take(3);
        Some((tokens.find_map(|token| token.strip_prefix("Op"))?, line, number))
    });
    let (opcode, line, number) = lines.nth(index)?;
    let agrees = opcode == format!("{:?}", module.instructions().nth(index)?.op?);
    agrees.then(|| Place { file: loaded.source.clone(), number, text: Some(line.to_owned()) })
}
