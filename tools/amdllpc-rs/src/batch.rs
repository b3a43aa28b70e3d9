//! Runs the jobs on a pool of threads, going on after a failure.

use crate::console::Console;
use crate::failure::Failure;
use crate::flags::Flags;
use crate::job::Context;
use crate::plan::Plan;
use crate::report;
use rayon::prelude::*;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::thread;

#[derive(PartialEq)]
enum Outcome {
    Compiled,
    Failed,
    /// A batch passes over the stages that we lack, which folders often hold beside the others.
    Skipped,
}

/// Gives whether something compiled and nothing failed.
pub fn run(flags: &Flags, plan: &Plan, console: &Console) -> Result<bool, Failure> {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(threads(flags, plan)).build();
    let pool =
        pool.map_err(|cause| Failure::Unavailable(format!("cannot start threads: {cause}")))?;
    // Jobs differ widely in length, so each can be stolen alone.
    let jobs = plan.jobs.par_iter().with_max_len(1);
    let outcomes: Vec<_> =
        pool.install(|| jobs.map(|job| run_one(&Context { job, plan, flags, console })).collect());
    let [compiled, failed, skipped] = [Outcome::Compiled, Outcome::Failed, Outcome::Skipped]
        .map(|kind| outcomes.iter().filter(|outcome| **outcome == kind).count());
    if plan.is_batch {
        console.summary(&format!("{compiled} compiled, {failed} failed, {skipped} skipped\n"));
    }
    Ok(compiled > 0 && failed == 0)
}

fn threads(flags: &Flags, plan: &Plan) -> usize {
    // Text on standard output stays in the order of the inputs.
    let in_order = flags.verbose || flags.writes_to_stdout();
    let wanted = match flags.rare.num_threads {
        _ if in_order => 1,
        None if !plan.is_batch => 1,
        None | Some(0) => thread::available_parallelism().map_or(1, usize::from),
        Some(count) => count,
    };
    wanted.min(plan.jobs.len())
}

fn run_one(context: &Context<'_>) -> Outcome {
    let Context { job, plan, flags, console } = context;
    let result = catch_unwind(AssertUnwindSafe(|| context.run()))
        .unwrap_or_else(|_| Err(Failure::Internal("compiler bug: a panic".into())));
    console.advance();
    if flags.json {
        console.report(&report::json(job, flags, &result));
    }
    match result {
        Ok(builds) => {
            if !flags.json {
                console.report(&report::tables(flags, &builds));
            }
            Outcome::Compiled
        }
        Err(failure @ Failure::OtherStage(_)) if plan.is_batch => {
            console.note(&format!("{}: skipped: {failure}", job.input.path.display()));
            Outcome::Skipped
        }
        Err(failure) => {
            console.job_failure(&job.input.path, &failure);
            Outcome::Failed
        }
    }
}
