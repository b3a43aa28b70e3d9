//! The target-neutral passes, which turn the reader's output into the IR of `docs/ir.md`.

mod access_chain;
mod buffer_access;
mod early_returns;
mod locks;
mod overlay;
mod pins;
mod private;
mod promote;
mod reconvergence;
mod settle;
mod unroll_hints;

use crate::pipeline::passes::{Pass, Unit};
use crate::{ComputePipeline, Error, Result, Target, ir};

/// Short on purpose: each target runs the optimisations that pay off for it.
pub const LOWERING: &[Pass] = &[
    Pass::rust("keep-reconvergence", reconvergence::run),
    Pass::llvm("inline", "always-inline"),
    Pass::llvm("remove-dead-functions", "globaldce"),
    Pass::rust("localize-private-variables", private::run),
    Pass::rust("promote-variables", promote::run),
    Pass::rust("lower-access-chains", access_chain::run),
    Pass::rust("classify-buffer-accesses", buffer_access::run),
    Pass::rust("overlay-private-arrays", overlay::run),
    Pass::rust("settle-values", settle::run),
    // Simplifying conditional branches threads jumps, which can make a loop irreducible.
    Pass::llvm("simplify", "function(early-cse,dce,simplifycfg<no-simplify-cond-branch>)"),
    Pass::rust("release-locks-in-step", locks::run),
    Pass::rust("finish-early-returns", early_returns::run),
    Pass::rust("limit-unroll-hints", unroll_hints::run),
];

/// The names of the target-neutral passes, in the order that they run.
pub fn lowering_passes() -> impl Iterator<Item = &'static str> {
    LOWERING.iter().map(|pass| pass.name)
}

/// Runs the named [`lowering_passes`] on LLVM IR text, and gives the text that they leave.
///
/// The text has the form that [`Options::dump_after`](crate::Options::dump_after) gives. It does
/// not say how resources are decorated, so passes take each as a plain storage buffer.
pub fn run_passes(text: &str, names: &[&str]) -> Result<String> {
    let passes = names.iter().map(|name| named(name)).collect::<Result<Vec<_>>>()?;
    let mut pipeline = ComputePipeline::new(&[], Target::Spirv);
    pipeline.options.verify = true;
    let context = ir::Context::new();
    let module =
        ir::Module::parse(&context, text).and_then(|module| module.verify().map(|()| module));
    let module =
        module.map_err(|report| Error::Pipeline(format!("the LLVM IR is not valid: {report}")))?;
    Unit::new(module, &pipeline).run(&passes)?;
    Ok(module.to_string())
}

fn named(name: &str) -> Result<Pass> {
    LOWERING.iter().find(|pass| pass.name == name).copied().ok_or_else(|| {
        let known = lowering_passes().collect::<Vec<_>>().join(", ");
        Error::Pipeline(format!("no pass is named `{name}`; the passes are {known}"))
    })
}
