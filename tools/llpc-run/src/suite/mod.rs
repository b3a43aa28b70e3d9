//! Runs folders of scripts in parallel, and reports on them.

mod find;
mod report;
mod stems;

pub use find::{Entry, MANIFEST, find, is_script};
pub use report::Tally;

use crate::executor::Place;
use crate::shaders::ShaderOptions;
use crate::worker::{Source, StationOptions, Task, Worker};
use crate::{files, pool};
use anyhow::{Result, ensure};
use report::{ExpectedFailures, Report};
use std::num::NonZeroUsize;
use std::path::PathBuf;

/// Runs scripts.
#[derive(Debug, clap::Args)]
pub struct Suite {
    /// Scripts, and folders of .amber and .vkscript files
    #[arg(required = true)]
    paths: Vec<PathBuf>,
    /// Whose code runs, and where
    #[arg(long, value_name = "WHERE", default_value = "cpu")]
    on: Place,
    #[command(flatten)]
    station: StationOptions,
    #[command(flatten)]
    shaders: ShaderOptions,
    /// Run only the scripts whose path contains one of these
    #[arg(long, value_name = "TEXT")]
    filter: Vec<String>,
    /// Leave out the scripts whose path contains one of these
    #[arg(long, value_name = "TEXT")]
    exclude: Vec<String>,
    /// Run only part K of N, counting from 1
    #[arg(long, value_name = "K/N", default_value = "1/1", value_parser = shard_of)]
    shard: (usize, usize),
    /// Scripts to run at once [default: one for each core]
    #[arg(short, long, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    /// A list of scripts whose failure does not fail the run, one path a line
    #[arg(long, value_name = "FILE")]
    expected_failures: Option<PathBuf>,
    /// Write the results as JUnit XML
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    /// Write the results as JSON
    #[arg(long, value_name = "FILE")]
    json: Option<PathBuf>,
    /// Save what each script draws into this folder, as SCRIPT.TARGET.png
    #[arg(long, value_name = "DIR")]
    png: Option<PathBuf>,
    /// Take TOLERANCE 1 on a colour as one step of 255. Amber takes it as the whole range
    #[arg(long)]
    strict_colours: bool,
}

fn shard_of(text: &str) -> Result<(usize, usize), &'static str> {
    let numbers = text.split_once('/').and_then(|(k, n)| Some((k.parse().ok()?, n.parse().ok()?)));
    numbers.filter(|&(k, n)| (1..=n).contains(&k)).ok_or("expected a part such as 1/4 or 4/4")
}

impl Suite {
    /// Prints a line for each script and a summary, and says whether the run is a success.
    pub fn run(&self) -> Result<bool> {
        for path in self.junit.iter().chain(&self.json) {
            ensure!(!is_script(path), "a report must not be written over {}", path.display());
        }
        let found = find(&self.paths, &self.shaders)?;
        // Also of the scripts that are left out, as the shards of a suite may share the folder.
        let stems = &stems::distinct(&self.paths, found.iter().map(|entry| entry.path.as_path()));
        let entries = &self.select(found);
        let expected = self.expected_failures.as_deref().map(ExpectedFailures::read).transpose()?;
        let mut report = Report::new(self.on, expected);
        let start = || {
            let mut worker = Worker::new(self.station.at(self.on));
            move |index: usize| {
                let Entry { path, shaders } = entries[index].clone();
                let source = Source::File(path.clone());
                let pictures = self.png.as_ref().map(|folder| folder.join(&stems[&path]));
                let task = Task {
                    strict_colours: self.strict_colours,
                    pictures,
                    ..Task::new(source, shaders)
                };
                Ok((path, worker.run(&task)?))
            }
        };
        pool::run(entries.len(), self.jobs, start, |(path, outcome)| report.add(&path, outcome))?;
        report.finish()?;
        if let Some(path) = &self.junit {
            files::write_whole(path, report.junit())?;
        }
        if let Some(path) = &self.json {
            files::write_whole(path, serde_json::to_string_pretty(&report)? + "\n")?;
        }
        Ok(report.is_success())
    }

    fn select(&self, found: Vec<Entry>) -> Vec<Entry> {
        let (part, parts) = self.shard;
        let wanted = |entry: &Entry| {
            let path = entry.path.to_string_lossy();
            let matches = |texts: &[String]| texts.iter().any(|text| path.contains(text));
            (self.filter.is_empty() || matches(&self.filter)) && !matches(&self.exclude)
        };
        found.into_iter().filter(wanted).skip(part - 1).step_by(parts).collect()
    }
}
