//! The benchmark: measures llpc-rs beside its peers in one run. See `docs/performance.md`.
//!
//! Each command makes [`report::Comparison`]s, which become Markdown tables and SVG charts. A
//! Vulkan driver is chosen and set up through the environment, so every measurement of one is
//! made in a [`worker`] process.

mod amd;
mod bindings;
mod chart;
mod cpu;
#[cfg(test)]
mod emulated;
mod growth;
mod inferred;
mod kernel;
mod launch;
mod nvidia;
mod program;
mod report;
mod timing;
mod vulkan;
mod worker;

use anyhow::Result;
use clap::{Parser, Subcommand};
use llpc_allocator as _;
use std::path::PathBuf;
use std::process::ExitCode;

/// Measures llpc-rs beside other Vulkan compilers, and checks that their results agree.
///
/// A DRIVER is MANIFEST[,name=LABEL][,VARIABLE=VALUE]..., as in
/// lvp_icd.json,name=lavapipe-512,LP_NATIVE_VECTOR_WIDTH=512
#[derive(Parser)]
#[command(version)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
    /// Also write the tables, and a chart for each, into this folder
    #[arg(long, short, global = true, value_name = "FOLDER")]
    output: Option<PathBuf>,
    /// How often each measurement is made; the median counts
    #[arg(long, global = true, default_value_t = 5, value_parser = clap::value_parser!(u32).range(1..))]
    runs: u32,
}

#[derive(Subcommand)]
enum Command {
    /// Dispatch, compile, small-dispatch and cache-hit times of Vulkan drivers
    Cpu(cpu::Arguments),
    /// CPU time of whole programs on Vulkan drivers, with empty and with full shader caches
    Program(program::Arguments),
    /// Compile time, code size and scratch for an AMD GPU, beside RADV
    Amd(amd::Arguments),
    /// Device time on an NVIDIA GPU, beside the vendor's compiler
    Nvidia(nvidia::Arguments),
    /// How compile time and memory grow with the size of a shader
    Growth(growth::Arguments),
    #[command(hide = true)]
    Worker { request: PathBuf },
}

fn run(Arguments { command, output, runs }: Arguments) -> Result<ExitCode> {
    let report = match command {
        Command::Cpu(arguments) => cpu::measure(&arguments, runs)?,
        Command::Program(arguments) => program::measure(&arguments, runs)?,
        Command::Amd(arguments) => amd::measure(&arguments, runs)?,
        Command::Nvidia(arguments) => nvidia::measure(&arguments, runs)?,
        Command::Growth(arguments) => growth::measure(&arguments, runs)?,
        Command::Worker { request } => return worker::serve(&request).map(|()| ExitCode::SUCCESS),
    };
    print!("{report}");
    if let Some(folder) = output {
        report.save(&folder)?;
    }
    Ok(if report.failures.is_empty() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn main() -> ExitCode {
    env_logger::Builder::from_env(env_logger::Env::new().default_filter_or("llpc_bench=info"))
        .init();
    run(Arguments::parse()).unwrap_or_else(|error| {
        eprintln!("error: {error:#}");
        ExitCode::FAILURE
    })
}
