//! One job: load an input, compile it, and write the output.

use crate::console::Console;
use crate::failure::Failure;
use crate::flags::Flags;
use crate::isa::{self, Analysis};
use crate::load::{Loaded, Purpose, Sources, load};
use crate::module::Module;
use crate::output::{self, Destination};
use crate::pipeline::{Piece, Pipeline, Product};
use crate::plan::{Job, Plan, with_infix};
use crate::{constants, listing, locate};
use llpc::amdgpu::Gpu;
use llpc::{Compiled, ComputePipeline, Emit, Stage, Target};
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
    pub input: PathBuf,
    /// The file that holds its code.
    pub file: Option<PathBuf>,
    pub compiled: Compiled,
    /// What AMD assembly shows, if statistics are asked for.
    pub analysis: Option<Analysis>,
}

impl Context<'_> {
    /// Runs the job, and gives a build for each stage of each output. Passes that run alone give none.
    pub fn run(&self) -> Result<Vec<Built>, Failure> {
        if !self.flags.rare.passes.is_empty() {
            return self.run_passes().map(|()| Vec::new());
        }
        let purpose = if self.plan.jobs.len() > 1 { Purpose::InBatch } else { Purpose::Alone };
        let sources = load(self.job, self.flags, purpose)?;
        sources.notes.iter().for_each(|note| self.note(note));
        let modules: Vec<_> = sources.shaders.iter().map(|it| Module::new(&it.spirv)).collect();
        let (mut builds, mut codes) = (Vec::new(), Vec::new());
        for output in &self.job.outputs {
            let pipeline = self.describe(&sources, &modules, output.gpu)?;
            let (product, analyses) = self.build(&sources, &pipeline)?;
            let pieces = self.code(&pipeline, &product, &modules)?;
            let is_split = pieces.iter().any(|(stage, _)| stage.is_some());
            for ((compiled, analysis), shader) in
                product.stages.into_iter().zip(analyses).zip(&sources.shaders)
            {
                let stage = is_split.then(|| compiled.reflection.stage());
                let file = output.destination.file().map(|path| file_of(path, stage));
                builds.push(Built {
                    gpu: output.gpu,
                    input: shader.input.clone(),
                    file,
                    compiled,
                    analysis,
                });
            }
            codes.push(pieces);
        }
        self.write(&codes, &sources.files)?;
        Ok(builds)
    }

    /// Compiles, and gives what is known of each stage's assembly.
    fn build(
        &self,
        sources: &Sources,
        pipeline: &Pipeline<'_>,
    ) -> Result<(Product, Vec<Option<Analysis>>), Failure> {
        let flags = self.flags;
        if flags.rare.enable_pipeline_dump {
            pipeline.dump(&flags.rare.pipeline_dump_dir)?;
        }
        let mut product =
            pipeline.compile().map_err(|error| self.located(error, sources, pipeline))?;
        let mut assembly = None;
        if flags.shows_statistics() {
            // Registers and code size are read off the binary, and the rest off the assembly.
            let binaries = pipeline.in_form(Emit::Binary, &product)?.stages;
            for (stage, binary) in product.stages.iter_mut().zip(binaries) {
                (stage.statistics, stage.remarks) = (binary.statistics, binary.remarks);
            }
            if matches!(pipeline.first().target, Target::Amdgpu(_)) {
                assembly = Some(pipeline.in_form(Emit::Assembly, &product)?.text());
            }
        }
        let analyse = |stage: &mut Compiled| {
            let found = Analysis::of(assembly.as_ref()?, stage.reflection.stage());
            stage.remarks.extend(found.remark());
            Some(found)
        };
        let analyses = product.stages.iter_mut().map(analyse).collect();
        self.show_dumps(&product.stages);
        if flags.verbose {
            self.show_phases(pipeline, &product)?;
        }
        Ok((product, analyses))
    }

    /// Only debug information ties an instruction to its source, so text is compiled again with it.
    fn located(&self, error: llpc::Error, sources: &Sources, failed: &Pipeline<'_>) -> Failure {
        let locate = |error: llpc::Error, shaders: &[Loaded]| {
            let named =
                shaders.iter().find(|it| Some(it.stage.to_string().as_str()) == error.stage_name());
            locate::error(error, named.unwrap_or(&shaders[0]))
        };
        let again = || {
            let sources = load(self.job, self.flags, Purpose::Locating).ok()?;
            let mut pipeline = failed.clone();
            for ((_, shader), loaded) in pipeline.shaders.iter_mut().zip(&sources.shaders) {
                shader.spirv = &loaded.spirv;
            }
            let error = pipeline.compile().err().filter(|it| it.source_line().is_some())?;
            Some(locate(error, &sources.shaders))
        };
        let is_in_code =
            matches!(error, llpc::Error::Invalid { .. } | llpc::Error::Unsupported { .. });
        is_in_code.then(again).flatten().unwrap_or_else(|| locate(error, &sources.shaders))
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
        self.write(&[vec![(None, text.into_bytes())]], std::slice::from_ref(&input.path))
    }

    fn describe<'a>(
        &self,
        sources: &'a Sources,
        modules: &[Module],
        gpu: Option<Gpu>,
    ) -> Result<Pipeline<'a>, Failure> {
        let flags = self.flags;
        let mut pipeline = Pipeline::new(sources, flags.stop(), |loaded| {
            let mut state = loaded.state.clone();
            let phases = [READER, last_lowering_pass()].into_iter().filter(|_| flags.verbose);
            let dumps = self.printed_passes().chain(self.last_pass()).chain(phases);
            state.options.dump_after = dumps.map(str::to_owned).collect();
            ComputePipeline {
                spirv: &loaded.spirv,
                entry_point: loaded.state.entry_point.as_deref(),
                specialization: state.specialization,
                layout: state.layout,
                target: flags.target(gpu, state.amd),
                options: state.options,
            }
        });
        for assignment in &flags.constants {
            for ((_, shader), value) in
                pipeline.shaders.iter_mut().zip(constants::resolve(assignment, modules)?)
            {
                shader.specialization.extend(value);
            }
        }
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
        pipeline: &Pipeline<'_>,
        product: &Product,
        modules: &[Module],
    ) -> Result<Vec<Piece>, Failure> {
        if let Some(pass) = self.last_pass() {
            let pieces = product.for_each_stage(|stage| dump(stage, pass).map(Vec::from));
            return pieces.ok_or_else(|| Failure::Usage(no_such_pass(pass, &product.stages[0])));
        }
        let (options, mut pieces) = (&pipeline.first().options, product.code());
        for (_, code) in pieces.iter_mut().filter(|_| options.emit == Emit::Assembly) {
            let mut assembly = String::from_utf8_lossy(code).into_owned();
            if self.flags.live_registers {
                assembly = isa::with_live_registers(&assembly);
            }
            if options.line_tables {
                assembly = listing::with_source_lines(&assembly, modules, self.flags.target);
            }
            *code = assembly.into();
        }
        Ok(pieces)
    }

    fn show_dumps(&self, stages: &[Compiled]) {
        for (pass, ir) in stages.iter().flat_map(|stage| &stage.dumps) {
            if self.printed_passes().any(|wanted| wanted == *pass || wanted == "all") {
                self.console.diagnostic(&format!("; *** IR Dump After {pass} ***\n{ir}"));
            }
        }
        let is_missing =
            |pass: &&str| *pass != "all" && stages.iter().all(|it| dump(it, pass).is_none());
        for pass in self.printed_passes().filter(is_missing) {
            self.note(&no_such_pass(pass, &stages[0]));
        }
    }

    fn show_phases(&self, pipeline: &Pipeline<'_>, product: &Product) -> Result<(), Failure> {
        let source = |spirv| llpc_source::disassemble(spirv).unwrap_or_else(|it| it.to_string());
        let after = |pass| product.stages.iter().filter_map(|stage| dump(stage, pass)).collect();
        let phases: [(_, String); _] = [
            ("SPIR-V", pipeline.shaders.iter().map(|(_, shader)| source(shader.spirv)).collect()),
            ("SPIRV-to-LLVM translation results", after(READER)),
            ("lowering results", after(last_lowering_pass())),
            ("final code", pipeline.in_form(Emit::Assembly, product)?.text()),
        ];
        for (title, text) in phases {
            self.console.log(&format!("{:=<79}\n// LLPC {title}\n\n{text}\n", ""));
        }
        Ok(())
    }

    /// Writes the outputs and their depfiles. `inputs` are the files that the code was made from.
    fn write(&self, codes: &[Vec<Piece>], inputs: &[PathBuf]) -> Result<(), Failure> {
        let (depfile, is_beside) = (&self.flags.depfile, self.flags.rare.depfile_beside_output);
        let (mut files, mut written) = (Vec::new(), Vec::new());
        let outputs = self.job.outputs.iter().zip(codes);
        for (output, (stage, code)) in
            outputs.flat_map(|(output, all)| all.iter().map(move |it| (output, it)))
        {
            match &output.destination {
                Destination::File(path) => {
                    let path = file_of(path, *stage);
                    files.push((path.clone(), code.clone()));
                    if is_beside && depfile.is_none() {
                        let rule = output::depfile(std::slice::from_ref(&path), inputs)?;
                        files.push((with_suffix(&path, ".d"), rule));
                    }
                    written.push(path);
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
        if let Some(depfile) = depfile {
            files.push((depfile.clone(), output::depfile(&written, inputs)?));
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

/// Where there is a file for each stage, its suffix comes before that of the output.
fn file_of(output: &Path, stage: Option<Stage>) -> PathBuf {
    stage.map_or(output.to_owned(), |stage| with_infix(output, stage.suffix()))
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
