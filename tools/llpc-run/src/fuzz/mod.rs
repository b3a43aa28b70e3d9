//! Searches for miscompiles with random shaders.
//!
//! A seed gives a program (`generate`). An interpreter makes it defined and works out its results
//! (`reference`). Its SPIR-V (`emit`) and those results make an Amber script (`case`), which runs
//! like any other. A failing one is made small (`shrink`) and saved. Running `--on vendor` holds
//! the interpreter itself against another compiler.

mod case;
mod emit;
mod generate;
mod program;
mod reference;
mod shrink;

use crate::executor::vulkan::Adapter;
use crate::executor::{Place, Unsupported};
use crate::worker::{Outcome, Source, Station, StationOptions, Status, Task, Worker};
use crate::{files, pool};
use anyhow::{Result, ensure};
use case::Case;
use llpc::cpu::{Isa, MAX_SUBGROUP_SIZE, MIN_SUBGROUP_SIZE};
use std::io::Write;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::sync::atomic::{AtomicUsize, Ordering};

/// The module of the shader with this seed, for tests that need many valid shaders.
pub fn random_shader(seed: u64, subgroup_size: u32) -> Vec<u8> {
    Case::new(generate::program(seed, &[subgroup_size], true)).shader.spirv
}

/// The same for a fragment shader: its vertex shader, and itself.
pub fn random_pair(seed: u64) -> [Vec<u8>; 2] {
    let shader = Case::new(generate::fragment_program(seed, &[32])).shader;
    [shader.vertex_spirv.unwrap_or_default(), shader.spirv]
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Stage {
    Compute,
    Fragment,
}

/// Run random shaders against a reference, and shrink those that fail into Amber scripts
#[derive(Debug, clap::Args)]
pub struct Fuzz {
    /// Whose code runs, and where
    #[arg(long, value_name = "WHERE", default_value = "cpu")]
    on: Place,
    /// The kind of shader. Fragment shaders need --on vendor, spirv or amd-emulator
    #[arg(long, default_value = "compute")]
    stage: Stage,
    /// The seed of the first shader. The others count up from it
    #[arg(long, default_value_t = 1)]
    seed: u64,
    /// How many shaders to run
    #[arg(long, value_name = "N", default_value_t = 1000)]
    count: usize,
    /// Shrink and save the first N failures
    #[arg(long, value_name = "N", default_value_t = 3)]
    shrink: usize,
    /// The folder for the shrunk scripts
    #[arg(short, long, value_name = "DIR", default_value = "fuzz-failures")]
    output: PathBuf,
    /// With --on vendor, keep the aliased bindings, locks and returns before barriers. Vulkan lets
    /// a driver get them wrong, or hang
    #[arg(long)]
    lenient: bool,
    /// Shaders to run at once [default: one for each core]
    #[arg(short, long, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    #[command(flatten)]
    station: StationOptions,
}

/// What the threads of a search share.
struct Search<'a> {
    options: &'a Fuzz,
    /// Seeds take turns at these.
    stations: Vec<Station>,
    subgroup_sizes: Vec<u32>,
    failures: AtomicUsize,
}

impl Fuzz {
    /// Prints a line for each shader that does not pass, and a summary. Says whether all went well.
    pub fn run(&self) -> Result<bool> {
        let draws = matches!(self.on, Place::Vendor | Place::Spirv | Place::AmdEmulator);
        ensure!(draws || self.stage == Stage::Compute, Unsupported::drawing());
        let station = self.station.at(self.on);
        let search = &Search {
            options: self,
            subgroup_sizes: subgroup_sizes(&station)?,
            stations: each_isa(station),
            failures: AtomicUsize::new(0),
        };
        let start = || {
            let mut workers: Vec<_> = search.stations.iter().cloned().map(Worker::new).collect();
            move |index| search.try_seed(self.seed.wrapping_add(index as u64), &mut workers)
        };
        let mut tally = crate::suite::Tally::default();
        pool::run(self.count, self.jobs, start, |(status, line)| {
            tally.add(status);
            Ok(line.map_or(Ok(()), |line| writeln!(std::io::stdout(), "{line}"))?)
        })?;
        writeln!(std::io::stdout(), "{tally}")?;
        Ok(tally.passed > 0 && tally.failed == 0)
    }
}

/// On the CPU, a station for each set of instructions that the host has, unless one is named.
fn each_isa(station: Station) -> Vec<Station> {
    if station.place != Place::Cpu || station.settings.isa.is_some() {
        return vec![station];
    }
    let with = |isa: Isa| {
        let mut station = station.clone();
        station.settings.isa = Some(isa.name().into());
        station
    };
    Isa::ALL.into_iter().filter(|&isa| isa <= Isa::host()).map(with).collect()
}

fn subgroup_sizes(Station { place, settings, .. }: &Station) -> Result<Vec<u32>> {
    let offered = match place {
        Place::Cpu => MIN_SUBGROUP_SIZE..=MAX_SUBGROUP_SIZE,
        Place::Nvidia | Place::Cuda => 32..=32,
        Place::AmdEmulator | Place::Hip => 32..=64,
        Place::Spirv | Place::Vendor => {
            Adapter::installed(settings.device.as_deref(), None)?.subgroup_sizes
        }
    };
    let wanted = |size: &u32| {
        offered.contains(size) && settings.subgroup_size.is_none_or(|only| only == *size)
    };
    let sizes: Vec<_> = [4, 8, 16, 32, 64].into_iter().filter(wanted).collect();
    ensure!(!sizes.is_empty(), "{place} has subgroups of {} to {}", offered.start(), offered.end());
    Ok(sizes)
}

fn run(case: &Case, worker: &mut Worker) -> Result<Outcome> {
    let source = Source::Text(case.script());
    worker.run(&Task::new(source, Default::default()))
}

/// Tells a crash, a refusal and a wrong value apart, so that shrinking stays with one fault.
fn symptom(outcome: &Outcome) -> (Status, bool) {
    (outcome.status, outcome.reason.starts_with("line "))
}

impl Search<'_> {
    /// Gives the status of a seed's shader, and a line about it unless it passed.
    fn try_seed(&self, seed: u64, workers: &mut [Worker]) -> Result<(Status, Option<String>)> {
        let turn = (seed % workers.len() as u64) as usize;
        let (worker, station) = (&mut workers[turn], &self.stations[turn]);
        let lenient = self.options.lenient || station.place != Place::Vendor;
        let case = Case::new(match self.options.stage {
            Stage::Compute => generate::program(seed, &self.subgroup_sizes, lenient),
            Stage::Fragment => generate::fragment_program(seed, &self.subgroup_sizes),
        });
        let outcome = run(&case, worker)?;
        let Outcome { status, reason, output, .. } = &outcome;
        let place = [
            Some(station.place.to_string()),
            station.settings.isa.clone(),
            station.settings.gfxip.clone(),
        ];
        let place = place.into_iter().flatten().collect::<Vec<_>>().join(" ");
        let mut line = format!("{status} seed {seed} on {place}: {reason}");
        if status.is_failure()
            && self.failures.fetch_add(1, Ordering::Relaxed) < self.options.shrink
        {
            let stage = if self.options.stage == Stage::Fragment { "-fragment" } else { "" };
            let path = self.options.output.join(format!("{}{stage}-{seed}.amber", station.place));
            // Shrinking a crash is slow, and may be cut short.
            let comment = format!("A generated shader that failed on {place}.");
            files::write_whole(&path, case.readable_script(&comment)?)?;
            let small =
                shrink::shrink(case, |case| Ok(symptom(&run(case, worker)?) == symptom(&outcome)))?;
            let comment = format!("Shrunk from a generated shader that failed on {place}.");
            files::write_whole(&path, small.readable_script(&comment)?)?;
            line += &format!(" (shrunk to {})", path.display());
        }
        line.extend(output.lines().take(4).map(|printed| format!("\n  {printed}")));
        Ok((*status, (*status != Status::Pass).then_some(line)))
    }
}
