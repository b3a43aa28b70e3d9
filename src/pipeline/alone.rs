//! Running passes alone, on IR text.

use super::ComputePipeline;
use crate::backend::Target;
use crate::lower::LOWERING;
use crate::model::Runner;
use crate::{Error, Result, stack};

/// The names of the target-neutral passes, in the order that they run.
pub fn lowering_passes() -> impl Iterator<Item = &'static str> {
    LOWERING.iter().map(|pass| pass.name)
}

/// Runs the named [`lowering_passes`] on LLVM IR text, and gives the text that they leave.
///
/// The text has the form that [`Options::dump_after`](crate::Options::dump_after) gives, where a
/// comment holds the reflection. Without that, passes take each resource as a plain storage buffer.
pub fn run_passes(text: &str, names: &[&str]) -> Result<String> {
    run_passes_for(&ComputePipeline::new(&[], Target::Spirv), text, names)
}

/// [`run_passes`] with the options and the layout of `pipeline`, and its target's
/// [passes](Target::passes) to choose from too. `pipeline.spirv` is not read.
pub fn run_passes_for(
    pipeline: &ComputePipeline<'_>,
    text: &str,
    names: &[&str],
) -> Result<String> {
    let known: Vec<_> = lowering_passes().chain(pipeline.target.passes()).collect();
    if let Some(name) = names.iter().find(|name| !known.contains(name)) {
        let known = known.join(", ");
        return Err(Error::Pipeline(format!("no pass is named `{name}`; the passes are {known}")));
    }
    let mut options = pipeline.options.clone();
    options.verify = true;
    stack::compile_on_own(text.as_bytes(), || {
        let mut runner = Runner::from_text(text, &options)?;
        let mut backend =
            pipeline.target.backend(&runner, &pipeline.shader(), pipeline.layout.as_ref())?;
        for &name in names {
            match LOWERING.iter().find(|pass| pass.name == name) {
                Some(pass) => runner.run_one(pass, &mut ())?,
                None => _ = backend.run_named(&mut runner, name).transpose()?,
            }
        }
        Ok(runner.text())
    })
}
