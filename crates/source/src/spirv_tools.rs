//! Assembling, validating, optimizing and disassembling through SPIRV-Tools.

use crate::program::Program;
use crate::text::quote_line;
use crate::{Environment, Error, Result};
use std::path::PathBuf;

fn program(name: &'static str) -> Program {
    Program { name, package: "spirv-tools" }
}

/// The path of the program of SPIRV-Tools, such as `spirv-val`, that this library would run.
pub fn find_spirv_tool(name: &'static str) -> Result<PathBuf> {
    program(name).find()
}

fn run(name: &'static str, flags: &[&str], more: &[&str], input: &[u8]) -> Result<Vec<u8>> {
    program(name).run(input, |command| {
        command.args(flags).args(more).arg("-");
    })
}

pub fn assemble(text: &str, environment: Option<Environment>) -> Result<Vec<u8>> {
    let environment = environment.or_else(|| Environment::of_assembly(text));
    let name = environment.unwrap_or(Environment::SPIRV_1_3).to_string();
    let flags = ["--preserve-numeric-ids", "--target-env", &name, "-o", "-"];
    run("spirv-as", &flags, &[], text.as_bytes()).map_err(|error| match error {
        Error::Rejected(report) => Error::Rejected(explain(&report, text).unwrap_or(report)),
        other => other,
    })
}

/// Rewrites the assembler's `error: LINE: COLUMN: MESSAGE` with the line quoted.
fn explain(report: &str, text: &str) -> Option<String> {
    let (number, rest) = report.strip_prefix("error: ")?.split_once(": ")?;
    let (_column, message) = rest.split_once(": ")?;
    let mut explained = format!("line {number}: {message}");
    quote_line(&mut explained, text, number.parse().ok()?);
    Some(explained)
}

/// Checks a module with `spirv-val`, given further `flags` such as `--scalar-block-layout`.
pub fn validate(spirv: &[u8], environment: Environment, flags: &[&str]) -> Result<()> {
    run("spirv-val", &["--target-env", &environment.to_string()], flags, spirv).map(drop)
}

/// Whether a `report` of [`validate`] may come from the validator's age, and not from the module:
/// it met a number that it does not know, or it is older than SPIR-V that we compile.
pub fn is_validator_outdated(report: &str) -> bool {
    const FIRST_CURRENT_YEAR: u32 = 2026;
    let banner = run("spirv-val", &["--version"], &[], &[]).unwrap_or_default();
    let banner = String::from_utf8_lossy(&banner);
    let year = banner.split(|c: char| !c.is_ascii_digit()).find_map(|digits| digits.parse().ok());
    year < Some(FIRST_CURRENT_YEAR) || report.contains("Invalid") && report.contains(" operand: ")
}

/// Runs `spirv-opt` with `passes` such as `-O` or `--eliminate-dead-functions`.
pub fn optimize(spirv: &[u8], environment: Environment, passes: &[&str]) -> Result<Vec<u8>> {
    run("spirv-opt", &[&format!("--target-env={environment}"), "-o", "-"], passes, spirv)
}

/// Gives a module's assembly text.
pub fn disassemble(spirv: &[u8]) -> Result<String> {
    let text = run("spirv-dis", &["--no-color"], &[], spirv)?;
    Ok(String::from_utf8_lossy(&text).into_owned())
}

/// Gives the text of the instruction that starts at `word`, if one does.
pub fn disassemble_at(spirv: &[u8], word: usize) -> Result<Option<String>> {
    let flags = ["--no-color", "--no-header", "--no-indent", "--raw-id", "--offsets"];
    let text = run("spirv-dis", &flags, &[], spirv)?;
    let offset = format!("; {:#010x}", word * 4);
    let text = String::from_utf8_lossy(&text);
    Ok(text.lines().find_map(|line| Some(line.strip_suffix(&offset)?.trim().to_owned())))
}
