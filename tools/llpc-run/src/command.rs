//! The command line of the regression runner.

use crate::executor::vulkan::Adapter;
use crate::{compare, exec, fuzz, pack, suite, worker};
use anyhow::Result;
use clap::{CommandFactory, Parser};
use std::io::{Write, stdout};
use std::process::ExitCode;

const EXAMPLES: &str = "Examples:
  llpc-run shaders                        Run every script on the CPU
  llpc-run --on spirv --device radeon shaders
  llpc-run compare --on vendor,cpu --tolerance 0.01% blur.comp
  llpc-run --on spirv --png pictures shaders/graphics
  llpc-run fuzz --count 1000
  llpc-run exec --on cuda -- llama-bench -m model.gguf";

/// Runs AmberScript and VkScript tests on llpc-rs, or on a Vulkan device's own compiler.
#[derive(Parser)]
#[command(version, after_help = EXAMPLES, arg_required_else_help = true)]
#[command(args_conflicts_with_subcommands = true, subcommand_negates_reqs = true)]
struct Arguments {
    #[command(subcommand)]
    command: Option<Command>,
    #[arg(long, hide = true, exclusive = true)]
    completions: Option<clap_complete::Shell>,
    #[command(flatten)]
    suite: suite::Suite,
}

#[derive(clap::Subcommand)]
enum Command {
    /// List the installed Vulkan devices
    Devices,
    Compare(compare::Compare),
    Exec(exec::Exec),
    Fuzz(fuzz::Fuzz),
    Pack(pack::Pack),
    #[command(name = worker::SUBCOMMAND, hide = true)]
    Worker,
}

fn list_devices() -> Result<()> {
    for (number, adapter) in Adapter::all_installed()?.iter().enumerate() {
        let (name, kind) = (adapter.name(), adapter.properties.device_type);
        let (smallest, largest) = adapter.subgroup_sizes.clone().into_inner();
        writeln!(stdout(), "{number}  {name}  {kind:?}, subgroups of {smallest} to {largest}")?;
    }
    Ok(())
}

/// Does what the command line of this process says.
pub fn main() -> ExitCode {
    env_logger::init();
    let arguments = Arguments::parse();
    if let Some(shell) = arguments.completions {
        clap_complete::generate(shell, &mut Arguments::command(), "llpc-run", &mut stdout());
        return ExitCode::SUCCESS;
    }
    let status = |success| if success { ExitCode::SUCCESS } else { ExitCode::FAILURE };
    let outcome = match arguments.command {
        None => arguments.suite.run().map(status),
        Some(Command::Devices) => list_devices().map(|()| ExitCode::SUCCESS),
        Some(Command::Compare(compare)) => compare.run().map(status),
        Some(Command::Exec(exec)) => exec.run(),
        Some(Command::Fuzz(fuzz)) => fuzz.run().map(status),
        Some(Command::Pack(pack)) => pack.run().map(|()| ExitCode::SUCCESS),
        Some(Command::Worker) => worker::serve().map(|()| ExitCode::SUCCESS),
    };
    outcome.unwrap_or_else(|error| {
        eprintln!("llpc-run: {}", format!("{error:#}").trim_end());
        ExitCode::FAILURE
    })
}
