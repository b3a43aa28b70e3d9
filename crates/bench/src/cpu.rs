//! Our Vulkan driver beside others.

use crate::kernel::{Kernel, Selection};
use crate::report::{Baseline, Comparison, Report};
use crate::timing::Time;
use crate::vulkan::SMALL_DISPATCHES;
use crate::worker::{Contenders, Driver, Task};
use anyhow::{Context, Result};

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    drivers: Contenders,
    /// What to measure
    #[arg(long, value_delimiter = ',', default_value = "dispatch,compile,small,cache")]
    only: Vec<Measure>,
    #[command(flatten)]
    kernels: Selection,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Measure {
    Dispatch,
    Compile,
    Small,
    Cache,
}

struct Contest<'a> {
    /// Ours comes first.
    drivers: Vec<&'a Driver>,
    kernels: Vec<Kernel>,
    runs: u32,
    report: Report,
}

pub fn measure(arguments: &Arguments, runs: u32) -> Result<Report> {
    let drivers = arguments.drivers.all();
    let kernels = arguments.kernels.load()?;
    let mut contest = Contest { drivers, kernels, runs, report: Report::default() };
    for measure in &arguments.only {
        match measure {
            Measure::Dispatch => contest.dispatch()?,
            Measure::Compile => contest.compile(),
            Measure::Small => contest.small_dispatches(),
            Measure::Cache => contest.cache_hits()?,
        }
    }
    Ok(contest.report)
}

impl Contest<'_> {
    fn comparison(&self, name: &'static str, title: &str) -> Comparison {
        let names = self.drivers.iter().map(|driver| driver.name.clone());
        Comparison::new(name, title, names, Baseline::BestPeer)
    }

    /// A driver whose result differs from the first peer's has no time.
    fn dispatch(&mut self) -> Result<()> {
        let mut cpu = self.comparison("dispatch-cpu", "Dispatch, ms of CPU time");
        let mut wall = self.comparison("dispatch-wall", "Dispatch, ms of wall time");
        let file = tempfile::NamedTempFile::new()?;
        for kernel in &self.kernels {
            let launch = kernel.launch()?;
            let run = |driver: &&Driver| -> Result<(Time, Vec<u8>)> {
                let time = driver.ask(Task::Dispatch(file.path().into()), kernel, self.runs)?;
                Ok((time, std::fs::read(&file)?))
            };
            let outcomes: Vec<_> = self.drivers.iter().map(run).collect();
            let expected = outcomes[1].as_ref().ok().map(|(_, result)| result.clone());
            let checked = outcomes.into_iter().map(|outcome| {
                let (time, result) = outcome?;
                launch.check(&result, expected.as_ref().context("no result to compare with")?)?;
                Ok(time)
            });
            let times = self.report.accept(&kernel.name(), &cpu, checked);
            cpu.add(kernel.name(), &times, |time| time.cpu);
            wall.add(kernel.name(), &times, |time| time.wall);
        }
        self.report.comparisons.extend([cpu, wall]);
        Ok(())
    }

    fn compile(&mut self) {
        let title = "Creating a pipeline and running one workgroup, caches off, ms of CPU time";
        self.compare(self.comparison("compile", title), || Task::FirstUse, |time| time.cpu);
    }

    fn small_dispatches(&mut self) {
        let title = format!("{SMALL_DISPATCHES} dispatches of one workgroup, ms of wall time");
        let comparison = self.comparison("small-dispatches", &title);
        self.compare(comparison, || Task::SmallDispatches, |time| time.wall);
    }

    fn compare(&mut self, mut table: Comparison, task: fn() -> Task, clock: fn(&Time) -> f64) {
        for kernel in &self.kernels {
            let outcomes = self.drivers.iter().map(|driver| driver.ask(task(), kernel, self.runs));
            let times = self.report.accept(&kernel.name(), &table, outcomes);
            table.add(kernel.name(), &times, clock);
        }
        self.report.comparisons.push(table);
    }

    /// One process fills our disk cache, and the next finds its pipelines there.
    fn cache_hits(&mut self) -> Result<()> {
        let title = "Creating a pipeline with the disk cache, ms of CPU time";
        let columns = ["hit", "miss"].map(String::from);
        let mut table = Comparison::new("cache", title, columns, Baseline::FirstPeer);
        let folder = tempfile::tempdir()?;
        let driver = self.drivers[0].clone().with("LLPC_SHADER_CACHE", "1");
        let driver = driver.with("LLPC_SHADER_CACHE_DIR", folder.path());
        for kernel in &self.kernels {
            let [miss, hit] = [(); 2].map(|()| driver.ask::<Time>(Task::Create, kernel, self.runs));
            let times = self.report.accept(&kernel.name(), &table, [hit, miss]);
            table.add(kernel.name(), &times, |time| time.cpu);
        }
        self.report.comparisons.push(table);
        Ok(())
    }
}
