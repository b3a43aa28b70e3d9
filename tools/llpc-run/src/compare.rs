//! Runs one script or shader in several places, and shows where the results differ.

use crate::bare::{BareShader, Inputs};
use crate::executor::Place;
use crate::script::{DataType, Number, Scalar, Tolerance};
use crate::shaders::ShaderOptions;
use crate::suite;
use crate::worker::{Outcome, Source, StationOptions, Status, Task, Worker};
use anyhow::{Result, ensure};
use std::io::{Write, stdout};
use std::path::PathBuf;

/// Differences shown for each buffer.
const SHOWN: usize = 8;

/// Run a script or a bare shader in several places, and show where the results differ
#[derive(Debug, clap::Args)]
pub struct Compare {
    /// A script, or a .spv, .spvasm, .comp or .hlsl shader
    path: PathBuf,
    /// The places. Each is compared with the first
    #[arg(long, value_name = "WHERE", value_delimiter = ',', default_value = "vendor,cpu")]
    on: Vec<Place>,
    /// How far floats may differ, as 0.001 or 0.1%. Given twice, either is enough
    #[arg(long, default_value = "0")]
    tolerance: Vec<Tolerance>,
    #[command(flatten)]
    station: StationOptions,
    #[command(flatten)]
    shaders: ShaderOptions,
    #[command(flatten)]
    inputs: Inputs,
}

impl Compare {
    /// Prints the comparison, and says whether every place ran and agreed.
    pub fn run(&self) -> Result<bool> {
        ensure!(self.on.len() > 1, "name two or more places, as in `--on vendor,cpu`");
        let task = self.task()?;
        let mut results = Vec::new();
        for &place in &self.on {
            let outcome = Worker::new(self.station.at(place)).run(&task)?;
            eprint!("{}", outcome.output);
            match outcome.status {
                Status::Pass => results.push((place, outcome)),
                status => writeln!(stdout(), "{status} on {place}: {}", outcome.reason)?,
            }
        }
        let mut all_agree = results.len() == self.on.len();
        for other in results.iter().skip(1) {
            all_agree &= self.agree(&results[0], other)?;
        }
        Ok(all_agree)
    }

    fn task(&self) -> Result<Task> {
        let path = self.path.clone();
        let (source, shaders) = if suite::is_script(&path) {
            let found = suite::find(std::slice::from_ref(&path), &self.shaders)?.remove(0);
            (Source::File(path), found.shaders)
        } else {
            (Source::Bare(BareShader { path, inputs: self.inputs.clone() }), self.shaders.clone())
        };
        Ok(Task { keep_buffers: true, ..Task::new(source, shaders) })
    }

    fn agree(
        &self,
        (base, first): &(Place, Outcome),
        (place, second): &(Place, Outcome),
    ) -> Result<bool> {
        let mut agree = true;
        for ((name, scalar, left), (_, _, right)) in first.buffers.iter().zip(&second.buffers) {
            let differences = self.differences(*scalar, left, right);
            if !differences.is_empty() {
                agree = false;
                let (count, total) = (differences.len(), left.len() / scalar.size());
                writeln!(
                    stdout(),
                    "{name}: {count} of {total} values differ between {base} and {place}"
                )?;
            }
            for (index, left, right) in differences.into_iter().take(SHOWN) {
                writeln!(stdout(), "  {name}[{index}]: {base} {left}, {place} {right}")?;
            }
        }
        if agree {
            writeln!(stdout(), "{place} agrees with {base} on {} buffers", first.buffers.len())?;
        }
        Ok(agree)
    }

    fn differences(
        &self,
        scalar: Scalar,
        left: &[u8],
        right: &[u8],
    ) -> Vec<(usize, Number, Number)> {
        let close = |left, right| match scalar {
            Scalar::Float(_) => self.tolerance.iter().any(|limit| limit.admits(right, left)),
            _ => left == right,
        };
        let data_type = DataType::new(scalar, 1, 1);
        (data_type.read(left).zip(data_type.read(right)).enumerate())
            .map(|(index, ((_, left), (_, right)))| (index, left, right))
            .filter(|&(_, left, right)| !close(left, right))
            .collect()
    }
}
