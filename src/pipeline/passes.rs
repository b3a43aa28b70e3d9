//! Passes as data, so that dumping, timing and verifying are each written once.

use super::{Compiled, ComputePipeline, Emit, Reflection, Statistics};
use crate::ir::{Function, Machine, Module, OutputKind};
use crate::{Error, Result};
use std::rc::Rc;
use std::time::{Duration, Instant};

/// The name of the entry function, from the reader until a target replaces it.
pub const ENTRY: &str = "llpc.main";

/// One named step over the IR.
#[derive(Clone, Copy)]
pub struct Pass {
    pub name: &'static str,
    action: Action,
}

#[derive(Clone, Copy)]
enum Action {
    Llvm(&'static str),
    Rust(fn(&mut Unit<'_>) -> Result<()>),
}

impl Pass {
    /// A pass list in the syntax of `opt -passes=`.
    pub const fn llvm(name: &'static str, passes: &'static str) -> Self {
        Self { name, action: Action::Llvm(passes) }
    }

    pub const fn rust(name: &'static str, run: fn(&mut Unit<'_>) -> Result<()>) -> Self {
        Self { name, action: Action::Rust(run) }
    }
}

/// A module on its way through the compiler, with all that is known about it.
pub struct Unit<'c> {
    pub module: Module<'c>,
    pub pipeline: &'c ComputePipeline<'c>,
    pub reflection: Reflection,
    pub statistics: Statistics,
    pub remarks: Vec<String>,
    /// Whether some invocations store and return while the others go on to a barrier.
    pub returns_before_barrier: bool,
    machine: Option<Rc<Machine>>,
    timings: Vec<(&'static str, Duration)>,
    dumps: Vec<(&'static str, String)>,
}

impl<'c> Unit<'c> {
    pub fn new(module: Module<'c>, pipeline: &'c ComputePipeline<'c>) -> Self {
        Self {
            module,
            pipeline,
            reflection: Reflection::default(),
            statistics: Statistics::default(),
            remarks: Vec::new(),
            returns_before_barrier: false,
            machine: None,
            timings: Vec::new(),
            dumps: Vec::new(),
        }
    }

    /// The function that describes one invocation.
    pub fn entry(&self) -> Result<Function<'c>> {
        self.module.function(ENTRY).ok_or_else(|| Error::internal("entry", "no entry function"))
    }

    /// Gives the module this machine's triple and data layout, and later LLVM passes its costs.
    pub fn retarget(&mut self, machine: Rc<Machine>) {
        machine.adopt(&self.module);
        self.machine = Some(machine);
    }

    pub fn run(&mut self, passes: &[Pass]) -> Result<()> {
        passes.iter().try_for_each(|pass| match pass.action {
            Action::Rust(run) => self.step(pass.name, run),
            Action::Llvm(list) => self.step(pass.name, |unit| unit.run_llvm(list)),
        })
    }

    /// Runs a pass list in the syntax of `opt -passes=`.
    pub fn run_llvm(&self, passes: &str) -> Result<()> {
        let outcome = self.module.run_passes(passes, self.machine.as_deref());
        outcome.map_err(|report| Error::internal("llvm", report))
    }

    /// Runs `action` as the pass `name`: timed, then dumped and verified if asked.
    pub fn step<T>(
        &mut self,
        name: &'static str,
        action: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        let value = self.timed(name, action)?;
        let options = &self.pipeline.options;
        if options.dump_after.iter().any(|wanted| wanted == name || wanted == "all") {
            self.dumps.push((name, self.module.to_string()));
        }
        log::trace!("after {name}:\n{}", self.module);
        if options.verify || cfg!(debug_assertions) {
            self.module.verify().map_err(|report| Error::internal(name, report))?;
        }
        Ok(value)
    }

    fn timed<T>(&mut self, name: &'static str, action: impl FnOnce(&mut Self) -> T) -> T {
        let start = Instant::now();
        let value = action(self);
        let time = start.elapsed();
        log::debug!("{name}: {time:?}");
        self.timings.push((name, time));
        value
    }

    /// Writes the module in the form that the options ask for. `binary` is what the device loads.
    pub fn emit(&mut self, binary: OutputKind) -> Result<Vec<u8>> {
        let kind = match self.pipeline.options.emit {
            Emit::LlvmIr => return Ok(self.module.to_string().into_bytes()),
            Emit::LlvmBitcode => return Ok(self.module.bitcode()),
            Emit::Assembly => OutputKind::Assembly,
            Emit::Binary => binary,
        };
        let machine =
            self.machine.clone().ok_or_else(|| Error::internal("codegen", "no machine"))?;
        self.timed("codegen", |unit| machine.emit(&unit.module, kind))
            .map_err(|report| Error::internal("codegen", report))
    }

    pub fn finish(self, code: Vec<u8>) -> Compiled {
        let Self { reflection, statistics, remarks, timings, dumps, .. } = self;
        Compiled { code, reflection, statistics, remarks, timings, dumps }
    }
}
