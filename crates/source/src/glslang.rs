//! GLSL and HLSL through glslang.

use crate::program::Program;
use crate::text::{at_line, quote_line};
use crate::{Environment, Error, Options, Result, Shader, resident};
use std::path::{Path, PathBuf};
use std::process::Command;

/// The older name of the program, which every version installs.
pub const GLSLANG: Program = Program { name: "glslangValidator", package: "glslang-tools" };

const INCLUDE_EXTENSION: &str = "#extension GL_GOOGLE_include_directive : enable\n";

/// What glslang calls text that has no file.
const STDIN: &str = "stdin";

/// The text of a shader.
pub struct Input<'a> {
    /// glslang opens a file itself, so that includes and line tables start from its name.
    file: Option<PathBuf>,
    text: &'a str,
}

impl<'a> Input<'a> {
    pub fn text(text: &'a str) -> Self {
        Self { file: None, text }
    }

    pub fn file(path: &Path, text: &'a str) -> Self {
        // A name must not be taken for an option.
        let folder = if path.to_string_lossy().starts_with('-') { "." } else { "" };
        Self { file: Some(Path::new(folder).join(path)), text }
    }

    fn name(&self) -> &Path {
        self.file.as_deref().unwrap_or(Path::new(STDIN))
    }

    /// Runs glslang with `flags`, and gives what it prints.
    pub fn run(&self, options: &Options, flags: impl FnOnce(&mut Command)) -> Result<String> {
        let outcome = GLSLANG.run(self.text.as_bytes(), |command| {
            command
                .arg(self.file.as_deref().unwrap_or(Path::new("--stdin")))
                .args(["-S", options.stage.suffix()]);
            command.args(options.include_dirs.iter().map(|it| format!("-I{}", it.display())));
            command.args(options.defines.iter().flat_map(|define| ["--define-macro", define]));
            flags(command);
        });
        match outcome {
            Err(Error::Rejected(report)) => {
                Err(Error::Rejected(explain(&report, self.name(), self.text)))
            }
            other => Ok(String::from_utf8_lossy(&other?).into_owned()),
        }
    }

    /// Compiles with a language's own `flags`. Also gives the warnings.
    pub fn compile(&self, options: &Options, flags: &[String]) -> Result<(Shader, String)> {
        let folder = tempfile::tempdir().map_err(Error::io("make a temporary folder"))?;
        let (module, depfile) = (folder.path().join("module"), folder.path().join("depfile"));
        let (vulkan, spirv) = versions(options);
        let warnings = self.run(options, |command| {
            command.arg("-V").arg("-o").arg(&module).arg("--depfile").arg(&depfile);
            command.args(["--target-env", &format!("vulkan1.{vulkan}")]);
            command.args(["--target-env", &format!("spirv1.{spirv}")]);
            command.args(options.debug_info.then_some("-g")).args(flags);
        })?;
        let mut includes = prerequisites(&String::from_utf8_lossy(&crate::read(&depfile)?));
        includes.retain(|path| path != self.name());
        Ok((Shader { spirv: crate::read(&module)?, includes }, warnings))
    }
}

pub fn glsl(input: Input<'_>, options: &Options) -> Result<Shader> {
    if options.is_batch && !options.debug_info {
        let folder = input.name().parent().filter(|folder| !folder.as_os_str().is_empty());
        let folder = folder.unwrap_or(Path::new("."));
        if let Some(shader) = resident::compile(input.text, folder, options) {
            return Ok(shader);
        }
    }
    let preamble = Some(preamble(input.text)).filter(|text| !text.is_empty());
    Ok(input.compile(options, preamble.map(|text| format!("-P{text}")).as_slice())?.0)
}

/// The minor versions of Vulkan and of SPIR-V to compile for.
pub fn versions(options: &Options) -> (u8, u8) {
    options.environment.unwrap_or(Environment::SPIRV_1_6).minor_versions()
}

pub fn has_includes(text: &str) -> bool {
    let mut directives = text.lines().filter_map(|line| line.trim_start().strip_prefix('#'));
    directives.any(|directive| directive.trim_start().starts_with("include"))
}

/// Turns `#include` on, but only where needed, as glslang 12.0 takes no preamble.
pub fn preamble(text: &str) -> &'static str {
    let is_needed = has_includes(text) && !text.contains("GL_GOOGLE_include_directive");
    if is_needed { INCLUDE_EXTENSION } else { "" }
}

/// Keeps the errors of glslang's report, and quotes the source line of each.
fn explain(report: &str, name: &Path, text: &str) -> String {
    const SUMMARIES: [&str; 3] = ["compilation terminated", "compilation errors", "not generated"];
    if report.contains("Error: -P#") {
        return format!("with this glslang, #include needs `{}`", INCLUDE_EXTENSION.trim_end());
    }
    // Linking a shader that did not compile only adds errors that follow from the first.
    let first_step = report.split_once("No code generated").map_or(report, |(first, _)| first);
    let errors = first_step
        .lines()
        .filter(|line| Path::new(line) != name && !line.starts_with("WARNING") && !line.is_empty())
        .filter(|line| !SUMMARIES.iter().any(|summary| line.contains(summary)))
        .map(|line| explain_error(line.trim_start_matches("ERROR: ").trim_end(), name, text));
    let explained = errors.collect::<Vec<_>>().join("\n");
    if explained.is_empty() { report.to_owned() } else { explained }
}

fn explain_error(error: &str, name: &Path, text: &str) -> String {
    let located = error.split_once(": ").and_then(|(place, message)| {
        let (file, number) = place.rsplit_once(':')?;
        Some((Path::new(file), number.parse().ok()?, message))
    });
    let Some((file, number, message)) = located else { return error.to_owned() };
    let mut report;
    if file == name {
        report = format!("line {number}: {message}");
        quote_line(&mut report, text, number);
    } else if number == 1 && crate::read(file).is_ok_and(|it| it.starts_with("\u{FEFF}".as_bytes()))
    {
        report = at_line(file, 1, "glslang cannot include a file with a byte order mark");
    } else {
        report = at_line(file, number, message);
        quote_line(&mut report, &crate::read_text(file).unwrap_or_default(), number);
    }
    report
}

/// The files after the colon of a Make rule, in which glslang escapes with `\` and `$`.
fn prerequisites(rule: &str) -> Vec<PathBuf> {
    let mut words = vec![String::new()];
    let mut characters = rule.trim_end().chars();
    while let Some(character) = characters.next() {
        let literal = match character {
            ' ' => {
                words.push(String::new());
                None
            }
            '\\' | '$' => characters.next(),
            other => Some(other),
        };
        if let Some(word) = words.last_mut() {
            word.extend(literal);
        }
    }
    words.into_iter().skip(1).filter(|word| !word.is_empty()).map(PathBuf::from).collect()
}
