//! All that the tool prints, on the streams where amdllpc's callers look for it.
//!
//! The log, with the errors, goes to standard output or to `-log-file-outs`. Notes, IR dumps and
//! the progress bar go to standard error.

use crate::failure::Failure;
use crate::flags::Flags;
use crate::output;
use crate::plan::Plan;
use indicatif::{ProgressBar, ProgressStyle};
use std::fs::File;
use std::io::{Write, stderr, stdout};
use std::path::Path;
use std::process::ExitCode;

#[derive(Default)]
pub struct Console {
    log_file: Option<File>,
    progress: Option<ProgressBar>,
    verbose: bool,
    /// JSON has standard output to itself.
    json: bool,
    code_on_stdout: bool,
}

impl Console {
    pub fn configure(&mut self, flags: &Flags, plan: &Plan) -> Result<(), Failure> {
        (self.verbose, self.json) = (flags.verbose, flags.json);
        self.code_on_stdout = flags.writes_to_stdout();
        if let Some(path) = flags.rare.log_file_outs.as_deref().filter(|&it| it != Path::new("-")) {
            output::check_not_input(path, |real| plan.inputs.contains(real))?;
            let file = File::create(path).map_err(|cause| Failure::cannot("write", path, cause))?;
            self.log_file = Some(file);
        }
        if plan.is_batch {
            let style = ProgressStyle::with_template("{wide_bar} {pos}/{len}, {eta} left");
            let style = style.unwrap_or_else(|_| ProgressStyle::default_bar());
            self.progress = Some(ProgressBar::new(plan.jobs.len() as u64).with_style(style));
        }
        Ok(())
    }

    /// A reader that has gone away, as `head` does, is no reason to stop compiling.
    fn write(&self, mut stream: impl Write, text: &str) {
        let mut write = || drop(stream.write_all(text.as_bytes()));
        match &self.progress {
            Some(bar) => bar.suspend(write),
            None => write(),
        }
    }

    pub fn print(&self, text: &str) {
        self.write(stdout(), text);
    }

    pub fn diagnostic(&self, text: &str) {
        self.write(stderr(), text);
    }

    pub fn note(&self, text: &str) {
        self.diagnostic(&format!("note: {text}\n"));
    }

    /// Statistics and the like, which must not end up inside the code.
    pub fn report(&self, text: &str) {
        if self.code_on_stdout { self.diagnostic(text) } else { self.print(text) }
    }

    pub fn log(&self, text: &str) {
        match &self.log_file {
            Some(file) => self.write(file, text),
            None => self.status(text),
        }
    }

    fn status(&self, text: &str) {
        if self.json { self.diagnostic(text) } else { self.print(text) }
    }

    pub fn failure(&self, failure: &Failure) {
        self.log(&format!("ERROR: {}{failure}\n", failure.code()));
    }

    pub fn job_failure(&self, input: &Path, failure: &Failure) {
        let (code, input) = (failure.code(), input.display());
        if matches!(failure, Failure::PipeSyntax(_)) {
            let name = if failure.has_place() { String::new() } else { format!("{input}: ") };
            self.diagnostic(&format!("{name}{failure}\n"));
            self.log(&format!("ERROR: {code}Failed to parse input file: {input}\n"));
        } else if failure.has_place() {
            self.log(&format!("{failure}\nERROR: {code}Failed to compile {input}\n"));
        } else {
            self.log(&format!("ERROR: {code}{input}: {failure}\n"));
        }
    }

    pub fn advance(&self) {
        self.progress.iter().for_each(|bar| bar.inc(1));
    }

    pub fn summary(&self, text: &str) {
        self.progress.iter().for_each(ProgressBar::finish_and_clear);
        if self.json { self.diagnostic(text) } else { self.report(text) }
    }

    pub fn finish(self, succeeded: bool) -> ExitCode {
        const FAILED: &str = "\n=====  AMDLLPC FAILED  =====\n";
        if succeeded {
            if self.verbose {
                self.status("\n=====  AMDLLPC SUCCESS  =====\n");
            }
            return ExitCode::SUCCESS;
        }
        self.log_file.iter().for_each(|file| self.write(file, FAILED));
        self.status(FAILED);
        ExitCode::FAILURE
    }
}
