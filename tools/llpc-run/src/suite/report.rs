//! The results of a run, as lines, JUnit XML and JSON.

use crate::executor::Place;
use crate::worker::{Outcome, Status};
use anyhow::{Context, Result};
use serde::Serialize;
use std::io::{Write, stdout};
use std::path::{Path, PathBuf};

/// Scripts that are known to fail. Each entry is the end of a path.
pub struct ExpectedFailures(Vec<PathBuf>);

impl ExpectedFailures {
    /// Reads one path a line. A `#` at the start of a line or after a space starts a comment.
    pub fn read(path: &Path) -> Result<Self> {
        let text = llpc_source::read_text(path).with_context(|| path.display().to_string())?;
        let text = text.replace('\t', " ");
        let entries = text.lines().filter_map(|line| line.split(" #").next()).map(str::trim);
        let entries = entries.filter(|entry| !entry.is_empty() && !entry.starts_with('#'));
        Ok(Self(entries.map(|entry| entry.trim_start_matches("./").into()).collect()))
    }

    fn contains(&self, script: &Path) -> bool {
        self.0.iter().any(|entry| script.ends_with(entry))
    }
}

#[derive(Serialize)]
struct Record {
    path: String,
    expected_failure: bool,
    #[serde(flatten)]
    outcome: Outcome,
}

impl Record {
    fn is_new_failure(&self) -> bool {
        self.outcome.status.is_failure() && !self.expected_failure
    }

    fn is_new_pass(&self) -> bool {
        self.outcome.status == Status::Pass && self.expected_failure
    }

    fn junit(&self, place: Place) -> String {
        let Outcome { status, reason, output, seconds, .. } = &self.outcome;
        let verdict = match status {
            Status::Pass => None,
            Status::Fail if !self.expected_failure => Some("failure"),
            Status::Crash if !self.expected_failure => Some("error"),
            _ => Some("skipped"),
        };
        let verdict = verdict.map(|tag| format!("<{tag} message=\"{}\"/>", escape(reason)));
        format!(
            "  <testcase classname=\"{place}\" name=\"{}\" time=\"{seconds:.3}\">{}\
             <system-out>{}</system-out></testcase>\n",
            escape(&self.path),
            verdict.unwrap_or_default(),
            escape(output),
        )
    }
}

/// Text for an XML attribute or element. XML has no way to write most control characters.
fn escape(text: &str) -> String {
    let is_forbidden = |c| matches!(c, '\0'..='\x08' | '\x0b'..='\x1f' | '\u{fffe}' | '\u{ffff}');
    quick_xml::escape::escape(text.replace(is_forbidden, "\u{fffd}")).into_owned()
}

/// How many scripts ended in each way.
#[derive(Debug, Default, Serialize)]
pub struct Tally {
    /// Those that passed.
    pub passed: usize,
    /// Those that failed or crashed.
    pub failed: usize,
    /// Those that were skipped.
    pub skipped: usize,
}

impl Tally {
    /// Counts one more.
    pub fn add(&mut self, status: Status) {
        match status {
            Status::Pass => self.passed += 1,
            Status::Skip => self.skipped += 1,
            Status::Fail | Status::Crash => self.failed += 1,
        }
    }
}

impl std::fmt::Display for Tally {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(out, "{} passed, {} failed, {} skipped", self.passed, self.failed, self.skipped)
    }
}

/// The results so far.
#[derive(Serialize)]
pub struct Report {
    on: Place,
    #[serde(flatten)]
    tally: Tally,
    scripts: Vec<Record>,
    #[serde(skip)]
    expected: Option<ExpectedFailures>,
}

impl Report {
    pub fn new(on: Place, expected: Option<ExpectedFailures>) -> Self {
        Self { on, tally: Tally::default(), scripts: Vec::new(), expected }
    }

    /// Records a result, and prints its line.
    pub fn add(&mut self, path: &Path, outcome: Outcome) -> Result<()> {
        let expected_failure = self.expected.as_ref().is_some_and(|list| list.contains(path));
        let path = path.display().to_string();
        let Outcome { status, reason, output, .. } = &outcome;
        let note = if expected_failure && status.is_failure() { "(expected) " } else { "" };
        writeln!(stdout(), "{}", format!("{status} {path} {note}{reason}").trim_end())?;
        eprint!("{output}");
        self.tally.add(*status);
        self.scripts.push(Record { path, expected_failure, outcome });
        Ok(())
    }

    /// Prints what changed from the list of expected failures, and the summary.
    pub fn finish(&mut self) -> Result<()> {
        self.scripts.sort_by(|a, b| a.path.cmp(&b.path));
        for record in self.scripts.iter().filter(|_| self.expected.is_some()) {
            if record.is_new_failure() {
                writeln!(stdout(), "new failure: {}", record.path)?;
            } else if record.is_new_pass() {
                writeln!(stdout(), "new pass: {}", record.path)?;
            }
        }
        Ok(writeln!(stdout(), "{}", self.tally)?)
    }

    /// Whether something passed, and nothing failed unexpectedly.
    pub fn is_success(&self) -> bool {
        self.tally.passed > 0 && !self.scripts.iter().any(Record::is_new_failure)
    }

    /// The results as JUnit XML, in which an expected failure counts as skipped.
    pub fn junit(&self) -> String {
        let new = |status| {
            let failures = self.scripts.iter().filter(|record| record.is_new_failure());
            failures.filter(|record| record.outcome.status == status).count()
        };
        let (tests, failures, errors) = (self.scripts.len(), new(Status::Fail), new(Status::Crash));
        let skipped = tests - self.tally.passed - failures - errors;
        let cases: String = self.scripts.iter().map(|record| record.junit(self.on)).collect();
        format!(
            "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n\
             <testsuite name=\"llpc-run\" tests=\"{tests}\" failures=\"{failures}\" \
             errors=\"{errors}\" skipped=\"{skipped}\">\n{cases}</testsuite>\n"
        )
    }
}
