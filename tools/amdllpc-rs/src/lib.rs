//! The offline compiler, with amdllpc's command line.
//!
//! [`flags`] reads the command line and [`plan`] turns its inputs into jobs. For each job,
//! [`load`] gives SPIR-V and pipeline state, and [`job`] compiles it and writes the output.
//! [`batch`] runs the jobs, and [`console`] alone prints.

mod batch;
mod console;
mod constants;
mod failure;
mod flags;
mod isa;
mod job;
mod listing;
mod load;
mod locate;
mod module;
mod output;
mod pipeline;
mod plan;
mod report;

use console::Console;
use failure::Failure;
use flags::Flags;
use std::io::Write;
use std::process::ExitCode;

/// Does what the command line of this process says.
pub fn main() -> ExitCode {
    env_logger::init();
    let mut console = Console::default();
    let succeeded = run(&mut console).unwrap_or_else(|failure| {
        console.failure(&failure);
        false
    });
    let status = console.finish(succeeded);
    if !succeeded {
        fail_at_once();
    }
    status
}

/// A usual exit would wait for LLVM to leave the pass in which `-time-limit` found it.
#[allow(unsafe_code, reason = "the LLVM boundary")]
fn fail_at_once() -> ! {
    _ = std::io::stdout().flush();
    // SAFETY: all output is written, and no handler has to run.
    unsafe { libc::_exit(libc::EXIT_FAILURE) }
}

/// Gives whether every job succeeded. The failures of jobs have been reported.
fn run(console: &mut Console) -> Result<bool, Failure> {
    let (flags, notes) = Flags::read(std::env::args_os())?;
    if let Some(text) = flags.requested_list() {
        console.print(&text);
        return Ok(true);
    }
    let plan = plan::plan(&flags)?;
    console.configure(&flags, &plan)?;
    notes.iter().for_each(|note| console.note(note));
    batch::run(&flags, &plan, console)
}
