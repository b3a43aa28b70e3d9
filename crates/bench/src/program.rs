//! Whole programs on our Vulkan driver and on others.

use crate::report::{Baseline, Comparison, Report};
use crate::timing::Time;
use crate::worker::{Contenders, Driver};
use anyhow::{Context, Result};
use std::path::Path;
use std::process::Command;

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    drivers: Contenders,
    /// A name and a shell command, which must end with status 0. Its output is not compared
    #[arg(required = true, value_name = "NAME=COMMAND", value_parser = parse_job)]
    jobs: Vec<(String, String)>,
}

fn parse_job(text: &str) -> Result<(String, String)> {
    let (name, command) = text.split_once('=').context("expected NAME=COMMAND")?;
    Ok((name.to_owned(), command.to_owned()))
}

pub fn measure(arguments: &Arguments, runs: u32) -> Result<Report> {
    let (drivers, mut report) = (arguments.drivers.all(), Report::default());
    let table = |name, title| {
        let names = drivers.iter().map(|driver| driver.name.clone());
        Comparison::new(name, title, names, Baseline::BestPeer)
    };
    let mut first = table("program-first", "With an empty shader cache, ms of CPU time");
    let mut later = table("program-later", "With a full shader cache, ms of CPU time");
    for (name, command) in &arguments.jobs {
        let both = |driver: &&Driver| -> Result<[Time; 2]> {
            let kept = tempfile::tempdir()?;
            let first = Time::median(runs, |_| run(driver, command, tempfile::tempdir()?.path()))?;
            Ok([first, Time::median(runs, |_| run(driver, command, kept.path()))?])
        };
        let times = report.accept(name, &first, drivers.iter().map(both));
        first.add(name.clone(), &times, |times| times[0].cpu);
        later.add(name.clone(), &times, |times| times[1].cpu);
    }
    report.comparisons.extend([first, later]);
    Ok(report)
}

fn run(driver: &Driver, command: &str, cache: &Path) -> Result<Time> {
    let driver = driver.clone().with("LLPC_SHADER_CACHE", "1").with("LLPC_SHADER_CACHE_DIR", cache);
    let driver =
        driver.with("MESA_SHADER_CACHE_DISABLE", "false").with("MESA_SHADER_CACHE_DIR", cache);
    Time::of_children(|| driver.run(Command::new("sh").args(["-c", command])))
}
