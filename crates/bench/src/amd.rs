//! Our AMD back end beside RADV, which compiles for a fake GPU.

use crate::inferred::Inferred;
use crate::kernel::{Kernel, Selection};
use crate::report::{Baseline, Comparison, Report};
use crate::timing::Time;
use crate::worker::{Driver, Task};
use anyhow::Result;
use llpc::amdgpu::{Gpu, Settings};
use llpc::{Compiled, ComputePipeline, GraphicsPipeline, GraphicsShader, Reflection, Target};
use serde::{Deserialize, Serialize};

#[derive(clap::Args)]
pub struct Arguments {
    /// A driver that compiles for the same GPU. Ratios are to the first
    #[arg(long = "peer", value_name = "DRIVER")]
    peers: Vec<Driver>,
    /// The GPU
    #[arg(long, default_value = "gfx1100")]
    gpu: Gpu,
    /// The wave size. A peer takes that of vertex and fragment shaders from its own settings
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
    for kernel in arguments.kernels.load_with_pairs()? {
        let outcomes = match compile(arguments, &kernel, runs) {
            Ok((ours, stages)) => {
                let task = || Task::Inspect(arguments.wave_size, stages.clone());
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

/// Also gives the reflection of each stage.
fn compile(arguments: &Arguments, kernel: &Kernel, runs: u32) -> Result<(Code, Vec<Reflection>)> {
    let (gpu, wave_size) = (arguments.gpu, arguments.wave_size);
    let target = Target::Amdgpu(Settings { gpu, wave_size: Some(wave_size), ..Default::default() });
    let reflect =
        |stages: &[Compiled]| Vec::from_iter(stages.iter().map(|it| it.reflection.clone()));
    let compile_pair = |pipeline: &GraphicsPipeline<'_>| {
        anyhow::Ok(Vec::from_iter(llpc::compile_graphics(pipeline)?.stages().cloned()))
    };
    let (stages, time) = if let Some(fragment) = &kernel.fragment {
        let mut bare = GraphicsPipeline::new(target.clone());
        bare.vertex = Some(GraphicsShader::new(&kernel.spirv));
        bare.fragment = Some(GraphicsShader::new(fragment));
        let inferred = Inferred::new(kernel, wave_size, &reflect(&compile_pair(&bare)?));
        let whole =
            inferred.describe(kernel).describe_graphics(target, 32..=64, &inferred.targets)?;
        timed(runs, || compile_pair(&whole))?
    } else {
        let pipeline = ComputePipeline::new(&kernel.spirv, target);
        timed(runs, || Ok(vec![llpc::compile(&pipeline)?]))?
    };
    let total = |of: fn(&Compiled) -> u32| stages.iter().map(of).map(u64::from).sum::<u64>();
    let code = Code {
        milliseconds: time.cpu,
        bytes: total(|stage| stage.statistics.code_bytes),
        scratch_bytes_per_wave: total(|stage| stage.statistics.private_bytes)
            * u64::from(wave_size),
    };
    Ok((code, reflect(&stages)))
}

fn timed<T>(runs: u32, action: impl Fn() -> Result<T>) -> Result<(T, Time)> {
    Ok((action()?, Time::median(runs, |_| Ok(Time::of(&action)?.0))?))
}
