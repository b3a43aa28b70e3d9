//! From an input file to SPIR-V and pipeline state.

use crate::failure::Failure;
use crate::flags::{self, Flags};
use crate::module::Module;
use crate::plan::{Input, Job};
use llpc::pipe::{self, Language, Source, State};
use llpc::{GraphicsState, ResourceLayout, Stage};
use llpc_source::{Environment, Shader};
use spirv::ExecutionModel;
use std::path::{Path, PathBuf};

/// The shaders of one pipeline.
#[derive(Default)]
pub struct Sources {
    /// In the order that they run. There is at least one.
    pub shaders: Vec<Loaded>,
    pub graphics: Option<GraphicsState>,
    /// Every file that was read, the input first.
    pub files: Vec<PathBuf>,
    pub notes: Vec<String>,
}

#[derive(Clone)]
pub struct Loaded {
    pub stage: Stage,
    /// The input that it came from.
    pub input: PathBuf,
    pub spirv: Vec<u8>,
    pub state: State,
    /// The file that holds the shader: the input, or one that it names.
    pub source: PathBuf,
    /// The text that the module was assembled from, if it was.
    pub assembly: Option<String>,
}

/// Why an input is loaded.
#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    Alone,
    InBatch,
    /// To find the line of an error, so with debug information.
    Locating,
}

pub fn load(job: &Job, flags: &Flags, purpose: Purpose) -> Result<Sources, Failure> {
    let mut loader = Loader { flags, purpose, sources: Sources::default() };
    loader.input(&job.input)?;
    for input in &job.partners {
        let name = |failure: Failure| match failure.has_place() {
            true => failure,
            false => failure.reworded(|text| format!("with {}: {text}", input.path.display())),
        };
        loader.input(input).map_err(name)?;
    }
    let mut sources = loader.sources;
    sources.shaders.sort_by_key(|shader| shader.stage as u32);
    let stages: Vec<_> = sources.shaders.iter().map(|shader| shader.stage).collect();
    if stages.len() > 1 && stages != [Stage::Vertex, Stage::Fragment] {
        return Err(Failure::Invalid(
            "Duplicate shader stage: shader files form one pipeline, of a compute shader alone or \
             of a vertex and a fragment shader; -batch compiles each file on its own"
                .into(),
        ));
    }
    if stages != [Stage::Compute] {
        let bare = || GraphicsState { linked: stages.len() > 1, ..GraphicsState::default() };
        sources.graphics.get_or_insert_with(bare).linked &= !flags.rare.unlinked;
    }
    Ok(sources)
}

struct Loader<'a> {
    flags: &'a Flags,
    purpose: Purpose,
    sources: Sources,
}

impl Loader<'_> {
    fn input(&mut self, input: &Input) -> Result<(), Failure> {
        if let Some(stage) = input.other_stage() {
            return Err(Failure::other_stage(stage));
        }
        self.sources.files.push(input.path.clone());
        if input.is_pipe() {
            let pipe::AnyPipe { shaders, graphics, notes } = read_pipe(&input.path)?;
            (self.sources.graphics, self.sources.notes) = (graphics, notes);
            for (stage, source, state) in shaders {
                let shader = self.shader(input, stage, &source, state)?;
                self.sources.shaders.push(shader);
            }
            return Ok(());
        }
        let (source, state) = bare_shader(input, self.flags)?;
        let named = input.stage().or(self.flags.rare.stage).map(Stage::from);
        let mut shader = self.shader(input, named.unwrap_or_default(), &source, state)?;
        if shader.assembly.is_none() && !matches!(source, Source::Binary(_)) {
            self.sources.shaders.push(shader);
            return Ok(());
        }
        self.sources.notes.extend(validate(&shader, self.flags)?);
        for stage in named.map_or_else(|| stages_in(&shader), |stage| Ok(vec![stage]))? {
            shader.stage = stage;
            self.check_stage(stage, &shader.state)?;
            self.sources.shaders.push(shader.clone());
        }
        Ok(())
    }

    fn check_stage(&self, stage: Stage, state: &State) -> Result<(), Failure> {
        let target = self.flags.target(None, state.amd.clone());
        target.check_stage(stage).map_err(|error| Failure::OtherStage(error.to_string()))
    }

    fn shader(
        &mut self,
        input: &Input,
        stage: Stage,
        source: &Source,
        mut state: State,
    ) -> Result<Loaded, Failure> {
        state.entry_point = input.entry_point.clone().or(state.entry_point);
        self.flags.apply(&mut state);
        self.check_stage(stage, &state)?;
        let (pipe, mut holder) = (input.is_pipe().then_some(&input.path), input.path.clone());
        if let (Some(_), Source::File(_, path) | Source::Binary(path)) = (pipe, source) {
            self.sources.files.push(path.clone());
            holder.clone_from(path);
        }
        let options = source_options(self.flags, stage, &state, pipe, self.purpose);
        let (shader, assembly) = compile(source, &holder, &options)?;
        self.sources.files.extend(shader.includes);
        Ok(Loaded {
            stage,
            input: input.path.clone(),
            spirv: shader.spirv,
            state,
            source: holder,
            assembly,
        })
    }
}

/// The stages of a module's entry point: the one that is named, else a compute shader, else the
/// first. A vertex and a fragment shader may share their name.
fn stages_in(shader: &Loaded) -> Result<Vec<Stage>, Failure> {
    let mut entries = Module::new(&shader.spirv).entry_points();
    let wanted = shader.state.entry_point.as_ref();
    // A wrong name is left to the compiler, which lists the right ones.
    if entries.iter().any(|(_, name)| Some(name) == wanted) {
        entries.retain(|(_, name)| Some(name) == wanted);
    }
    if entries.is_empty() || entries.iter().any(|&(model, _)| model == ExecutionModel::GLCompute) {
        return Ok(vec![Stage::Compute]);
    }
    let stage = |&(model, _): &(ExecutionModel, String)| match model {
        ExecutionModel::Vertex => Ok(Stage::Vertex),
        ExecutionModel::Fragment => Ok(Stage::Fragment),
        other => Err(Failure::other_stage(format!("{other:?}"))),
    };
    entries.iter().filter(|(_, name)| *name == entries[0].1).map(stage).collect()
}

fn read_pipe(path: &Path) -> Result<pipe::AnyPipe, Failure> {
    let mut pipe =
        pipe::parse_any(&llpc_source::read_text(path)?).map_err(|error| match &error {
            pipe::Error::NotCompute(section) => {
                Failure::other_stage(pipe::other_stage(section).unwrap_or(section))
            }
            _ => Failure::PipeSyntax(llpc_source::in_file(&error.to_string(), path)),
        })?;
    for (_, source, _) in &mut pipe.shaders {
        if let Source::File(_, file) | Source::Binary(file) = source {
            *file = path.with_file_name("").join(&file);
        }
    }
    Ok(pipe)
}

/// What a shader file stands for.
fn bare_shader(input: &Input, flags: &Flags) -> Result<(Source, State), Failure> {
    let text_in = |language| Source::File(language, input.path.clone());
    let source = match input.language {
        Some(flags::Language::Glsl) => text_in(Language::Glsl),
        Some(flags::Language::Hlsl) => text_in(Language::Hlsl),
        Some(flags::Language::Spvasm) => text_in(Language::Assembly),
        Some(_) => Source::Binary(input.path.clone()),
        None if input.has_suffix("ll") => {
            return Err(Failure::Invalid("LLVM IR is only read to run -passes=NAME on it".into()));
        }
        None => {
            let known = ".spv, .spvasm, .comp, .vert, .frag, .glsl, .hlsl or .pipe, or -x LANGUAGE";
            return Err(Failure::Invalid(format!("Unknown file extension: expected {known}")));
        }
    };
    let layout = (flags.rare.auto_layout_desc == Some(false)).then(ResourceLayout::default);
    Ok((source, State { layout, ..State::default() }))
}

fn source_options(
    flags: &Flags,
    stage: Stage,
    state: &State,
    pipe: Option<&PathBuf>,
    purpose: Purpose,
) -> llpc_source::Options {
    // Text inside a `.pipe` file includes from that file's folder.
    let own_folder = pipe.map(|path| Path::new(".").join(path).with_file_name(""));
    llpc_source::Options {
        stage,
        environment: flags.rare.target_env,
        entry_point: state.entry_point.clone(),
        include_dirs: own_folder.into_iter().chain(flags.include_dirs.iter().cloned()).collect(),
        defines: flags.defines.clone(),
        debug_info: state.options.line_tables || purpose == Purpose::Locating,
        register_shifts: flags.rare.register_shift.unwrap_or_default(),
        is_batch: purpose == Purpose::InBatch,
    }
}

/// Gives the shader, and its text if that is assembly.
fn compile(
    source: &Source,
    holder: &Path,
    options: &llpc_source::Options,
) -> Result<(Shader, Option<String>), Failure> {
    let from_text = |language, text: String| {
        let shader = llpc_source::compile(language, &text, options);
        let shader = shader.map_err(|error| error.in_file(holder))?;
        Ok((shader, (language == Language::Assembly).then_some(text)))
    };
    match source {
        Source::Inline(language, text) => from_text(*language, text.clone()),
        Source::File(Language::Assembly, path) => {
            from_text(Language::Assembly, llpc_source::read_text(path)?)
        }
        Source::File(language, path) => {
            Ok((llpc_source::compile_file(*language, path, options)?, None))
        }
        Source::Binary(path) => {
            let spirv =
                std::fs::read(path).map_err(|cause| Failure::cannot("read", path, cause))?;
            Ok((spirv.into(), None))
        }
    }
}

/// Runs `spirv-val` under the universal rules, as amdllpc does. Our reader makes the checks that
/// it relies on itself. So unless the flag asks for it, the program need not be installed, and
/// the refusal of one that is older than the module gives only a note.
fn validate(loaded: &Loaded, flags: &Flags) -> Result<Option<String>, Failure> {
    let (spirv, asked) = (&loaded.spirv, flags.rare.validate_spirv);
    let Some(own) = Environment::of_module(spirv).filter(|_| asked != Some(false)) else {
        return Ok(None);
    };
    let layout = flags.rare.scalar_block_layout.then_some("--scalar-block-layout");
    match llpc_source::validate(spirv, flags.rare.target_env.unwrap_or(own), layout.as_slice()) {
        Err(llpc_source::Error::MissingProgram { .. }) if asked.is_none() => Ok(None),
        Err(llpc_source::Error::Rejected(report))
            if asked.is_none() && llpc_source::is_validator_outdated(&report) =>
        {
            Ok(Some(format!("this spirv-val is too old to judge the module, and says: {report}")))
        }
        Err(llpc_source::Error::Rejected(report)) => Err(crate::locate::refusal(&report, loaded)),
        other => Ok(other.map(|()| None)?),
    }
}
