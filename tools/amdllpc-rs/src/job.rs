//! One job: load an input, compile it, and write the output.

use crate::console::Console;
use crate::failure::Failure;
use crate::flags::Flags;
use crate::load::{Loaded, load};
use crate::module::Module;
use crate::output::{self, Destination};
use crate::plan::{Job, Plan};
use crate::{constants, listing};
use llpc::{Compiled, ComputePipeline, Emit};
use std::fs::File;
use std::path::{Path, PathBuf};

/// The reader's name in the list of passes.
const READER: &str = "read";

/// A job, with all that it shares with the others.
pub struct Context<'a> {
    pub job: &'a Job,
    pub plan: &'a Plan,
    pub flags: &'a Flags,
    pub console: &'a Console,
}

impl Context<'_> {
    /// Runs the job. Passes that run alone give no pipeline.
    pub fn run(&self) -> Result<Option<Compiled>, Failure> {
        if !self.flags.rare.passes.is_empty() {
            return self.run_passes().map(|()| None);
        }
        let loaded = load(&self.job.input, self.flags, self.plan.jobs.len() > 1)?;
        loaded.notes.iter().for_each(|note| self.note(note));
        let module = Module::new(&loaded.spirv);
        if let Some(stage) = module.other_stage() {
            return Err(Failure::NotCompute(format!("this is a {stage:?} shader")));
        }
        let pipeline = self.describe(&loaded, &module)?;
        if self.flags.rare.enable_pipeline_dump {
            pipeline.dump(&self.flags.rare.pipeline_dump_dir)?;
        }
        let mut compiled = llpc::compile(&pipeline).map_err(|error| located(error, &loaded))?;
        if (self.flags.stats || self.flags.json) && pipeline.options.emit != Emit::Binary {
            // Registers and code size are read off the binary.
            compiled.statistics = compile_as(Emit::Binary, &pipeline)?.statistics;
        }
        self.show_dumps(&compiled);
        if self.flags.verbose {
            self.show_phases(&pipeline, &compiled)?;
        }
        self.write(&self.code(&pipeline, &compiled, &module)?, &loaded.files)?;
        Ok(Some(compiled))
    }

    fn run_passes(&self) -> Result<(), Failure> {
        let input = &self.job.input;
        if !input.has_suffix("ll") {
            return Err(Failure::Usage("-passes needs a .ll file, as -stop-after writes".into()));
        }
        let names: Vec<_> = self.flags.rare.passes.iter().map(String::as_str).collect();
        let mut state = llpc::pipe::State::default();
        self.flags.apply(&mut state);
        let mut pipeline = ComputePipeline::new(&[], self.flags.target(state.amd));
        pipeline.options = state.options;
        let text = llpc::run_passes_for(&pipeline, &llpc_source::read_text(&input.path)?, &names)?;
        self.write(text.as_bytes(), std::slice::from_ref(&input.path))
    }

    fn describe<'a>(
        &self,
        loaded: &'a Loaded,
        module: &Module,
    ) -> Result<ComputePipeline<'a>, Failure> {
        let (flags, state) = (self.flags, loaded.state.clone());
        let mut pipeline = ComputePipeline {
            spirv: &loaded.spirv,
            entry_point: loaded.state.entry_point.as_deref(),
            specialization: state.specialization,
            layout: state.layout,
            target: flags.target(state.amd),
            options: state.options,
        };
        for assignment in &flags.constants {
            pipeline.specialization.extend([constants::resolve(assignment, module)?]);
        }
        let phases = [READER, last_lowering_pass()].into_iter().filter(|_| flags.verbose);
        let dumps = self.printed_passes().chain(self.last_pass()).chain(phases);
        pipeline.options.dump_after = dumps.map(str::to_owned).collect();
        Ok(pipeline)
    }

    fn printed_passes(&self) -> impl Iterator<Item = &str> {
        let all = self.flags.rare.print_after_all.then_some("all");
        self.flags.print_after.iter().map(String::as_str).chain(all)
    }

    /// The pass whose IR is the output, in place of code.
    fn last_pass(&self) -> Option<&str> {
        let rare = &self.flags.rare;
        rare.stop_after.as_deref().or(rare.emit_lgc.then(last_lowering_pass))
    }

    fn code(
        &self,
        pipeline: &ComputePipeline<'_>,
        compiled: &Compiled,
        module: &Module,
    ) -> Result<Vec<u8>, Failure> {
        if let Some(pass) = self.last_pass() {
            let ir =
                dump(compiled, pass).ok_or_else(|| Failure::Usage(no_such_pass(pass, compiled)))?;
            return Ok(ir.into());
        }
        if pipeline.options.emit == Emit::Assembly && pipeline.options.line_tables {
            let assembly = String::from_utf8_lossy(&compiled.code);
            return Ok(listing::with_source_lines(&assembly, module, self.flags.target).into());
        }
        Ok(compiled.code.clone())
    }

    fn show_dumps(&self, compiled: &Compiled) {
        for (pass, ir) in &compiled.dumps {
            if self.printed_passes().any(|wanted| wanted == *pass || wanted == "all") {
                self.console.diagnostic(&format!("; *** IR Dump After {pass} ***\n{ir}"));
            }
        }
        for pass in self.printed_passes().filter(|&it| it != "all" && dump(compiled, it).is_none())
        {
            self.note(&no_such_pass(pass, compiled));
        }
    }

    fn show_phases(
        &self,
        pipeline: &ComputePipeline<'_>,
        compiled: &Compiled,
    ) -> Result<(), Failure> {
        let assembly = compile_as(Emit::Assembly, pipeline)?.code;
        let source = llpc_source::disassemble(pipeline.spirv).unwrap_or_else(|it| it.to_string());
        let phases = [
            ("SPIR-V", source.as_str()),
            ("SPIRV-to-LLVM translation results", dump(compiled, READER).unwrap_or_default()),
            ("lowering results", dump(compiled, last_lowering_pass()).unwrap_or_default()),
            ("final code", &String::from_utf8_lossy(&assembly)),
        ];
        for (title, text) in phases {
            self.console.log(&format!("{:=<79}\n// LLPC {title}\n\n{text}\n", ""));
        }
        Ok(())
    }

    /// Writes the output and its depfile. `inputs` are the files that the code was made from.
    fn write(&self, code: &[u8], inputs: &[PathBuf]) -> Result<(), Failure> {
        let path = match &self.job.output {
            Destination::File(path) => path,
            _ if self.flags.depfile.is_some() || self.flags.rare.depfile_beside_output => {
                return Err(Failure::Usage("a depfile needs an output file to name".into()));
            }
            Destination::Stdout => {
                return output::write_stream(Path::new("-"), Ok(std::io::stdout().lock()), code);
            }
            Destination::Device(path) => {
                return output::write_stream(path, File::options().append(true).open(path), code);
            }
        };
        let beside = self.flags.rare.depfile_beside_output.then(|| with_suffix(path, ".d"));
        let rule = match self.flags.depfile.clone().or(beside) {
            Some(depfile) => Some((depfile, output::depfile(path, inputs)?)),
            None => None,
        };
        let mut files = vec![(path.clone(), code)];
        files.extend(rule.iter().map(|(depfile, rule)| (depfile.clone(), rule.as_slice())));
        let is_own_input =
            |real: &Path| inputs.iter().any(|it| it.canonicalize().is_ok_and(|it| it == real));
        for (path, _) in &files {
            output::check_not_input(path, |real| {
                self.plan.inputs.contains(real) || is_own_input(real)
            })?;
        }
        output::write_files(&files)
    }

    fn note(&self, text: &str) {
        self.console.note(&format!("{}: {text}", self.job.input.path.display()));
    }
}

fn compile_as(emit: Emit, pipeline: &ComputePipeline<'_>) -> llpc::Result<Compiled> {
    let mut pipeline = pipeline.clone();
    pipeline.options.emit = emit;
    llpc::compile(&pipeline)
}

fn with_suffix(path: &Path, suffix: &str) -> PathBuf {
    let mut name = path.as_os_str().to_owned();
    name.push(suffix);
    name.into()
}

fn last_lowering_pass() -> &'static str {
    llpc::lowering_passes().last().unwrap_or(READER)
}

fn dump<'a>(compiled: &'a Compiled, pass: &str) -> Option<&'a str> {
    compiled.dumps.iter().find(|(name, _)| *name == pass).map(|(_, ir)| ir.as_str())
}

fn no_such_pass(pass: &str, compiled: &Compiled) -> String {
    let names: Vec<_> = compiled.timings.iter().map(|(name, _)| *name).collect();
    format!("no pass `{pass}` left IR; these ran: {}", names.join(", "))
}

/// Adds the offending line or instruction to an error that has a position.
fn located(error: llpc::Error, loaded: &Loaded) -> Failure {
    match error {
        llpc::Error::Invalid { word, .. } => {
            let quote = listing::quote(&loaded.spirv, loaded.assembly.as_deref(), word);
            Failure::Invalid(format!("{error}{quote}"))
        }
        other => other.into(),
    }
}
