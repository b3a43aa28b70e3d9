//! The command line of the regression runner.

use anyhow::Result;
use clap::{CommandFactory, Parser};
use llpc_run::executor::vulkan::Adapter;
use llpc_run::{compare, fuzz, pack, suite, worker};
use std::io::{Write, stdout};
use std::process::ExitCode;

const EXAMPLES: &str = "Examples:
  llpc-run shaders                        Run every script on the CPU
  llpc-run --on spirv --device radeon shaders
  llpc-run compare --on vendor,cpu --tolerance 0.01% blur.comp
  llpc-run fuzz --count 1000";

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

fn main() -> ExitCode {
    env_logger::init();
    let arguments = Arguments::parse();
    if let Some(shell) = arguments.completions {
        clap_complete::generate(shell, &mut Arguments::command(), "llpc-run", &mut stdout());
        return ExitCode::SUCCESS;
    }
    let success = match arguments.command {
        None => arguments.suite.run(),
        Some(Command::Devices) => list_devices().map(|()| true),
        Some(Command::Compare(compare)) => compare.run(),
        Some(Command::Fuzz(fuzz)) => fuzz.run(),
        Some(Command::Pack(pack)) => pack.run().map(|()| true),
        Some(Command::Worker) => worker::serve().map(|()| true),
    };
    match success {
        Ok(true) => return ExitCode::SUCCESS,
        Ok(false) => {}
        Err(error) => eprintln!("llpc-run: {}", format!("{error:#}").trim_end()),
    }
    ExitCode::FAILURE
}
