//! Runs passes over one shader's IR.

use super::pass::Action;
use super::{Compiled, Emit, Launch, Options, Pass, Reflection, Unit};
use crate::ir::{Function, Machine, Module, OutputKind, Program};
use crate::{Error, Result, limits, stop};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::rc::Rc;
use std::time::{Duration, Instant};

/// Starts the line of IR text that holds the reflection, which passes need beside the IR.
const REFLECTION_LINE: &str = "; reflection: ";

pub struct Runner<'a> {
    pub unit: Unit<'a>,
    program: Program,
    machine: Option<Rc<Machine>>,
    timings: Vec<(&'static str, Duration)>,
    dumps: Vec<(&'static str, String)>,
}

impl<'a> Runner<'a> {
    pub fn new(program: Program, options: &'a Options) -> Self {
        let unit = Unit::new(options);
        Self { unit, program, machine: None, timings: Vec::new(), dumps: Vec::new() }
    }

    /// Reads what [`text`](Self::text) wrote. The line of reflection may be missing, or lack fields.
    pub fn from_text(text: &str, options: &'a Options) -> Result<Self> {
        let invalid =
            |what, report: String| Error::Pipeline(format!("{what} is not valid: {report}"));
        let program = Program::from_text(text).map_err(|report| invalid("the LLVM IR", report))?;
        let line = text.lines().find_map(|line| line.strip_prefix(REFLECTION_LINE));
        let mut reflection: Reflection = serde_json::from_str(line.unwrap_or("{}"))
            .map_err(|error| invalid("the line of reflection", error.to_string()))?;
        reflection.workgroup_size = reflection.workgroup_size.map(|length| length.max(1));
        limits::INVOCATIONS
            .check(reflection.workgroup_size.map(u128::from).iter().product::<u128>())?;
        let mut runner = Self::new(program, options);
        runner.unit.reflection = reflection;
        Ok(runner)
    }

    /// The IR, with the reflection in a comment.
    pub fn text(&mut self) -> String {
        let reflection = serde_json::to_string(&self.unit.reflection).unwrap_or_default();
        format!("{REFLECTION_LINE}{reflection}\n{}", self.program.text())
    }

    /// Moves the module of `other`, a stage of the same pipeline, into this one.
    pub fn absorb(&mut self, other: &mut Runner<'_>) -> Result<()> {
        self.program.absorb(&mut other.program).map_err(|report| Error::internal("link", report))
    }

    /// Runs those of `passes` whose condition holds.
    pub fn run<S>(&mut self, passes: &[Pass<S>], state: &mut S) -> Result<()> {
        for pass in passes {
            if (pass.condition)(&self.unit, state) {
                self.run_one(pass, state)?;
            }
        }
        Ok(())
    }

    pub fn run_one<S>(&mut self, pass: &Pass<S>, state: &mut S) -> Result<()> {
        let exported = |module: Module<'_>, run: &mut dyn FnMut(Function<'_>) -> Result<()>| {
            module
                .functions()
                .into_iter()
                .filter(|function| function.is_exported())
                .try_for_each(run)
        };
        match pass.action {
            Action::Rust(run) => {
                self.step(pass.name, |unit, module| exported(module, &mut |f| run(unit, f)))
            }
            Action::WithState(run) => {
                self.step(pass.name, |unit, module| exported(module, &mut |f| run(unit, f, state)))
            }
            Action::Llvm(passes) => {
                self.unit.follow_up = Some(passes);
                self.step(pass.name, |_, _| Ok(()))
            }
            Action::Retarget(machine) => {
                let machine = machine(&self.unit, state)?;
                self.program.retarget(self.machine.insert(machine));
                self.step(pass.name, |_, _| Ok(()))
            }
        }
    }

    /// Runs `action` as the pass `name`: timed, then dumped and verified if asked.
    pub fn step<T>(
        &mut self,
        name: &'static str,
        action: impl for<'c> FnOnce(&mut Unit<'a>, Module<'c>) -> Result<T>,
    ) -> Result<T> {
        let options = self.unit.options;
        let value = self.timed(name, |this| {
            let edit =
                AssertUnwindSafe(|| this.program.edit(|module| action(&mut this.unit, module)));
            let value =
                catch_unwind(edit).map_err(|panic| Error::internal(name, message(&*panic)))??;
            if let Some(passes) = this.unit.follow_up.take() {
                if options.verify {
                    this.verify(name)?;
                }
                let outcome = this.program.run_passes(passes, this.machine.as_deref());
                outcome.map_err(|report| Error::internal(name, report))?;
            }
            Ok(value)
        })?;
        if options.dump_after.iter().any(|wanted| wanted == name || wanted == "all") {
            let text = self.text();
            self.dumps.push((name, text));
        }
        log::trace!("after {name}:\n{}", self.program.text());
        if options.verify || cfg!(debug_assertions) {
            self.verify(name)?;
        }
        Ok(value)
    }

    fn verify(&mut self, pass: &'static str) -> Result<()> {
        self.program.verify().map_err(|report| Error::internal(pass, report))
    }

    fn timed<T>(
        &mut self,
        name: &'static str,
        action: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        stop::check()?;
        let start = Instant::now();
        let value = action(self);
        let time = start.elapsed();
        log::debug!("{name}: {time:?}");
        self.timings.push((name, time));
        value
    }

    /// Writes the module in the form that the options ask for. `binary` is what the device loads.
    pub fn emit(&mut self, binary: OutputKind) -> Result<Vec<u8>> {
        let kind = match self.unit.options.emit {
            Emit::LlvmIr => return Ok(self.program.text().into_bytes()),
            Emit::LlvmBitcode => return Ok(self.program.bitcode()),
            Emit::Assembly => OutputKind::Assembly,
            Emit::Binary => binary,
        };
        let machine =
            self.machine.clone().ok_or_else(|| Error::internal("codegen", "no machine"))?;
        self.timed("codegen", |this| {
            this.program.emit(&machine, kind).map_err(|report| Error::internal("codegen", report))
        })
    }

    pub fn finish(self, code: Vec<u8>, launch: Option<Launch>) -> Compiled {
        let Self { unit: Unit { reflection, statistics, remarks, .. }, timings, dumps, .. } = self;
        let (awaited, seal, assembled) = Default::default();
        Compiled {
            code,
            launch,
            assembled,
            reflection,
            awaited,
            statistics,
            remarks,
            timings,
            dumps,
            seal,
        }
    }
}

fn message(panic: &(dyn std::any::Any + Send)) -> &str {
    let formatted = || panic.downcast_ref::<String>().map(String::as_str);
    panic.downcast_ref::<&str>().copied().or_else(formatted).unwrap_or("a panic")
}
