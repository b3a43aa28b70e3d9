//! Plays a script: gathers its dispatches into jobs for an executor, and does the rest on the host.

use crate::executor::{Executor, Job, Kernel};
use crate::expect;
use crate::script::{Command, Dispatch, Pipeline, Resource, Script, SubgroupSize};
use crate::shaders::ShaderOptions;
use anyhow::{Context, Result};

/// A long `REPEAT` goes to the executor in parts of this many dispatches.
const MAX_JOB_DISPATCHES: usize = 1 << 14;

/// How to play a script.
#[derive(Debug, Clone, Default)]
pub struct PlayOptions {
    /// How to compile its shaders.
    pub shaders: ShaderOptions,
    /// The subgroup size for pipelines that do not require one.
    pub subgroup_size: Option<u32>,
    /// Runs it only for its results, whatever it expects.
    pub ignore_expectations: bool,
}

/// Plays `script` up to its first fault, and gives its resources as they are at the end.
pub fn play(
    mut script: Script,
    executor: &mut dyn Executor,
    options: &PlayOptions,
) -> Result<Vec<Resource>> {
    for pipeline in &mut script.pipelines {
        let default = options.subgroup_size.map(SubgroupSize::Exactly);
        pipeline.subgroup_size = pipeline.subgroup_size.or(default);
    }
    let modules = (script.shaders.iter())
        .map(|shader| {
            options.shaders.compile(shader).with_context(|| format!("shader `{}`", shader.name))
        })
        .collect::<Result<_>>()?;
    let resources = std::mem::take(&mut script.resources);
    let mut player =
        Player { script: &script, modules, resources, executor, options, waiting: Vec::new() };
    player.perform(&script.commands)?;
    player.flush()?;
    Ok(player.resources)
}

struct Player<'a> {
    script: &'a Script,
    modules: Vec<Vec<u8>>,
    resources: Vec<Resource>,
    executor: &'a mut dyn Executor,
    options: &'a PlayOptions,
    waiting: Vec<Dispatch>,
}

impl Player<'_> {
    fn perform(&mut self, commands: &[Command]) -> Result<()> {
        for command in commands {
            if self.must_wait_for_results(command) {
                self.flush()?;
            }
            match command {
                Command::Run(dispatch) => self.waiting.push(*dispatch),
                Command::Repeat { times, body } => {
                    (0..*times).try_for_each(|_| self.perform(body))?
                }
                Command::Write { resource, offset, bytes } => {
                    self.resources[*resource].bytes[*offset..][..bytes.len()]
                        .copy_from_slice(bytes);
                }
                Command::Copy { from, to } => {
                    self.resources[*to].bytes = self.resources[*from].bytes.clone();
                }
                Command::Expect(_) if self.options.ignore_expectations => {}
                Command::Expect(expectation) => expect::check(expectation, &self.resources)?,
            }
        }
        Ok(())
    }

    fn must_wait_for_results(&self, command: &Command) -> bool {
        match command {
            // The host supplies push constants, so it needs them first if a shader may write them.
            Command::Run(dispatch) => {
                let constants = self.script.pipelines[dispatch.pipeline].push_constants;
                self.waiting.len() >= MAX_JOB_DISPATCHES
                    || constants.is_some_and(|resource| self.is_bound(resource))
            }
            Command::Repeat { .. } => false,
            _ => true,
        }
    }

    fn is_bound(&self, resource: usize) -> bool {
        self.script.pipelines.iter().flat_map(Pipeline::resources).any(|bound| bound == resource)
    }

    /// Runs the waiting dispatches.
    fn flush(&mut self) -> Result<()> {
        let mut dispatches = std::mem::take(&mut self.waiting);
        if dispatches.is_empty() {
            return Ok(());
        }
        let mut used: Vec<_> = dispatches.iter().map(|dispatch| dispatch.pipeline).collect();
        used.sort_unstable();
        used.dedup();
        for dispatch in &mut dispatches {
            dispatch.pipeline = used.partition_point(|&index| index < dispatch.pipeline);
        }
        let requirements = &self.script.requirements;
        let kernel = |&index: &usize| {
            let pipeline = &self.script.pipelines[index];
            let constants =
                pipeline.push_constants.map(|index| self.resources[index].bytes.clone());
            let mut push_constants = constants.unwrap_or_default();
            push_constants.resize(push_constants.len().next_multiple_of(4), 0);
            let spirv = &self.modules[pipeline.shader];
            Kernel { spirv, pipeline, push_constants, robust: requirements.robust() }
        };
        let kernels = used.iter().map(kernel).collect();
        let resources = &mut self.resources;
        self.executor.run(&mut Job { requirements, resources, kernels, dispatches })
    }
}
