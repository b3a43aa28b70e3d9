//! One job: load an input, compile it, and write the output.

use crate::console::Console;
use crate::failure::Failure;
use crate::flags::Flags;
use crate::isa::{self, Analysis};
use crate::load::{Loaded, Purpose, load};
use crate::module::Module;
use crate::output::{self, Destination};
use crate::plan::{Job, Plan};
use crate::{constants, listing, locate};
use llpc::amdgpu::Gpu;
use llpc::{Compiled, ComputePipeline, Emit, Target};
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

/// A shader as it was compiled for one output.
pub struct Built {
    /// Which GPU it is for, if there are several.
    pub gpu: Option<Gpu>,
    pub compiled: Compiled,
    /// What AMD assembly shows, if statistics are asked for.
    pub analysis: Option<Analysis>,
}

impl Context<'_> {
    /// Runs the job, and gives a build for each output. Passes that run alone give none.
    pub fn run(&self) -> Result<Vec<Built>, Failure> {
        if !self.flags.rare.passes.is_empty() {
            return self.run_passes().map(|()| Vec::new());
        }
        let purpose = if self.plan.jobs.len() > 1 { Purpose::InBatch } else { Purpose::Alone };
        let loaded = load(&self.job.input, self.flags, purpose)?;
        loaded.notes.iter().for_each(|note| self.note(note));
        let module = Module::new(&loaded.spirv);
        if let Some(stage) = module.other_stage() {
            return Err(Failure::NotCompute(format!("this is a {stage:?} shader")));
        }
        let builds = self.job.outputs.iter().map(|output| self.build(&loaded, &module, output.gpu));
        let (builds, codes): (Vec<_>, Vec<_>) = builds.collect::<Result<_, _>>()?;
        self.write(&codes, &loaded.files)?;
        Ok(builds)
    }

    /// Also gives what goes in the output.
    fn build(
        &self,
        loaded: &Loaded,
        module: &Module,
        gpu: Option<Gpu>,
    ) -> Result<(Built, Vec<u8>), Failure> {
        let (flags, pipeline) = (self.flags, self.describe(loaded, module, gpu)?);
        if flags.rare.enable_pipeline_dump {
            pipeline.dump(&flags.rare.pipeline_dump_dir)?;
        }
        let mut compiled =
            llpc::compile(&pipeline).map_err(|error| self.located(error, loaded, &pipeline))?;
        let mut analysis = None;
        if flags.shows_statistics() {
            // Registers and code size are read off the binary, and the rest off the assembly.
            let binary = in_form(Emit::Binary, &pipeline, &compiled)?;
            (compiled.statistics, compiled.remarks) = (binary.statistics, binary.remarks);
            if matches!(pipeline.target, Target::Amdgpu(_)) {
                let assembly = in_form(Emit::Assembly, &pipeline, &compiled)?.code;
                let found = analysis.insert(Analysis::of(&String::from_utf8_lossy(&assembly)));
                compiled.remarks.extend(found.remark());
            }
        }
        self.show_dumps(&compiled);
        if flags.verbose {
            self.show_phases(&pipeline, &compiled)?;
        }
        let code = self.code(&pipeline, &compiled, module)?;
        Ok((Built { gpu, compiled, analysis }, code))
    }

    /// Only debug information ties an instruction to its source, so text is compiled again with it.
    fn located(
        &self,
        error: llpc::Error,
        loaded: &Loaded,
        failed: &ComputePipeline<'_>,
    ) -> Failure {
        let again = || {
            let loaded = load(&self.job.input, self.flags, Purpose::Locating).ok()?;
            let pipeline = ComputePipeline { spirv: &loaded.spirv, ..failed.clone() };
            let error = llpc::compile(&pipeline).err().filter(|it| it.source_line().is_some())?;
            Some(locate::error(error, &loaded))
        };
        let is_in_code =
            matches!(error, llpc::Error::Invalid { .. } | llpc::Error::Unsupported { .. });
        is_in_code.then(again).flatten().unwrap_or_else(|| locate::error(error, loaded))
    }

    fn run_passes(&self) -> Result<(), Failure> {
        let input = &self.job.input;
        if !input.has_suffix("ll") {
            return Err(Failure::Usage("-passes needs a .ll file, as -stop-after writes".into()));
        }
        let names: Vec<_> = self.flags.rare.passes.iter().map(String::as_str).collect();
        let mut state = llpc::pipe::State::default();
        self.flags.apply(&mut state);
        let mut pipeline = ComputePipeline::new(&[], self.flags.target(None, state.amd));
        pipeline.options = state.options;
        let text = llpc::run_passes_for(&pipeline, &llpc_source::read_text(&input.path)?, &names)?;
        self.write(&[text.into_bytes()], std::slice::from_ref(&input.path))
    }

    fn describe<'a>(
        &self,
        loaded: &'a Loaded,
        module: &Module,
        gpu: Option<Gpu>,
    ) -> Result<ComputePipeline<'a>, Failure> {
        let (flags, state) = (self.flags, loaded.state.clone());
        let mut pipeline = ComputePipeline {
            spirv: &loaded.spirv,
            entry_point: loaded.state.entry_point.as_deref(),
            specialization: state.specialization,
            layout: state.layout,
            target: flags.target(gpu, state.amd),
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
        if pipeline.options.emit != Emit::Assembly {
            return Ok(compiled.code.clone());
        }
        let mut assembly = String::from_utf8_lossy(&compiled.code).into_owned();
        if self.flags.live_registers {
            assembly = isa::with_live_registers(&assembly);
        }
        if pipeline.options.line_tables {
            assembly = listing::with_source_lines(&assembly, module, self.flags.target);
        }
        Ok(assembly.into())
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
        let assembly = in_form(Emit::Assembly, pipeline, compiled)?.code;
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

    /// Writes the outputs and their depfiles. `inputs` are the files that the code was made from.
    fn write(&self, codes: &[Vec<u8>], inputs: &[PathBuf]) -> Result<(), Failure> {
        let (depfile, is_beside) = (&self.flags.depfile, self.flags.rare.depfile_beside_output);
        let mut files = Vec::new();
        for (output, code) in self.job.outputs.iter().zip(codes) {
            match &output.destination {
                Destination::File(path) => {
                    files.push((path.clone(), code.clone()));
                    let beside = is_beside.then(|| with_suffix(path, ".d"));
                    if let Some(depfile) = depfile.clone().or(beside) {
                        files.push((depfile, output::depfile(path, inputs)?));
                    }
                }
                _ if depfile.is_some() || is_beside => {
                    return Err(Failure::Usage("a depfile needs an output file to name".into()));
                }
                Destination::Stdout => {
                    output::write_stream(Path::new("-"), Ok(std::io::stdout().lock()), code)?;
                }
                Destination::Device(path) => {
                    output::write_stream(path, File::options().append(true).open(path), code)?;
                }
            }
        }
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

/// What `pipeline` gave, or else what it gives in another form.
fn in_form(emit: Emit, pipeline: &ComputePipeline<'_>, own: &Compiled) -> llpc::Result<Compiled> {
    if pipeline.options.emit == emit {
        return Ok(own.clone());
    }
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
