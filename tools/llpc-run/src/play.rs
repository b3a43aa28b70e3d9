//! Plays a script: gathers its dispatches and draws into jobs for an executor, and does the rest on the host.

use crate::executor::{Executor, Job, Kernel, Unsupported};
use crate::script::{Command, Pipeline, Resource, Script, Step, SubgroupSize};
use crate::shaders::ShaderOptions;
use crate::{expect, picture};
use anyhow::{Context, Result};
use std::collections::BTreeSet;
use std::path::PathBuf;

/// A long `REPEAT` goes to the executor in parts of this many steps.
const MAX_JOB_STEPS: usize = 1 << 14;

/// How to play a script.
#[derive(Debug, Clone, Default)]
pub struct PlayOptions {
    /// How to compile its shaders.
    pub shaders: ShaderOptions,
    /// The subgroup size for pipelines that do not require one.
    pub subgroup_size: Option<u32>,
    /// Runs it only for its results, whatever it expects.
    pub ignore_expectations: bool,
    /// Takes a colour's `TOLERANCE` of 1 or more as steps of 255.
    pub strict_colours: bool,
    /// Saves each target as `PATH.NAME.png`, at the end or at the first fault.
    pub pictures: Option<PathBuf>,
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
    let mut player = Player {
        script: &script,
        modules,
        resources,
        executor,
        options,
        waiting: Vec::new(),
        reached: BTreeSet::new(),
        first_warning: None,
    };
    let outcome = player.perform(&script.commands).and_then(|()| player.flush());
    if let Some(warning) = &player.first_warning {
        eprintln!("warning: {warning}");
    }
    let is_skipped = outcome.as_ref().is_err_and(|error| error.is::<Unsupported>());
    if let Some(stem) = options.pictures.as_ref().filter(|_| !is_skipped) {
        picture::save_targets(&script, &player.resources, stem)?;
    }
    outcome.map(|()| player.resources)
}

struct Player<'a> {
    script: &'a Script,
    modules: Vec<Vec<u8>>,
    resources: Vec<Resource>,
    executor: &'a mut dyn Executor,
    options: &'a PlayOptions,
    waiting: Vec<Step>,
    /// The resources that the waiting steps read or write.
    reached: BTreeSet<usize>,
    first_warning: Option<String>,
}

impl Player<'_> {
    fn perform(&mut self, commands: &[Command]) -> Result<()> {
        for command in commands {
            if self.must_wait_for_results(command) {
                self.flush()?;
            }
            match command {
                Command::Run(step) => {
                    let bound = self.script.pipelines[step.pipeline()].resources();
                    self.reached.extend(bound.chain(step.indices()));
                    self.waiting.push(step.clone());
                }
                Command::Clear { targets, values } => {
                    targets.iter().for_each(|&(at, level)| self.resources[at].clear(level, values))
                }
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
                Command::Expect(expectation) => {
                    let is_strict = self.options.strict_colours;
                    let warning = expect::check(expectation, &self.resources, is_strict)?;
                    self.first_warning = self.first_warning.take().or(warning);
                }
            }
        }
        Ok(())
    }

    fn must_wait_for_results(&self, command: &Command) -> bool {
        match command {
            // The host supplies push constants, so it needs them first if a shader may write them.
            Command::Run(step) => {
                let pipeline = &self.script.pipelines[step.pipeline()];
                self.waiting.len() >= MAX_JOB_STEPS
                    || pipeline.push_constants.is_some_and(|it| self.reached.contains(&it))
                    || self.changes_role(pipeline)
            }
            // A multisampled image keeps its contents only within a job, so jobs are kept long.
            Command::Clear { targets, .. } => {
                targets.iter().any(|(it, _)| self.reached.contains(it))
            }
            Command::Repeat { .. } => false,
            _ => true,
        }
    }

    /// Whether `next` takes as a buffer what a waiting step takes as an image, or the reverse. A
    /// device may hold the two apart.
    fn changes_role(&self, next: &Pipeline) -> bool {
        let is_shared =
            |it: &usize| self.reached.contains(it) && self.resources[*it].image.is_some();
        next.resources().filter(is_shared).any(|image| {
            let waiting = self.waiting.iter().rev().map(|it| &self.script.pipelines[it.pipeline()]);
            let last = waiting.into_iter().find(|it| it.resources().any(|bound| bound == image));
            last.is_none_or(|last| last.takes_as_image(image) != next.takes_as_image(image))
        })
    }

    /// Runs the waiting steps.
    fn flush(&mut self) -> Result<()> {
        let steps = std::mem::take(&mut self.waiting);
        self.reached.clear();
        if steps.is_empty() {
            return Ok(());
        }
        let used = Vec::from_iter(BTreeSet::from_iter(steps.iter().map(Step::pipeline)));
        let renumber = |step: Step| {
            let kernel = used.partition_point(|&index| index < step.pipeline());
            step.with_pipeline(kernel)
        };
        let steps = steps.into_iter().map(renumber).collect();
        let requirements = &self.script.requirements;
        let kernel = |&index: &usize| {
            let pipeline = &self.script.pipelines[index];
            let constants =
                pipeline.push_constants.map(|index| self.resources[index].bytes.clone());
            let mut push_constants = constants.unwrap_or_default();
            push_constants.resize(push_constants.len().next_multiple_of(4), 0);
            let modules = pipeline.stages.iter().map(|it| &self.modules[it.shader][..]).collect();
            Kernel { modules, pipeline, push_constants, robust: requirements.robust() }
        };
        let kernels = used.iter().map(kernel).collect();
        let resources = &mut self.resources;
        self.executor.run(&mut Job { requirements, resources, kernels, steps })
    }
}
