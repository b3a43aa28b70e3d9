//! Our AMD back end beside RADV, which compiles for a fake GPU.

use crate::kernel::{Kernel, Selection};
use crate::report::{Baseline, Comparison, Report};
use crate::timing::Time;
use crate::worker::{Driver, Task};
use anyhow::Result;
use llpc::amdgpu::{Gpu, Settings};
use llpc::{Compiled, ComputePipeline, Target};
use serde::{Deserialize, Serialize};

#[derive(clap::Args)]
pub struct Arguments {
    /// A driver that compiles for the same GPU. Ratios are to the first
    #[arg(long = "peer", value_name = "DRIVER")]
    peers: Vec<Driver>,
    /// The GPU
    #[arg(long, default_value = "gfx1100")]
    gpu: Gpu,
    /// The wave size
    #[arg(long, default_value_t = 32)]
    wave_size: u32,
    #[command(flatten)]
    kernels: Selection,
}

/// What a compiler made of a shader, and in how much CPU time.
#[derive(Serialize, Deserialize)]
pub struct Code {
    pub milliseconds: f64,
    pub bytes: u64,
    pub scratch_bytes_per_wave: u64,
}

pub fn measure(arguments: &Arguments, runs: u32) -> Result<Report> {
    let peers = arguments.peers.iter().map(|peer| peer.name.clone());
    let names: Vec<_> = std::iter::once("llpc-rs".to_owned()).chain(peers).collect();
    let table = |name, title, baseline| Comparison::new(name, title, names.clone(), baseline);
    let mut time = table("amd-compile", "SPIR-V to binary, ms of CPU time", Baseline::FirstPeer);
    let mut size = table("amd-code", "Bytes of code", Baseline::FirstPeer);
    let mut scratch = table("amd-scratch", "Bytes of scratch a wave, if any", Baseline::None);
    let mut report = Report::default();
    for kernel in arguments.kernels.load()? {
        let outcomes = match compile(arguments, &kernel, runs) {
            Ok((ours, compiled)) => {
                let task = || Task::Inspect(arguments.wave_size, compiled.reflection.clone());
                let theirs = arguments.peers.iter().map(|peer| peer.ask(task(), &kernel, runs));
                std::iter::once(Ok(ours)).chain(theirs).collect()
            }
            Err(error) => vec![Err(error)],
        };
        let codes = report.accept(&kernel.name(), &time, outcomes);
        time.add(kernel.name(), &codes, |code| code.milliseconds);
        size.add(kernel.name(), &codes, |code| code.bytes as f64);
        if codes.iter().flatten().any(|code| code.scratch_bytes_per_wave > 0) {
            scratch.add(kernel.name(), &codes, |code| code.scratch_bytes_per_wave as f64);
        }
    }
    report.comparisons.extend([time, size, scratch]);
    Ok(report)
}

fn compile(arguments: &Arguments, kernel: &Kernel, runs: u32) -> Result<(Code, Compiled)> {
    let (gpu, wave_size) = (arguments.gpu, Some(arguments.wave_size));
    let target = Target::Amdgpu(Settings { gpu, wave_size, ..Default::default() });
    let compile = || Ok(llpc::compile(&ComputePipeline::new(&kernel.spirv, target.clone()))?);
    let compiled = compile()?;
    let code = Code {
        milliseconds: Time::median(runs, |_| Ok(Time::of(compile)?.0))?.cpu,
        bytes: compiled.statistics.code_bytes.into(),
        scratch_bytes_per_wave: (compiled.statistics.private_bytes * arguments.wave_size).into(),
    };
    Ok((code, compiled))
}
