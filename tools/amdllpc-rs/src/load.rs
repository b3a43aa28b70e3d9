//! From an input file to SPIR-V and pipeline state.

use crate::failure::Failure;
use crate::flags::{self, Flags};
use crate::plan::Input;
use llpc::ResourceLayout;
use llpc::pipe::{self, Language, Source, State};
use llpc_source::{Environment, Shader};
use std::path::{Path, PathBuf};

pub struct Loaded {
    pub spirv: Vec<u8>,
    pub state: State,
    /// The file that holds the shader: the input, or one that it names.
    pub source: PathBuf,
    /// The text that the module was assembled from, if it was.
    pub assembly: Option<String>,
    /// Every file that was read, the input first.
    pub files: Vec<PathBuf>,
    pub notes: Vec<String>,
}

/// Why an input is loaded.
#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    Alone,
    InBatch,
    /// To find the line of an error, so with debug information.
    Locating,
}

pub fn load(input: &Input, flags: &Flags, purpose: Purpose) -> Result<Loaded, Failure> {
    if let Some(stage) = input.other_stage() {
        return Err(Failure::NotCompute(format!("this is a .{stage} shader")));
    }
    let is_pipe = input.is_pipe();
    let pipe::Pipe { source, mut state, notes } = match is_pipe {
        true => read_pipe(&input.path)?,
        false => bare_shader(input, flags)?,
    };
    state.entry_point = input.entry_point.clone().or(state.entry_point);
    flags.apply(&mut state);

    let mut files = vec![input.path.clone()];
    if let (true, Source::File(_, path) | Source::Binary(path)) = (is_pipe, &source) {
        files.push(path.clone());
    }
    let holder = files[files.len() - 1].clone();
    let options = source_options(flags, &state, is_pipe.then_some(&input.path), purpose);
    let (shader, assembly) = compile(&source, &holder, &options)?;
    files.extend(shader.includes);
    let mut loaded = Loaded { spirv: shader.spirv, state, source: holder, assembly, files, notes };
    if !is_pipe && (loaded.assembly.is_some() || matches!(source, Source::Binary(_))) {
        loaded.notes.extend(validate(&loaded, flags)?);
    }
    Ok(loaded)
}

fn read_pipe(path: &Path) -> Result<pipe::Pipe, Failure> {
    let mut pipe = pipe::parse(&llpc_source::read_text(path)?).map_err(|error| match error {
        pipe::Error::NotCompute(_) => Failure::NotCompute(error.to_string()),
        _ => Failure::PipeSyntax(llpc_source::in_file(&error.to_string(), path)),
    })?;
    if let Source::File(_, file) | Source::Binary(file) = &mut pipe.source {
        *file = path.with_file_name("").join(&file);
    }
    Ok(pipe)
}

/// The pipeline that a shader file stands for.
fn bare_shader(input: &Input, flags: &Flags) -> Result<pipe::Pipe, Failure> {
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
            let known = ".spv, .spvasm, .comp, .glsl, .hlsl or .pipe, or -x LANGUAGE";
            return Err(Failure::Invalid(format!("Unknown file extension: expected {known}")));
        }
    };
    let layout = (flags.rare.auto_layout_desc == Some(false)).then(ResourceLayout::default);
    Ok(pipe::Pipe { source, state: State { layout, ..State::default() }, notes: Vec::new() })
}

fn source_options(
    flags: &Flags,
    state: &State,
    pipe: Option<&PathBuf>,
    purpose: Purpose,
) -> llpc_source::Options {
    // Text inside a `.pipe` file includes from that file's folder.
    let own_folder = pipe.map(|path| Path::new(".").join(path).with_file_name(""));
    llpc_source::Options {
        stage: llpc_source::Stage::Compute,
        environment: flags.rare.target_env,
        entry_point: state.entry_point.clone(),
        include_dirs: own_folder.into_iter().chain(flags.include_dirs.iter().cloned()).collect(),
        defines: flags.defines.clone(),
        debug_info: state.options.line_tables || purpose == Purpose::Locating,
        register_shifts: flags.rare.register_shift.unwrap_or_default(),
        is_batch: purpose == Purpose::InBatch,
    }
}

fn source_language(language: Language) -> llpc_source::Language {
    match language {
        Language::Glsl => llpc_source::Language::Glsl,
        Language::Hlsl => llpc_source::Language::Hlsl,
        Language::Assembly => llpc_source::Language::Assembly,
    }
}

/// Gives the shader, and its text if that is assembly.
fn compile(
    source: &Source,
    holder: &Path,
    options: &llpc_source::Options,
) -> Result<(Shader, Option<String>), Failure> {
    let from_text = |language, text: String| {
        let shader = llpc_source::compile(source_language(language), &text, options);
        let shader = shader.map_err(|error| error.in_file(holder))?;
        Ok((shader, (language == Language::Assembly).then_some(text)))
    };
    match source {
        Source::Inline(language, text) => from_text(*language, text.clone()),
        Source::File(Language::Assembly, path) => {
            from_text(Language::Assembly, llpc_source::read_text(path)?)
        }
        Source::File(language, path) => {
            Ok((llpc_source::compile_file(source_language(*language), path, options)?, None))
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
